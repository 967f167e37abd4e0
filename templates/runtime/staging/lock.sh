# jsdl_lock FILE: so that one job at a time changes it. Waits until the file has not grown for two minutes.
jsdl_lock() {
    local idle=0 size before='' name=${1##*/}
    jsdl_held_lock=${1%/*}/.jsdl-${name:0:50}.lock
    [[ -w ${1%/*}/ ]] || jsdl_give_up "cannot write in ${1%/*}/"
    until mkdir -- "$jsdl_held_lock" 2>/dev/null; do
        size=$(stat --format=%s -- "$1" 2>/dev/null)
        [[ $size == "$before" ]] || idle=0 before=$size
        ((++idle <= 240)) || jsdl_give_up "cannot take the lock $jsdl_held_lock; if no job is writing the file, remove it"
        sleep 0.5
    done
    # By this jsdl_drop_draft frees the lock of a transfer that failed or was killed.
    ln -sT -- "$jsdl_held_lock" "$jsdl_draft/lock"
}

jsdl_unlock() {
    rm -f -- "$jsdl_draft/lock" && rmdir -- "$jsdl_held_lock"
}
