# Replaced by the parts for the inbox, the execution times and the time of day.
jsdl_read_inbox() { :; }
jsdl_start_marks() { :; }
jsdl_pass_marks() { :; }
jsdl_start_calendar() { :; }
jsdl_keep_deadline() { :; }

# From here on the job is watched for its times, its events and the orders of other jobs.
jsdl_supervise() {
    jsdl_load_history
    jsdl_try=$((jsdl_try < jsdl_attempt ? jsdl_attempt : jsdl_try + 1))
    # jsdl_cause is the reason for which the script itself stops the job.
    jsdl_state=pending jsdl_exit_code='' jsdl_elapsed=0 jsdl_cause='' jsdl_excuse=''
    jsdl_start_marks
    jsdl_start_calendar
    jsdl_look
    jsdl_state=running
}

# Raises the events that are due, and does what their handlers ask for.
jsdl_look() {
    [[ -z $jsdl_stopped && ${jsdl_cause:-restart} == restart ]] || return 0
    jsdl_read_inbox
    [[ -z $jsdl_application || $jsdl_cause ]] || jsdl_pass_marks
    jsdl_keep_deadline
    jsdl_send_signals
    if [[ $jsdl_outcome != restart ]]; then
        [[ -z $jsdl_outcome || ${jsdl_cause:-restart} != restart ]] || jsdl_stop event "$jsdl_why"
    elif [[ $jsdl_application ]]; then
        jsdl_stop restart ''
    else
        jsdl_outcome=
    fi
}

jsdl_send_signals() {
    local name names=${jsdl_application:+$jsdl_signals}
    jsdl_signals=
    for name in $names; do
        if [[ $name == TERM ]]; then
            [[ $jsdl_cause ]] || jsdl_stop signal 'a handler sent it TERM'
        else
            jsdl_signal_application "$name"
        fi
    done
}

# jsdl_stop REASON MESSAGE
jsdl_stop() {
    jsdl_cause=$1 jsdl_excuse=$2
    [[ $jsdl_application ]] || jsdl_end 124 "$1" "$2"
    [[ $jsdl_kill_at ]] || jsdl_send_signals
    jsdl_stop_application
}

jsdl_begin_attempt() {
    jsdl_note attempt 'the application starts'
    jsdl_tick
    jsdl_ticks=0 jsdl_elapsed=0 jsdl_marks_passed=0 jsdl_steps_passed=0
}

# Succeeds if the application is to run again.
jsdl_end_attempt() {
    jsdl_exit_code=$jsdl_status
    if [[ $jsdl_time_left ]]; then
        jsdl_time_left=$((jsdl_time_left - jsdl_elapsed))
        ((jsdl_time_left > 0)) || jsdl_out_of_time=yes
    fi
    if [[ $jsdl_handles_failure && $jsdl_status != 0 ]]; then
        # A scheduler that ends the job may reach the application before the script, and that is no failure.
        [[ $jsdl_cause$jsdl_stopped ]] || ((jsdl_status <= 128)) || command -p sleep 1
        ! jsdl_is_ending || jsdl_stopped=${jsdl_stopped:-signal}
    fi
    if [[ -z $jsdl_cause$jsdl_stopped && $jsdl_status != 0 ]]; then
        jsdl_state=failed
        if [[ $jsdl_status == $((128 + $(kill -l XCPU))) ]]; then
            jsdl_cause=time-limit jsdl_excuse='stopped at its limit of CPU time'
            jsdl_raise 'time limit' mark
        else
            jsdl_raise 'process failure'
        fi
    fi
    [[ $jsdl_outcome != terminated ]] || jsdl_end 143 event '' "$jsdl_status"
    if [[ $jsdl_outcome != restart || $jsdl_stopped ]]; then
        # Before stage-out, which replaces a Target only for a job that finished or was completed.
        [[ $jsdl_stopped != time-limit || ${jsdl_cause:-restart} != restart ]] || jsdl_raise_time_limit
        [[ $jsdl_outcome == continued ]] && jsdl_continue || return 1
    fi
    [[ $jsdl_kill_at ]] || jsdl_signal_application KILL
    jsdl_try=$((jsdl_try + 1)) jsdl_state=running jsdl_application='' jsdl_outcome='' jsdl_cause='' jsdl_exit_code=''
}

