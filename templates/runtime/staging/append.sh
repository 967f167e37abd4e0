# jsdl_append WHOLE PLACE: one job at a time.
jsdl_append() {
    local size
    jsdl_lock "$2"
    if ! jsdl_create "$1" "$2"; then
        # Opening it makes NFS ask for its present size.
        : >>"$2" && size=$(stat --format=%s -- "$2") || return
        # By this jsdl_drop_draft takes back half a piece.
        printf '%s\0' "$size" "$2" >"$jsdl_draft/undo" && cat -- "$1" >>"$2" && rm -- "$jsdl_draft/undo" || return
    fi
    jsdl_unlock
}
