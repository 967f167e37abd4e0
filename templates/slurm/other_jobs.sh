jsdl_dequeue() {
    # With a filter, Slurm 22.05 takes one member of a waiting array for all of it.
    if [[ $1 == *_* ]]; then scancel "$1"; else scancel --state=PENDING "$1"; fi
}

# jsdl_prolog_failed ID FOLDER: Slurm cancels such a job. It says why in the log, or else only on the node that it drains.
jsdl_prolog_failed() {
    local -x SLURM_TIME_FORMAT=%s
    local logs=({"$2","${2%/*}"}"/scheduler-$1.log") start end nodes drained why
    grep -qsE 'Error running slurm prolog|Prolog failure on node' -- "${logs[@]}" && return
    [[ ! -s ${logs[0]} && ! -s ${logs[1]} ]] || return
    read -r start end nodes <<<"$(squeue --all --noheader --states=all --jobs="$1" --format='%S %e %N')"
    [[ $start$end =~ ^[0-9]+$ && $nodes ]] || return
    while read -r drained why; do
        [[ $why == 'Prolog error'* ]] && ((start <= drained && drained <= end + 5)) && return
    done <<<"$(sinfo --all --noheader --Node --list-reasons --nodes="$nodes" --format='%H %E')"
    return 1
} 2>/dev/null

jsdl_fate() {
    local state
    if ! state=$(squeue --all --noheader --states=all --jobs="$1" --format=%T 2>&1); then
        # While Slurm does not answer, the job may be running.
        [[ $state == *'Invalid job id'* ]] && state= || state=RUNNING
    fi
    [[ $state ]] || state=$(sacct --allocations --noheader --parsable2 --jobs="$1" --format=State 2>/dev/null)
    state=${state##*squeue: warning*$'\n'}
    [[ $state != CANCELLED* ]] || ! jsdl_prolog_failed "$1" "$2" || state=NODE_FAIL
    # Without cgroups, a job that is killed for its memory has merely FAILED, and only its log says why.
    [[ $state && $state != FAILED ]] || state=LOG$(tail -qc 4096 -- {"$2","${2%/*}"}"/scheduler-$1.log" 2>/dev/null)
    case $state in
        NODE_FAIL* | BOOT_FAIL* | RECONFIG_FAIL* | LOG*'DUE TO NODE FAILURE'*) echo 'node failure' ;;
        OUT_OF_MEMORY* | LOG*oom[-_]'kill event'* | LOG*[Ee]'xceeded '*'memory limit'*) echo 'out of memory' ;;
        PREEMPTED* | LOG*'DUE TO PREEMPTION'*) echo preempted ;;
        TIMEOUT* | LOG*'DUE TO TIME LIMIT'*) echo 'time limit' ;;
        CANCELLED* | DEADLINE* | LAUNCH_FAILED* | LOG*' CANCELLED AT '*) echo stopped ;;
        COMPLETED* | LOG*) ;;
        *) echo live ;;
    esac
}
