# `jsdl event` and other jobs leave files here.
jsdl_read_inbox() {
    local file text jsdl_settled
    for file in "$jsdl_folder"/inbox/*; do
        [[ ${file##*/} != start && -f $file ]] || continue
        IFS= read -r text <"$file"
        jsdl_settled=
        case ${file##*/} in
            terminate | complete) jsdl_settle "${file##*/}d" "${file##*/}d $text" ;;
            restart)
                command -p rm -f -- "$file"
                if [[ $jsdl_malleable ]]; then
                    jsdl_note handler 'no restart: the job is malleable'
                elif [[ $jsdl_application ]]; then
                    jsdl_restart "$jsdl_max_ordered_attempts" "restarted $text"
                fi
                ;;
            event.*) command -p rm -f -- "$file" && jsdl_raise "$text" ;;
        esac
    done
}
