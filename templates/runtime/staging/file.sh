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
    jsdl_target=$jsdl_real jsdl_destination=$jsdl_real
    jsdl_delivered+=("$jsdl_target")
    jsdl_choose_draft "$jsdl_target"
}

jsdl_stat_file() {
    jsdl_stat_local jsdl_found "$jsdl_target"
}

# jsdl_send_file FILE FLAG
jsdl_send_file() {
    local jsdl_base=/ leaf
    for leaf in "${jsdl_leaves[@]}"; do
        [[ $2 != dontOverwrite || ! -e $jsdl_target$leaf ]] || jsdl_give_up "$jsdl_target$leaf exists, and is kept"
        # A rename would replace a device such as /dev/null.
        [[ ! -e $jsdl_target$leaf || -f $jsdl_target$leaf ]] || jsdl_give_up "$jsdl_target$leaf is not a file"
    done
    # The new files of a directory and those that replace others come in two calls, which share one copy.
    [[ -d $jsdl_draft/data ]] || { jsdl_make_draft && jsdl_copy "$1" "$jsdl_draft/data"; } || return
    if [[ -d $1 && -d $jsdl_target ]]; then
        for leaf in "${jsdl_folders[@]}"; do [[ -d $jsdl_target$leaf ]] || mkdir -p -- "$jsdl_target$leaf" || return; done
        for leaf in "${jsdl_leaves[@]}"; do jsdl_deliver "$leaf" "$2" || return; done
    else
        jsdl_deliver '' "$2"
    fi
}

# jsdl_deliver LEAF FLAG: from the draft.
jsdl_deliver() {
    local -A jsdl_found=()
    local jsdl_leaves=("$1")
    [[ $2 == overwrite ]] || { jsdl_place "$jsdl_draft/data$1" "$jsdl_target$1" "${2/dontOverwrite/new}"; return; }
    # Another job may have come first, while this one copied. Opening the file makes NFS look again.
    jsdl_lock "$jsdl_target$1"
    { : <"$jsdl_target$1"; } 2>/dev/null
    jsdl_stat_file
    [[ -z ${jsdl_found[/$1]} ]] || jsdl_check_replacing "$1" "${jsdl_found[/$1]}"
    jsdl_place "$jsdl_draft/data$1" "$jsdl_target$1" overwrite && jsdl_unlock
}
