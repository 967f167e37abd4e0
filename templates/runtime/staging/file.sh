# jsdl_fetch_file TO URI
jsdl_fetch_file() {
    jsdl_decode "${2#file://}"
    jsdl_copy "$jsdl_text" "$1"
}

# jsdl_find_target FILE URI: sets jsdl_target.
jsdl_find_target() {
    jsdl_decode "${2#file://}"
    [[ $jsdl_text != */ || -d $1 ]] || jsdl_text+=${1##*/}
    jsdl_resolve "$jsdl_text"
    jsdl_target=$jsdl_real
    jsdl_delivered+=("$jsdl_target")
    jsdl_choose_draft "$jsdl_target"
}

# jsdl_send_file FILE FLAG
jsdl_send_file() {
    local jsdl_base=/ leaf
    [[ ! $1 -ef $jsdl_target ]] || return 0
    for leaf in "${jsdl_leaves[@]}"; do
        [[ $2 != dontOverwrite || ! -e $jsdl_target$leaf ]] || jsdl_give_up "$jsdl_target$leaf exists, and is kept"
        # A rename would replace a device such as /dev/null.
        [[ ! -e $jsdl_target$leaf || -f $jsdl_target$leaf ]] || jsdl_give_up "$jsdl_target$leaf is not a file"
    done
    jsdl_make_draft && jsdl_copy "$1" "$jsdl_draft/data" && jsdl_place "$jsdl_draft/data" "$jsdl_target" "${2/dontOverwrite/new}"
}
