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

# jsdl_address FILE URL LEAF: sets jsdl_text to the URL for one file.
jsdl_address() {
    local leaf=$3
    [[ $leaf || ($2 != */ && $2 == *://*/*) ]] || leaf=/${1##*/}
    jsdl_escape "$leaf" 'A-Za-z0-9._/-' percent
    jsdl_text=${2%/}$jsdl_text
}
