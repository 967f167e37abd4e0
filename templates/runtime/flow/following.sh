# jsdl_follow FOLDER [SUBMISSION_FOLDER]: schedulers may start a job although one that it depends on has failed.
# Sets jsdl_ready to when the last of them ended.
jsdl_follow() {
    # What has been cleaned away ended on the scheduler's word alone, at a time that is not known.
    [[ -z $2 || -d $2 ]] || { [[ $jsdl_ready ]] || printf -v jsdl_ready '%(%s)T' -1; return; }
    jsdl_passed "$1" || { jsdl_read "$1/handled" && [[ ${jsdl_fields[outcome]} == completed ]]; } ||
        jsdl_end 76 dependency 'a job that it follows did not finish'
    jsdl_advance_ready
}

# jsdl_advance_ready [TIME]: moves jsdl_ready on to it, by default the end of the job whose record was just read.
jsdl_advance_ready() {
    local ended=${1:-${jsdl_fields[ended]:-0}}
    ((ended < ${jsdl_ready:-0})) || jsdl_ready=$ended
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

# jsdl_count_from_end FOLDER: as jsdl_follow sets jsdl_ready, for a job that may have ended in any way.
jsdl_count_from_end() {
    jsdl_read "$1/record" || printf -v 'jsdl_fields[ended]' '%(%s)T' -1
    jsdl_advance_ready
}

# jsdl_await_claimant FOLDER: after a lost reply, the scheduler may have waited for the wrong copy of that job.
jsdl_await_claimant() {
    ! jsdl_read "$1/claim" || [[ -z ${jsdl_fields[job]} ]] || jsdl_await_ending "${jsdl_fields[job]}" "$1"
}

# jsdl_await_ending ID FOLDER: waits for a job to end, and sets jsdl_verdict. Only a record makes it ask often.
jsdl_await_ending() {
    local second
    while jsdl_verdict=$(jsdl_fate "$1" "$2") && [[ $jsdl_verdict == live ]]; do
        for ((second = 0; second < 1 + SECONDS / 10 && second < 60; second++)); do
            command -p sleep 1
            ! jsdl_read "$2/record" || ((second < SECONDS / 600)) || break
        done
    done
    # A job that the scheduler stopped may never write a record.
    jsdl_lag_ends=${jsdl_verdict:+0}
}

# jsdl_begin_retry FOLDER: the failure handler there says whether this job or member runs again, and as which attempt.
jsdl_begin_retry() {
    local member=${jsdl_is_array:+.$jsdl_index}
    if ! jsdl_read_late "$1/restart" || [[ -z ${jsdl_fields[attempt$member]} ]]; then
        echo 'jsdl: this job is not to be restarted, so this copy does nothing' >&2
        exit 75
    fi
    jsdl_attempt=${jsdl_fields[attempt$member]} jsdl_is_continuation=${jsdl_fields[continues$member]}
}

# jsdl_for_each FOLDER SIZE COMMAND...: runs it with the folder and the suffix of each member, while it succeeds.
# A size of 0 stands for a job that is no array.
jsdl_for_each() {
    local jsdl_at
    (($2)) || { "${@:3}" "$1" ''; return; }
    for ((jsdl_at = 0; jsdl_at < $2; jsdl_at++)); do
        "${@:3}" "$1/$jsdl_at" ".$jsdl_at" || return
    done
}
