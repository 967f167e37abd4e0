# jsdl_fetch_ftp TO URL [CREDENTIAL]
jsdl_fetch_ftp() {
    local names name
    (($# < 3)) || jsdl_log_in "$3"
    if [[ $2 != */ && $2 == *://*/* ]]; then
        : >"$1"
        jsdl_curl "$2" --output "$1" && return
        # What is no file may be a directory.
        (($? == 78)) && rm -- "$1" || exit
    fi
    names=$(jsdl_curl "${2%/}/" --list-only) && mkdir -- "$1" || exit
    # Many servers list hidden files only if asked, and the others know no such request.
    names+=$'\n'$(jsdl_curl "${2%/}/" --request 'NLST -a' 2>/dev/null)
    while IFS= read -r name; do
        name=${name%$'\r'} name=${name##*/}
        [[ $name && $name != . && $name != .. && ! -e $1/$name ]] || continue
        jsdl_escape "$name" 'A-Za-z0-9._-' percent
        jsdl_fetch_ftp "$1/$name" "${2%/}/$jsdl_text" </dev/null
    done <<<"$names"
}

# jsdl_send_ftp FILE FLAG URL [CREDENTIAL]
jsdl_send_ftp() {
    local leaf url name
    jsdl_log_in "${4-}"
    for leaf in "${jsdl_folders[@]}"; do
        jsdl_escape "$leaf" 'A-Za-z0-9._/-' percent
        jsdl_curl "${3%/}$jsdl_text/" --ftp-create-dirs --head >/dev/null || exit
    done
    for leaf in "${jsdl_leaves[@]}"; do
        jsdl_address "$1" "$3" "$leaf"
        url=$jsdl_text
        jsdl_decode "${url##*/}"
        name=$jsdl_text
        [[ $name != *[$'\r\n']* ]] || jsdl_give_up 'ftp cannot carry a name with a line break'
        if [[ $2 == dontOverwrite ]]; then
            jsdl_curl "$url" --ftp-create-dirs --head &>/dev/null
            (($? == 78)) || jsdl_give_up "$url exists, or the server would not say; it is kept"
        fi
        jsdl_curl "${url%/*}/$jsdl_unfinished" --ftp-create-dirs --upload-file "$1$leaf" \
            --quote "-RNFR $jsdl_unfinished" --quote "-RNTO $name" && continue
        jsdl_curl "${url%/*}/" --head --quote "-DELE $jsdl_unfinished" &>/dev/null
        exit 1
    done
}

# jsdl_stat_ftp FILE URL [CREDENTIAL]
jsdl_stat_ftp() {
    local leaf said
    jsdl_log_in "${3-}"
    for leaf in "${jsdl_leaves[@]}"; do
        jsdl_address "$1" "$2" "$leaf"
        said=$(jsdl_curl "$jsdl_text" --ftp-create-dirs --head 2>/dev/null)
        case $? in
            78) ;;
            0) jsdl_take_stamp "$leaf" "$said" ;;
            *) jsdl_find_nothing_out && return ;;
        esac
    done
}
