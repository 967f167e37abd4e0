jsdl_mounts=()

# jsdl_need_variable FILE_SYSTEM VARIABLE
jsdl_need_variable() {
    [[ ${!2-} ]] || jsdl_fail "the file system $1 needs the variable $2"
}

# jsdl_find_file_system NAME PATH [FREE_BYTES]: adds it to jsdl_mounts.
jsdl_find_file_system() {
    local free
    [[ -d $2 ]] || jsdl_fail "the file system $1 is not at $2"
    jsdl_mounts+=("$2")
    [[ $3 ]] || return 0
    free=$(command -p df --block-size=1 --output=avail -- "$2")
    ((${free##*[!0-9]} >= $3)) || jsdl_fail "the file system $1 has fewer than $3 bytes free"
}