# Gives the next attempt its time anew: in a job that is queued for that, or else in this one.
jsdl_continue() {
    if [[ $jsdl_continues == elsewhere ]]; then
        # Its files stay for that job, which also sends the results and deletes what this one made.
        ((${#jsdl_to_delete[@]} == 0)) || echo "${!jsdl_to_delete[*]}" >"$jsdl_folder/temporary"
        jsdl_to_delete=()
        jsdl_end 124 time-limit 'stopped at its time limit, to continue in a new job' "$jsdl_status"
    fi
    [[ $jsdl_stopped != signal ]] || return
    jsdl_stopped='' jsdl_is_late='' jsdl_out_of_time='' jsdl_limit_was_raised=''
    [[ -z $jsdl_wall_time ]] || jsdl_set_timer "$jsdl_wall_time"
    jsdl_start_marks
}

jsdl_raise_time_limit() {
    [[ -z $jsdl_limit_was_raised ]] || return 0
    jsdl_limit_was_raised=yes jsdl_out_of_time=yes jsdl_state=failed
    jsdl_raise 'time limit' mark
}

# jsdl_retry_transfer WHAT: raises its failure, and succeeds if it is to be tried again.
jsdl_retry_transfer() {
    local event='stage in failure' state=$jsdl_state
    [[ $1 == fetch* ]] || event='stage out failure'
    [[ -z $jsdl_stopped$jsdl_failure ]] || return
    # A job is not complete without its results.
    if [[ $jsdl_outcome == completed ]]; then
        jsdl_outcome='' jsdl_cause=${jsdl_cause/event/stage-out} jsdl_excuse=${jsdl_excuse#"$jsdl_why"}
    fi
    jsdl_state=failed
    jsdl_raise "$event"
    [[ $jsdl_outcome == restart ]] || return
    jsdl_try=$((jsdl_try + 1)) jsdl_state=$state jsdl_outcome=
    jsdl_note attempt "it tries again to $1"
}

# Raises the last event, and changes jsdl_ending to what the handlers make of it.
jsdl_conclude() {
    local status=${jsdl_ending[0]} reason=${jsdl_ending[1]} message=${jsdl_ending[2]}
    [[ $jsdl_state ]] || return 0
    if [[ $jsdl_cause && $jsdl_cause != restart ]]; then
        status=124 reason=$jsdl_cause message=$jsdl_excuse
    elif [[ $reason == time-limit ]]; then
        jsdl_raise_time_limit
    elif [[ -z $reason ]]; then
        jsdl_state=finished
        jsdl_raise finished
    fi
    case $jsdl_outcome in
        terminated) status=143 reason=event message=$jsdl_why ;;
        completed) status=0 reason=event message=$jsdl_why ;;
        replaced) status=$((status ? status : 143)) reason=${reason:-event} message+=${message:+; }$jsdl_why ;;
        continued) [[ $jsdl_continues == elsewhere && -z $jsdl_is_sending ]] || jsdl_outcome= ;;
        *) jsdl_outcome= ;;
    esac
    [[ $jsdl_cause != event ]] || message=$jsdl_why
    # Stopped from outside, or with its stage-out cut short, it must not let its successors run.
    if [[ $jsdl_outcome == completed && ($jsdl_stopped == signal || ($jsdl_stopped && $jsdl_failure)) ]]; then
        jsdl_outcome='' status=143 reason=$jsdl_stopped message='it was stopped before it was complete'
    fi
    jsdl_ending=("$status" "$reason" "$message" "${jsdl_ending[3]}")
}
jsdl_at_end=(jsdl_conclude "${jsdl_at_end[@]}")
