# Sets jsdl_deletable to the files that are to be deleted, less all that may be the only copy of a result.
jsdl_find_deletable() {
    local -A kept=() holders=()
    local number file above
    jsdl_deletable=()
    for number in "${!jsdl_unsent[@]}"; do
        ((jsdl_unsent[number] == 0)) || jsdl_keep "${jsdl_files[number]}" || return
    done
    for file in "${jsdl_delivered[@]}"; do
        jsdl_keep "$file" || return
    done
    for file in "${jsdl_streams[@]}"; do
        [[ ! -f $file ]] || jsdl_has_target "$file" || jsdl_keep_folders "${file%/*}"
    done
    for number in "${!jsdl_to_delete[@]}"; do
        file=${jsdl_to_delete[number]}
        { jsdl_resolve "${file%/*}/" && jsdl_is_under "$jsdl_real" "${jsdl_bases[number]}"; } || continue
        file=${jsdl_real%/}/${file##*/} above=$file
        while [[ $above && -z ${kept[$above/]} ]]; do above=${above%/*}; done
        [[ ${kept[$above/]}${holders[$file/]} ]] || jsdl_deletable+=("$file")
    done
    [[ -z $jsdl_job_folders ]] || jsdl_spare_shared_files
}

# jsdl_keep PATH: with all that is in it, and the folders that hold it.
jsdl_keep() {
    local path
    jsdl_resolve "$1" || return
    for path in "$1" "$jsdl_real"; do
        kept[${path%/}/]=yes
        jsdl_keep_folders "${path%/}"
    done
}

jsdl_keep_folders() {
    local above=$1
    while [[ $above ]]; do holders[$above/]=yes above=${above%/*}; done
}

jsdl_has_target() {
    local number
    for number in "${!jsdl_unsent[@]}"; do
        ! jsdl_is_under "$1" "${jsdl_files[number]}" || return 0
    done
    return 1
}

jsdl_delete_files() {
    jsdl_find_deletable && jsdl_remove "${jsdl_deletable[@]}"
    ((${#jsdl_in_transit[@]} == 0)) || jsdl_hand_over_deletions
}
jsdl_at_end+=(jsdl_delete_files)
