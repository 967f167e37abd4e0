jsdl_fetched=()

# jsdl_stage_in NAME FLAG METHOD ADDRESS MORE...
jsdl_stage_in() {
    local mark
    jsdl_select_file "$1"
    mark=${jsdl_home:+$jsdl_folder/appended-${#jsdl_fetched[@]}}
    jsdl_fetched+=("$jsdl_file") jsdl_old_files[jsdl_number]=
    # An earlier attempt has added it already.
    [[ ! (-e $mark && -e $jsdl_file) ]] || return 0
    # A job that continues another finds the files as that one left them.
    [[ ! ($jsdl_is_continuation && -e $jsdl_file) ]] || return 0
    jsdl_choose_draft "$jsdl_file"
    if ! jsdl_move "fetch $jsdl_name" jsdl_fetch "$jsdl_file" "${@:2}"; then
        jsdl_end_if_stopped
        jsdl_end 74 stage-in ''
    fi
    [[ $2 != append || -z $mark || -z $jsdl_rerunnable ]] || : >"$mark"
}

# jsdl_fetch FILE FLAG METHOD ADDRESS MORE...
jsdl_fetch() {
    jsdl_confine "$1"
    local place=$jsdl_real
    jsdl_spare_streams "$place"
    [[ $2 == overwrite ]] || jsdl_copy_into_subfolder "$1" "$5" || exit
    [[ $2 != dontOverwrite || ! -f $1 ]] || return 0
    # The file beside the document may be this very one, and may have been edited since.
    [[ ! ($3 == upload || $3 == copy) || ! $1 -ef $5 ]] || return 0
    jsdl_confine "$jsdl_draft"
    jsdl_make_draft && "jsdl_fetch_$3" "$jsdl_draft/data" "${@:4}" || exit
    [[ -e $jsdl_draft/data ]] || jsdl_give_up 'nothing arrived'
    jsdl_spare_streams "$place" "$jsdl_draft/data"
    jsdl_place "$jsdl_draft/data" "$1" "$2"
}

# jsdl_copy_into_subfolder FILE [UPLOADED]: a member keeps, or appends to, what a job alone would find in the working directory.
jsdl_copy_into_subfolder() {
    local shared=${jsdl_base%/*}/$jsdl_name
    [[ $jsdl_is_in_subfolder && $jsdl_base -ef . && -e $shared && ! -e $1 && ! $shared -ef $2 ]] || return 0
    jsdl_base=${jsdl_base%/*} jsdl_confine "$shared"
    jsdl_make_draft && jsdl_copy "$shared" "$jsdl_draft/data" && jsdl_place "$jsdl_draft/data" "$1" overwrite
}

# jsdl_spare_streams PLACE [WHOLE]: gives up if the place, or a file that arrived for it, would be emptied.
jsdl_spare_streams() {
    local stream
    for stream in "${jsdl_streams[@]}"; do
        if [[ $stream == "$1" || ($2 && $stream == "${1%/}"/* && -f $2/${stream#"${1%/}"/}) ]]; then
            jsdl_give_up "$stream is the Output or Error too, and would be emptied; give that another name"
        fi
    done
}

# jsdl_end_stage_in PROGRAM: most ways of fetching a program lose its mode.
jsdl_end_stage_in() {
    local program file
    jsdl_drop_draft
    [[ -f $1 && ! -x $1 ]] && jsdl_resolve "$1" || return 0
    program=$jsdl_real
    for file in "${jsdl_fetched[@]}"; do
        jsdl_resolve "$file" && jsdl_is_under "$program" "$jsdl_real" && command -p chmod u+x -- "$program" && return
    done
}
