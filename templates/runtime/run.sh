# Replaced by the parts for staging, launchers, times, events and workers.
jsdl_end_stage_in() { :; }
jsdl_end_stage_out() { :; }
jsdl_check_arguments() { :; }
jsdl_begin_attempt() { :; }
jsdl_look() { :; }
jsdl_follow_output() { :; }
jsdl_await_undisturbed() { false; }
jsdl_keep_stopping() { false; }
jsdl_collect_status() { :; }
jsdl_end_attempt() { false; }

# jsdl_run PROGRAM ARGUMENT...: runs the application to its end, and sets jsdl_status. It can be called again.
jsdl_run() {
    jsdl_set_command "$@"
    jsdl_run_attempts jsdl_exec_command
}

jsdl_set_command() {
    jsdl_end_stage_in "$1"
    jsdl_find_program "$1"
    jsdl_command=("${jsdl_wrapper[@]}" "$jsdl_program" "${@:2}")
}

jsdl_exec_command() {
    jsdl_export_environment
    jsdl_apply_limits && exec -- "${jsdl_command[@]}"
}

jsdl_export_environment() {
    ((${#jsdl_environment[@]} == 0)) || export "${jsdl_environment[@]}"
}

# jsdl_run_attempts STARTER: once, and again for as long as a handler asks for a restart.
jsdl_run_attempts() {
    jsdl_look
    jsdl_open_streams
    while :; do
        jsdl_has_run=yes jsdl_received='' jsdl_kill_at=''
        jsdl_end_if_stopped
        jsdl_check_arguments
        jsdl_begin_attempt
        # In a process group of its own, so that all that it starts can be stopped.
        set -m
        jsdl_redirect "$1" &
        jsdl_application=$!
        set +m
        # A signal that came as it was being started has missed it.
        [[ -z $jsdl_stopped ]] || kill -TERM -- "-$jsdl_application" 2>/dev/null
        jsdl_follow_output
        jsdl_await_undisturbed || jsdl_await_application
        jsdl_await_signals
        jsdl_collect_status
        [[ -z $jsdl_has_last_steps ]] || ! jsdl_has_timed_out || jsdl_stopped=time-limit
        [[ $jsdl_status == 0 || $jsdl_stopped$jsdl_cause ]] || ! jsdl_find_lost_node || jsdl_stopped=signal
        jsdl_end_attempt || break
    done
    jsdl_application=
}

jsdl_redirect() {
    trap - USR1 USR2
    exec <"${jsdl_stdin:-/dev/null}" || exit
    [[ -z $jsdl_out ]] || exec >>"$jsdl_out" || exit
    [[ -z $jsdl_err ]] || exec 2>>"$jsdl_err" || exit
    "$1"
}

# The one loop that passes signals on, keeps the times, runs the handlers and stops the application.
jsdl_await_application() {
    local signal signals
    while jsdl_woken= && { jsdl_keep_stopping || kill -0 "$jsdl_application"; }; do
        signals=$jsdl_received jsdl_received=
        for signal in $signals; do jsdl_forward "$signal" 2>&3; done
        jsdl_look 2>&3
        [[ $jsdl_kill_at$jsdl_state ]] || jsdl_idle
        [[ $jsdl_woken ]] || { [[ -z $jsdl_kill_at ]] && ! kill -0 "$jsdl_application"; } || command -p sleep 0.25
    done 3>&2 2>/dev/null
    jsdl_woken=yes
    while [[ $jsdl_woken ]]; do
        jsdl_woken=
        wait "$jsdl_application" 2>/dev/null
        jsdl_status=$?
    done
}

# Ends the job as the application and its stage-out did.
jsdl_finish() {
    local signal
    jsdl_end_stage_out
    [[ $jsdl_stopped != time-limit ]] || jsdl_end 124 time-limit "stopped at its time limit${jsdl_wall_time:+ of $jsdl_wall_time s}" "$jsdl_status"
    [[ -z $jsdl_lost_node ]] || jsdl_end 69 node-failure "$jsdl_lost_node" "$jsdl_status"
    [[ -z $jsdl_stopped ]] || jsdl_end 143 signal 'the job was told to stop' "$jsdl_status"
    [[ -z $jsdl_output_lost ]] || jsdl_end 74 exit-code 'its standard output could not all be written' "$jsdl_status"
    ((jsdl_status != 0)) || jsdl_end 0 '' '' 0
    # jsdl_fate knows these words.
    ! jsdl_ran_out_of_memory || jsdl_end "$jsdl_status" out-of-memory 'a process exceeded the memory limit' "$jsdl_status"
    # The shell gives 128 plus the number of the signal that killed a process.
    if ((jsdl_status > 128)) && signal=$(kill -l "$jsdl_status" 2>/dev/null) && [[ $signal ]]; then
        [[ $signal != XCPU ]] || jsdl_end "$jsdl_status" time-limit 'stopped at its limit of CPU time' "$jsdl_status"
        jsdl_end "$jsdl_status" signal "exit code $jsdl_status, which stands for the signal $signal" "$jsdl_status"
    fi
    jsdl_end "$jsdl_status" exit-code "exit code $jsdl_status" "$jsdl_status"
}
