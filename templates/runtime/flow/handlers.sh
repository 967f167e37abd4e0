# Runs a job's handlers for events that its own script does not live to see. They run in its folder, as they would there.

# jsdl_handle_failure ID FOLDER [may-retry]: waits for the job to end. Succeeds, and sets jsdl_next_attempt, if it was
# lost and is to run again. Otherwise jsdl_why_not says why.
jsdl_handle_failure() {
    local jsdl_folder=$2 jsdl_outcome jsdl_replacement ended file
    jsdl_await_ending "$1" "$2"
    jsdl_why_not='the job was not lost'
    [[ $jsdl_verdict =~ ^(node failure|out of memory|preempted)$ ]] || return
    jsdl_why_not='a handler has settled the job already'
    jsdl_read "$2/record"
    [[ -z ${jsdl_fields[outcome]} ]] || return
    jsdl_state=failed jsdl_exit_code=${jsdl_fields[exit_code]} ended=${jsdl_fields[ended]:-$(date +%s)}
    jsdl_read "$2/size"
    jsdl_elapsed=$((ended - ${jsdl_fields[started]:-$ended}))
    jsdl_load_history
    jsdl_raise "$jsdl_verdict"
    if [[ $3 && $jsdl_outcome == restart ]]; then
        jsdl_next_attempt=$((jsdl_try + 1))
        # The retry makes a claim of its own.
        for file in record size claim; do
            [[ ! -e $2/$file ]] || mv -f -- "$2/$file"{,".before-$jsdl_next_attempt"}
        done
        return 0
    fi
    jsdl_write_handled "${jsdl_verdict// /-}"
    jsdl_why_not='the job is not to be restarted'
    return 1
}

# jsdl_handle_waiting ID FOLDER SECONDS: succeeds if the job waited for longer, and has been taken from the queue.
jsdl_handle_waiting() {
    local jsdl_folder=$2 jsdl_outcome jsdl_replacement
    jsdl_watch "$1" "$2" jsdl_has_started_or_is_late "$2" $((${jsdl_ready:-jsdl_submitted} + $3 + 1)) || return
    ! jsdl_has_started "$2" && [[ $(jsdl_fate "$1" "$2") == live ]] || return
    jsdl_state=pending jsdl_exit_code='' jsdl_elapsed=0
    jsdl_load_history
    jsdl_raise 'waiting time' mark
    jsdl_write_handled waiting-time
    jsdl_dequeue "$1"
    return 0
}

# jsdl_has_started_or_is_late FOLDER TIME
jsdl_has_started_or_is_late() {
    jsdl_has_started "$1" || (($(date +%s) > $2))
}

# jsdl_write_handled REASON: the scheduler may have forgotten the job before anyone asks how it ended.
jsdl_write_handled() {
    jsdl_write handled "reason=$1" "outcome=${jsdl_outcome#restart}" "replaced_by=$jsdl_replacement" "message=$jsdl_why"
}
