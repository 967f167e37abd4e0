# jsdl_copies COMMAND...: runs it once for each line of the hostfile.
jsdl_copies() {
    local jsdl_line='' jsdl_word jsdl_host jsdl_rank=0 jsdl_copy jsdl_copies=() jsdl_worst=0
    for jsdl_word; do jsdl_add_word ' ' "$jsdl_word"; done
    # Each copy opens the streams itself: a remote shell may send them to the scheduler's log.
    [[ -z $jsdl_out ]] || jsdl_add_stream ' >>' "$jsdl_out"
    [[ -z $jsdl_err ]] || jsdl_add_stream ' 2>>' "$jsdl_err"
    trap : TERM INT HUP USR1 USR2
    while read -r jsdl_host; do
        jsdl_run_copy "$jsdl_host" "JSDL_RANK=$jsdl_rank$jsdl_line" </dev/null &
        jsdl_copies[jsdl_rank++]=$!
    done <"$jsdl_folder/hosts"
    # Bash loses the status of a copy that ends just as a trap interrupts `wait`.
    trap '' TERM INT HUP USR1 USR2
    for jsdl_copy in "${jsdl_copies[@]}"; do
        wait "$jsdl_copy"
        jsdl_status=$?
        jsdl_worst=$((jsdl_status > jsdl_worst ? jsdl_status : jsdl_worst))
    done
    return "$jsdl_worst"
}

# jsdl_add_word CODE WORD: to jsdl_line, quoted for sh.
jsdl_add_word() {
    local quote="'\"'\"'"
    jsdl_line+="$1'${2//\'/$quote}'"
}

jsdl_add_stream() {
    if [[ $2 == /* ]]; then jsdl_add_word "$1" "$2"; else jsdl_add_word "$1" "$PWD/$2"; fi
}

# jsdl_run_copy HOST LINE
jsdl_run_copy() {
    trap 'jsdl_stopped=yes' TERM INT HUP
    trap : USR1 USR2
    # A remote shell may exit 0 when its host is lost, so a copy that succeeds is told to exit 250.
    "$jsdl_remote_shell" "$1" "exec /usr/bin/env $2 250"
    local status=$?
    ((status != 250)) || return 0
    ((status != 0)) || status=255
    if [[ -z $jsdl_stopped$jsdl_malleable ]]; then
        # One failure ends all the copies, as it does under other launchers.
        jsdl_note_first_failure "$status"
        kill -KILL 0
    fi
    return "$status"
}
