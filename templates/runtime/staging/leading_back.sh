# A remote Target may lead back here, as on a shared file system. What sending changes is not deleted.
jsdl_fingerprint() {
    {
        # Opening it makes NFS look again.
        [[ ! -f $1 ]] || : <"$1"
        command -p ls -AHRi -- "$1"
        command -p du -abD --time=ctime --time-style=full-iso -- "$1"
    } 2>&1 | command -p cksum
}

jsdl_before_sending() {
    local number
    for number in "${!jsdl_to_delete[@]}"; do
        jsdl_fingerprints[number]=$(jsdl_fingerprint "${jsdl_to_delete[number]}")
    done
}

jsdl_after_sending() {
    local number file
    for number in "${!jsdl_to_delete[@]}"; do
        file=${jsdl_to_delete[number]}
        [[ $(jsdl_fingerprint "$file") == "${jsdl_fingerprints[number]}" ]] || jsdl_delivered+=("$file")
    done
}
