# PBS and Grid Engine give each job its own TMPDIR and remove it afterwards. Scripts fill, pack and empty it.
jsdl_make_tmpdir() {
    jsdl_tmpdir=$(command -p mktemp -d "${TMPDIR:-/tmp}/jsdl-XXXXXXXX" 2>/dev/null || command -p mktemp -d -p /tmp) ||
        jsdl_fail "cannot make a folder for TMPDIR"
    jsdl_at_end+=(jsdl_remove_tmpdir)
}

jsdl_remove_tmpdir() {
    command -p rm -rf --one-file-system -- "$jsdl_tmpdir"
}
