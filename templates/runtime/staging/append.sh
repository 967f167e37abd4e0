# jsdl_append WHOLE PLACE: one job at a time.
jsdl_append() {
    local name=${2##*/} lock size status=0
    lock=${2%/*}/.jsdl-${name:0:50}.lock
    jsdl_lock "$lock" "$2"
    # By this jsdl_drop_draft frees the lock of a transfer that was killed.
    ln -sT -- "$lock" "$jsdl_draft/lock"
    if ! jsdl_create "$1" "$2"; then
        # Opening it makes NFS ask for its present size.
        if ! { : >>"$2" && size=$(stat --format=%s -- "$2"); }; then
            status=1
        else
            # By this jsdl_drop_draft takes back half a piece.
            printf '%s\0' "$size" "$2" >"$jsdl_draft/undo" && cat -- "$1" >>"$2" && rm -- "$jsdl_draft/undo" || return
        fi
    fi
    rm -f -- "$jsdl_draft/lock" && rmdir -- "$lock"
    return "$status"
}

# jsdl_lock LOCK FILE: waits until the file has not grown for two minutes.
jsdl_lock() {
    local idle=0 size before=
    [[ -w ${1%/*}/ ]] || jsdl_give_up "cannot write in ${1%/*}/"
    until mkdir -- "$1" 2>/dev/null; do
        size=$(stat --format=%s -- "$2" 2>/dev/null)
        [[ $size == "$before" ]] || idle=0 before=$size
        ((++idle <= 240)) || jsdl_give_up "cannot take the lock $1; if no job is appending, remove it"
        sleep 0.5
    done
}
