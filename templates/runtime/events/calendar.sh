# WaitingTime and Deadline, which go by the time of day.
jsdl_start_calendar() {
    local now waits_until
    if [[ $jsdl_waiting_time$jsdl_deadline_after ]]; then
        [[ $jsdl_submitted ]] || jsdl_submitted=$(jsdl_submission_time)
        [[ $jsdl_submitted =~ ^[0-9]+$ ]] || jsdl_fail 'the scheduler does not tell when this job was submitted'
    fi
    [[ -z $jsdl_deadline_after ]] || jsdl_deadline=$((jsdl_submitted + 1 + jsdl_deadline_after))
    [[ $jsdl_waiting_time ]] || return 0
    printf -v now '%(%s)T' -1
    waits_until=$((${jsdl_ready:-jsdl_submitted} + jsdl_waiting_time))
    ((jsdl_try == 1 && now > waits_until)) || return 0
    [[ -z $jsdl_deadline ]] || ((waits_until < jsdl_deadline + jsdl_repair_time)) || return 0
    jsdl_raise 'waiting time' mark
    jsdl_stop waiting-time "it did not start within its waiting time of $jsdl_waiting_time s"
}

jsdl_keep_deadline() {
    local now message='it had not ended by its deadline'
    printf -v now '%(%s)T' -1
    [[ $jsdl_deadline ]] && ((now >= jsdl_deadline)) || return 0
    ((now < jsdl_deadline + jsdl_repair_time)) || jsdl_out_of_time=yes
    [[ $jsdl_overdue ]] || jsdl_raise deadline mark
    jsdl_overdue=yes
    ((now >= jsdl_deadline + jsdl_repair_time)) || return 0
    [[ $jsdl_outcome != restart ]] || jsdl_outcome=
    jsdl_stop deadline "$message${jsdl_repair_time:+ and its time to repair}"
}
