# Runs a job's handlers for events that its own script does not live to see. They run in its folder, as they would there.

# jsdl_handle_failures FOLDER SIZE: for the job or the members of jsdl_attempts. Goes on only if any is to run again.
jsdl_handle_failures() {
    local -A earlier=()
    local key restarts=() unneeded=()
    if [[ $jsdl_restarted_by ]]; then
        jsdl_read_late "$jsdl_restarted_by/restart"
        for key in "${!jsdl_fields[@]}"; do earlier[$key]=yes; done
    fi
    jsdl_for_each "$1" "$2" jsdl_sort_out
    ((${#restarts[@]})) || jsdl_end 1 not-needed 'no job is to be restarted'
    jsdl_write restart "${restarts[@]}"
    # Each would be given its nodes only to exit.
    for key in "${unneeded[@]}"; do
        jsdl_find_id "$key"
        jsdl_dequeue "$jsdl_its_id"
    done
}

# jsdl_sort_out FOLDER SUFFIX: adds a job to `restarts`, or its retry to `unneeded`.
jsdl_sort_out() {
    jsdl_find_id "$jsdl_attempts$2"
    if [[ -z $jsdl_restarted_by || ${earlier[attempt$2]} ]] && jsdl_handle_failure "$jsdl_its_id" "$1"; then
        restarts+=("attempt$2=$jsdl_next_attempt" "continues$2=$jsdl_is_continuation")
    else
        unneeded+=("$jsdl_retries$2")
    fi
}

# jsdl_handle_failure ID FOLDER: waits for the job to end. Succeeds, and sets jsdl_next_attempt, if it is to run again.
jsdl_handle_failure() {
    local jsdl_folder=$2 jsdl_outcome jsdl_replacement ended file
    jsdl_await_ending "$1" "$2"
    [[ $jsdl_verdict != stopped ]] || return
    if [[ $jsdl_continues ]] && jsdl_has_started "$2"; then jsdl_read_late "$2/record"; else jsdl_read "$2/record"; fi
    if [[ ${jsdl_fields[outcome]} == continued ]]; then
        jsdl_load_history
        jsdl_outcome=restart jsdl_is_continuation=yes
    else
        jsdl_is_unanswered || return
        jsdl_state=failed jsdl_exit_code=${jsdl_fields[exit_code]} ended=${jsdl_fields[ended]:-$(date +%s)}
        jsdl_read "$2/size"
        jsdl_elapsed=$((ended - ${jsdl_fields[started]:-$ended}))
        # A member that was lost before it started has no folder yet.
        [[ -d $2 ]] || mkdir -m 700 -- "$2"
        jsdl_load_history
        jsdl_raise "$jsdl_verdict"
        if [[ $jsdl_verdict == 'time limit' ]]; then jsdl_is_continuation=yes; else jsdl_is_continuation=; fi
    fi
    if [[ $jsdl_retries && $jsdl_outcome == restart ]]; then
        jsdl_next_attempt=$((jsdl_try + 1))
        # The retry makes a claim of its own.
        for file in record size claim; do
            [[ ! -e $2/$file ]] || mv -f -- "$2/$file"{,".before-$jsdl_next_attempt"}
        done
        return 0
    fi
    jsdl_write_handled "${jsdl_verdict// /-}"
    return 1
}

# Whether jsdl_verdict is an event that the job's own script, whose record is in jsdl_fields, did not live to answer.
jsdl_is_unanswered() {
    [[ -z ${jsdl_fields[outcome]} ]] || return
    case $jsdl_verdict in
        'node failure' | 'out of memory' | preempted) ;;
        'time limit') [[ $jsdl_continues && ${jsdl_fields[reason]} != time-limit ]] ;;
        *) false ;;
    esac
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
