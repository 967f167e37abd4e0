# In the transfer job that sends a job's results. It deletes those that the job asked it to, and its own copies.
jsdl_take_over_deletions() {
    local file number=${#jsdl_files[@]}
    [[ ! -e to-delete ]] || while IFS= read -rd '' file; do
        jsdl_to_delete[number]=$file jsdl_bases[number]=/ number=$((number + 1))
    done <to-delete
}

jsdl_find_original() {
    jsdl_resolve "${jsdl_file%/*}.original"
    jsdl_original=$jsdl_real
}

jsdl_run_has_failed() {
    [[ -e ${jsdl_file%/*}.failed ]]
}

jsdl_end_transfer_job() {
    if [[ $jsdl_is_sending && -z ${jsdl_ending[1]} ]]; then command -p rm -rf files; else jsdl_to_delete=(); fi
}
jsdl_at_end=(jsdl_end_transfer_job "${jsdl_at_end[@]}")
