# jsdl_fetch_http TO URL [CREDENTIAL]
jsdl_fetch_http() {
    local code redirects=(--location --proto-redir "=https,${2%%:*}")
    [[ -z $jsdl_untrusted ]] || redirects=()
    jsdl_log_in "${3-}"
    : >"$1"
    code=$(jsdl_curl "$2" "${redirects[@]}" --output "$1" --write-out '%{http_code}') || exit
    [[ $code == 20[034] ]] || jsdl_give_up "the server answered $code, and not with the file"
}

# jsdl_send_http FILE FLAG URL [CREDENTIAL]
jsdl_send_http() {
    local leaf url code options=(--output /dev/null --write-out '%{http_code}')
    jsdl_log_in "${4-}"
    for leaf in "${jsdl_leaves[@]}"; do
        jsdl_address "$1" "$3" "$leaf"
        url=$jsdl_text
        if [[ $2 == dontOverwrite ]]; then
            # Not every server heeds the header, and not every one lets us ask.
            code=$(jsdl_curl "$url" --head "${options[@]}" 2>/dev/null)
            [[ $code != 2?? ]] || jsdl_give_up "$url exists, and is kept"
            code=$(jsdl_curl "$url" --upload-file "$1$leaf" --header 'If-None-Match: *' "${options[@]}") || exit
        else
            code=$(jsdl_curl "$url" --upload-file "$1$leaf" "${options[@]}") || exit
        fi
        [[ $code == 2?? ]] || jsdl_give_up "the server answered $code, and did not take the file"
    done
}

# jsdl_stat_http FILE URL [CREDENTIAL]
jsdl_stat_http() {
    local leaf said
    jsdl_log_in "${3-}"
    for leaf in "${jsdl_leaves[@]}"; do
        jsdl_address "$1" "$2" "$leaf"
        said=$(jsdl_curl "$jsdl_text" --head --write-out '%{http_code}' 2>/dev/null)
        case ${said: -3} in
            404 | 410) ;;
            2??) jsdl_take_stamp "$leaf" "$said" ;;
            # No answer came. Sending will say why.
            000) jsdl_find_nothing_out && return ;;
            *) jsdl_found[/$leaf]=unknown ;;
        esac
    done
}
