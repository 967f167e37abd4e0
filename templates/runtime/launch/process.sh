# jsdl_process +WORD...: what every launcher starts in place of the program, once for each process.
jsdl_process() {
    local jsdl_told='' jsdl_status jsdl_node
    trap 'jsdl_told=yes' TERM
    trap : INT HUP USR1 USR2
    if [[ $jsdl_own_starter ]]; then jsdl_enter_process || return; else jsdl_number_process; fi
    export JSDL_RANK
    [[ -z ${JSDL_TASK_RENDEZVOUS-} ]] || jsdl_export_ranks
    if [[ $jsdl_threads_by_node ]]; then
        [[ -z $jsdl_node ]] || JSDL_THREADS=${jsdl_cpus[jsdl_node]}
        export OMP_NUM_THREADS=$JSDL_THREADS
    fi
    # An MPI that finds no server of its own kind runs as a world of one, and exits 0. These make it fail.
    if [[ $jsdl_needs_pmi && -z ${PALS_RANKID-} ]] && ((JSDL_PROCESSES > 1)); then
        [[ ${PMIX_RANK-} ]] || export PMIX_MCA_gds=jsdl-the-launcher-is-for-another-MPI
        [[ ${PMI_FD-}${PMI_PORT-} ]] || export PMI_PORT=jsdl-the-launcher-is-for-another-MPI
    fi
    jsdl_run_process "${@#+}"
    # A failure does not wait, or one that it causes in another process would be noted first.
    ((jsdl_status != 0)) || jsdl_await_signals
    [[ -z $jsdl_own_starter ]] || jsdl_outlast_children
    [[ -z $jsdl_shrinks ]] || jsdl_still_counts || return 0
    # A scheduler may signal the processes and not the script, which would take their exit 0 for success.
    [[ -z $jsdl_told ]] || : >>"$JSDL_TASK_FOLDER/told-to-stop"
    if [[ $jsdl_status != 0 && -z $jsdl_told ]]; then
        jsdl_note_first_failure "$jsdl_status"
        # MPICH's mpiexec would leave the others waiting for a process that failed before MPI_Init.
        [[ -z $jsdl_own_starter || $jsdl_malleable || -z ${PMI_FD-} ]] ||
            (echo "cmd=abort exitcode=$jsdl_status" >&"$PMI_FD") 2>/dev/null
    fi
    return "$jsdl_status"
}

# Sets jsdl_status. Where the scheduler signals only this shell, it passes the signals on.
jsdl_run_process() {
    local jsdl_group jsdl_name jsdl_again=yes
    if [[ -z ${JSDL_TASK_PASSES_SIGNALS-} ]]; then
        (jsdl_apply_limits && exec -- "$@")
        jsdl_status=$?
        return
    fi
    set -m
    (jsdl_apply_limits && exec -- "$@") &
    jsdl_group=$!
    set +m
    for jsdl_name in TERM INT HUP USR1 USR2; do
        # shellcheck disable=SC2064 # the name and the group are known now
        trap "jsdl_again=yes; [[ $jsdl_name != TERM ]] || jsdl_told=yes; kill -$jsdl_name -- -$jsdl_group" "$jsdl_name"
    done
    while [[ $jsdl_again ]]; do
        jsdl_again=
        wait "$jsdl_group"
        jsdl_status=$?
    done
}

# jsdl_note_first_failure STATUS: the first is the cause, since the launcher then stops the other processes.
jsdl_note_first_failure() {
    (set -C && echo "$1" >"$JSDL_TASK_FOLDER/first-failure") 2>/dev/null
}
