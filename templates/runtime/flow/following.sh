# jsdl_follow FOLDER [SUBMISSION_FOLDER]: schedulers may start a job although one that it depends on has failed.
# Sets jsdl_ready to when the last of them ended.
jsdl_follow() {
    # What has been cleaned away ended on the scheduler's word alone, at a time that is not known.
    [[ -z $2 || -d $2 ]] || { [[ $jsdl_ready ]] || printf -v jsdl_ready '%(%s)T' -1; return; }
    jsdl_passed "$1" || jsdl_end 76 dependency 'a job that it follows did not finish'
    ((${jsdl_fields[ended]:-0} < ${jsdl_ready:-0})) || jsdl_ready=${jsdl_fields[ended]:-0}
}

# jsdl_follow_array FOLDER SIZE CLEANED_INDEX...
jsdl_follow_array() {
    local index cleaned=()
    for index in "${@:3}"; do cleaned[index]=yes; done
    for ((index = 0; index < $2; index++)); do
        [[ ${cleaned[index]} ]] || jsdl_follow "$1/$index" "$1"
    done
    [[ $jsdl_ready ]] || printf -v jsdl_ready '%(%s)T' -1
}

# jsdl_count_retry FOLDER: a retry learns its number from the failure handler that let it run.
jsdl_count_retry() {
    jsdl_read_late "$1/restart"
    jsdl_attempt=${jsdl_fields[attempt]}
}
