# jsdl_decode TEXT: sets jsdl_text to it, with each %XX replaced.
jsdl_decode() {
    local rest=$1 byte
    jsdl_text=
    while [[ $rest == *%[[:xdigit:]][[:xdigit:]]* ]]; do
        byte=${rest%%%[[:xdigit:]][[:xdigit:]]*}
        jsdl_text+=$byte rest=${rest:${#byte}}
        printf -v byte %b "\\x${rest:1:2}"
        jsdl_text+=$byte rest=${rest:3}
    done
    jsdl_text+=$rest
}

# jsdl_escape TEXT SAFE FORMAT: sets jsdl_text to it, with each byte that is not among the safe ones formatted.
jsdl_escape() {
    local LC_ALL=C at byte
    jsdl_text=
    for ((at = 0; at < ${#1}; at++)); do
        byte=${1:at:1}
        if [[ $byte != [$2] ]]; then
            case $3 in
                percent) printf -v byte %d "'$byte" && printf -v byte %%%02X $((byte & 255)) ;;
                backslash) byte=\\$byte ;;
            esac
        fi
        jsdl_text+=$byte
    done
}

# jsdl_log_in [CREDENTIAL]: only builtins handle these, so they are on no command line.
jsdl_log_in() {
    jsdl_user='' jsdl_password='' jsdl_query=''
    [[ -z $1 ]] || { IFS= read -r jsdl_user && IFS= read -r jsdl_password && IFS= read -r jsdl_query; } \
        <"$jsdl_home/credentials/$1" || jsdl_give_up 'its credential is gone'
}

# jsdl_address FILE URL LEAF: sets jsdl_text to the URL for one file.
jsdl_address() {
    local leaf=$3
    [[ $leaf || ($2 != */ && $2 == *://*/*) ]] || leaf=/${1##*/}
    jsdl_escape "$leaf" 'A-Za-z0-9._/-' percent
    jsdl_text=${2%/}$jsdl_text
}
