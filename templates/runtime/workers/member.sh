# Runs main() in a shell of its own, which is to the member what the job script is to a job.
jsdl_run_member() {
    jsdl_pid=$BASHPID jsdl_attempt=1 jsdl_rerunnable='' jsdl_own_number='' jsdl_woken=''
    jsdl_trap_signals
    trap jsdl_cancel_member URG
    trap jsdl_time_is_up ALRM
    trap '' USR1 USR2
    # The worker has prepared the node, and the memory that the scheduler counts is the worker's.
    jsdl_prepare_node() { :; }
    jsdl_measure_memory() { :; }
    if ((jsdl_slots > 1)); then
        # It has its worker's queue and account, but only a part of the CPUs and the memory.
        jsdl_describe_allocation
        jsdl_describe_allocation() { jsdl_allocation=("${jsdl_allocation[@]:0:2}"); }
    fi
    jsdl_end_if_stopped
    [[ $jsdl_member ]] || jsdl_fail "cannot read its values in $jsdl_shared"
    [[ -z $jsdl_needs_folder ]] || command -p mkdir -m 700 -- "$jsdl_folder" || jsdl_fail "cannot write in $jsdl_home"
    main
}

# No scheduler stops the application, so this does, as at a time limit.
jsdl_cancel_member() {
    [[ -z $jsdl_stopped ]] || return 0
    jsdl_stopped=signal jsdl_is_late=yes
    [[ -z $jsdl_application ]] || jsdl_signal_application TERM
    jsdl_wake
}

jsdl_add_line() {
    jsdl_print_line "$jsdl_index" "$@" >>"$jsdl_log"
}

# The slot removes them.
jsdl_remove_streams() { :; }

# Each signal that can end this wait stops the member, so no exit code that matters is lost.
jsdl_idle() {
    [[ $jsdl_woken ]] || wait "$jsdl_application"
}

# Succeeds if no signal came. All that a shell does just after a fork makes the kernel copy its memory.
jsdl_await_undisturbed() {
    jsdl_idle 2>/dev/null
    jsdl_status=$?
    [[ -z $jsdl_woken ]]
}

# What the application has left running must not live on beside the next member.
jsdl_end_attempt() {
    kill -KILL -- "-$jsdl_application" 2>/dev/null
    return 1
}
