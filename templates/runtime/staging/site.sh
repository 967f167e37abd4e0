# jsdl_site_command FILE URI WORD...
jsdl_site_command() {
    local word words=() filled
    for word in "${@:3}"; do
        filled=
        while [[ $word =~ ^(.*)\{(uri|file)\}(.*)$ ]]; do
            word=${BASH_REMATCH[1]} filled=${BASH_REMATCH[3]}$filled
            if [[ ${BASH_REMATCH[2]} == file ]]; then filled=$1$filled; else filled=$2$filled; fi
        done
        words+=("$word$filled")
    done
    "${words[@]}"
}

jsdl_fetch_site() {
    jsdl_site_command "$@"
}

jsdl_send_site() {
    jsdl_site_command "$1" "${@:3}"
}

jsdl_stat_site() {
    jsdl_find_nothing_out
}
