# jsdl_curl URL OPTION...: the URL and the login go through a pipe. No ~/.curlrc can turn a check off.
jsdl_curl() {
    local url login=netrc-optional
    [[ -z $jsdl_untrusted ]] || login=
    jsdl_escape "$1${jsdl_query:+?$jsdl_query}" "][A-Za-z0-9._~:/?@!\$&'()*+,;=%-" percent
    url=$jsdl_text
    if [[ $jsdl_user$jsdl_password ]]; then
        login=$jsdl_user:$jsdl_password
        login=${login//\\/\\\\}
        login=${login//\"/\\\"}
        login="user = \"$login\""
    fi
    printf '%s\n' "url = \"$url\"" "$login" |
        curl --disable --config - --silent --show-error --fail --globoff \
            --connect-timeout 60 --speed-limit 1 --speed-time 300 "${@:2}"
}

# jsdl_take_stamp LEAF HEADERS: curl prints the same two for an FTP server.
jsdl_take_stamp() {
    local headers=${2,,} second
    jsdl_found[/$1]=unknown
    [[ $headers =~ last-modified:([^$'\r\n']+) ]] && second=$(date +%s --date="${BASH_REMATCH[1]}") || return 0
    [[ $headers =~ content-length:\ *([0-9]+) ]]
    jsdl_found[/$1]="${second}000000000 ${BASH_REMATCH[1]}"
}
