# No store knows this job. Its processes still need a folder that they share.
jsdl_make_folder() {
    jsdl_folder=$(command -p mktemp -d "$PWD/.jsdl-XXXXXX") || jsdl_fail "cannot write in $PWD"
}

jsdl_record_size() {
    [[ -z $jsdl_folder ]] || jsdl_write size "attempt=$jsdl_attempt" "started=$(command -p date +%s)" "$@"
}

jsdl_record_ending() {
    [[ -z $jsdl_folder ]] || command -p rm -rf -- "$jsdl_folder"
}
