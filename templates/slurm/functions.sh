jsdl_daemon=slurmstepd jsdl_host_variables='^(SLURM|PMIX?_)' jsdl_signs_of_a_job=(SLURM_NODELIST)

jsdl_identify() {
    jsdl_job=$SLURM_JOB_ID jsdl_attempt=$((${SLURM_RESTART_COUNT:-0} + 1))
    # One member's SLURM_JOB_ID is also the id of the whole array.
    [[ -z $jsdl_is_array ]] || jsdl_index=$SLURM_ARRAY_TASK_ID jsdl_job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
    jsdl_own_number=$SLURM_JOB_ID
    [[ $jsdl_remote_tag ]] || return 0
    # The client reaches no file here. So the job makes its own folder, and tells its record in its comment.
    (umask 077 && mkdir -p -- "$jsdl_home" && { [[ -f $jsdl_home/job.sh ]] || cp -- "$0" "$jsdl_home/job.sh"; })
    exec >>"$jsdl_home/scheduler-$jsdl_job.log" 2>&1 || exit 73
    jsdl_scontrol=$(command -v scontrol)
}

jsdl_tell() {
    local name comment=jsdl-$jsdl_remote_tag
    [[ $jsdl_remote_tag ]] || return 0
    for name in claim size; do
        [[ ! -f $jsdl_folder/$name ]] ||
            comment+=" $name:$({ command -p head -c 720 -- "$jsdl_folder/$name" && echo; } | command -p base64 -w 0)"
    done
    "$jsdl_scontrol" update "JobId=$jsdl_job" "Comment=$comment" || :
}

# jsdl_squeue FORMAT: about this job.
jsdl_squeue() {
    SLURM_TIME_FORMAT=%s squeue --local --jobs="$jsdl_job" --noheader --format="$1"
}

# Drops the variables that were only for a wrapper of sbatch, unless the node has given one another value.
jsdl_prepare_node() {
    local jsdl_copy jsdl_name
    for jsdl_copy in "${!JSDL_CALLER_@}"; do
        jsdl_name=${jsdl_copy#JSDL_CALLER_}
        [[ ${!jsdl_name-} != "${!jsdl_copy}" ]] || unset "$jsdl_name"
        unset "$jsdl_copy"
    done
}

jsdl_count_nodes() {
    JSDL_NODES=$SLURM_JOB_NUM_NODES
}

jsdl_list_hosts() {
    local group count
    mapfile -t jsdl_hosts < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
    for group in ${SLURM_JOB_CPUS_PER_NODE//,/ }; do
        [[ $group =~ ^([0-9]+)(\(x([0-9]+)\))?$ ]]
        for ((count = ${BASH_REMATCH[3]:-1}; count > 0; count--)); do
            jsdl_cpus+=("${BASH_REMATCH[1]}")
        done
    done
    jsdl_count_cores
}

# Where it gives whole nodes, Slurm may count each thread of a core. Nodes that it hides keep its count.
jsdl_count_cores() {
    local host count smt first_smt miscounted='' node
    local -A most=()
    while read -r host count smt; do
        [[ $count$smt =~ ^[0-9]+$ && $smt -gt 0 ]] || continue
        most[$host]=$((count * ${SLURM_THREADS_PER_CORE:-1} / smt))
        # 22.05 miscounts whole nodes that differ in threads a core, and srun then waits for ever.
        [[ $smt == "${first_smt:=$smt}" || -z $jsdl_exclusive ]] || miscounted=yes
    done < <(sinfo --all --noheader --Node --nodes="$SLURM_JOB_NODELIST" --format='%N %c %Z' 2>/dev/null)
    [[ -z $miscounted ]] || export SLURM_OVERCOMMIT=1
    for node in "${!jsdl_hosts[@]}"; do
        count=${most[${jsdl_hosts[node]}]:-${jsdl_cpus[node]}}
        [[ -z $miscounted && $count -ge ${jsdl_cpus[node]} ]] || jsdl_cpus[node]=$count
    done
}

# For the bill, since a Slurm with no accounting soon forgets.
jsdl_describe_allocation() {
    local groups=${SLURM_JOB_CPUS_PER_NODE//(x/*(} cpus
    cpus=$((${groups//,/+}))
    jsdl_allocation=("queue=${SLURM_JOB_PARTITION-}" "account=${SLURM_JOB_ACCOUNT-}" "cpus=$cpus")
    jsdl_allocation+=("memory=$(((${SLURM_MEM_PER_NODE:-0} * JSDL_NODES + ${SLURM_MEM_PER_CPU:-0} * cpus) << 20))")
}

jsdl_give_back_nodes() {
    # shellcheck disable=SC1090
    (cd "$jsdl_folder" && scontrol update JobId="$jsdl_job" NumNodes="$JSDL_NODES" >/dev/null) &&
        source "$jsdl_folder/slurm_job_${jsdl_job}_resize.sh" ||
        echo 'jsdl: Slurm did not take back the nodes that the job cannot use' >&2
}

jsdl_print_remote_shell() {
    command -p cat <<'END'
#!/bin/sh
# Since 23.11 Slurm makes MPICH put this first, in the belief that it calls srun.
[ "$1" != --external-launcher ] || shift
host=$1
shift
# Open MPI asks this to learn the syntax.
[ "$*" != 'echo $SHELL' ] || exec echo /bin/sh
# srun would read the job's own counts as options.
unset SLURM_NTASKS SLURM_NPROCS SLURM_NTASKS_PER_NODE SLURM_CPUS_PER_TASK SLURM_TRES_PER_TASK
exec "$(PATH=${JSDL_TASK_PATH:-$PATH} command -v srun)" --quiet --mpi=none --export=ALL --overlap --whole \
    --cpu-bind=none --nodes=1 --ntasks=1 --nodelist="$host" /bin/sh -c "$*"
END
}

jsdl_prepare_starter() {
    jsdl_starter[0]=$(type -P srun) || jsdl_fail 'cannot find srun'
    [[ $1 == none || $("${jsdl_starter[0]}" --mpi=list 2>&1) == *"$1"* ]] ||
        jsdl_fail "this Slurm has no $1 plugin, which $jsdl_launcher needs: give the launcher a command and no pmi in the site profile"
    # srun would read the job's own counts as options, and its export mode too.
    unset SLURM_NTASKS SLURM_NPROCS SLURM_NTASKS_PER_NODE SLURM_CPUS_PER_TASK SLURM_TRES_PER_TASK
    export SLURM_EXPORT_ENV=ALL
    ! jsdl_children_are_untold || export JSDL_TASK_PASSES_SIGNALS=yes
}

jsdl_number_process() {
    JSDL_RANK=$SLURM_PROCID jsdl_node=$SLURM_NODEID jsdl_local_rank=$SLURM_LOCALID
}

# Sent TERM, srun kills the processes at once. Killed itself, it would leave them running.
jsdl_signal_starter() {
    if [[ $1 == KILL ]]; then
        kill -TERM -- "-$jsdl_application"
    else
        "${jsdl_starter[0]%/*}/scancel" --signal="$1" "$jsdl_job"
    fi
}

# jsdl_signal_script NAME: to all that a user's job script has started. Its srun is spared TERM, as above.
jsdl_signal_script() {
    local stat fields
    jsdl_signal_steps "$1"
    [[ $1 == TERM ]] || { kill -s "$1" -- "-$jsdl_application"; return; }
    for stat in /proc/[0-9]*/stat; do
        read -r stat <"$stat" || continue
        read -ra fields <<<"${stat##*) }"
        [[ ${fields[2]} != "$jsdl_application" || $stat == *' (srun) '* ]] || kill -TERM "${stat%% *}"
    done
} 2>/dev/null

# Where Slurm tracks processes by cgroup, it signals only those that it started itself, and not their children.
jsdl_children_are_untold() {
    local settings
    [[ $(</proc/self/cgroup) == */step_batch* ]] 2>/dev/null && settings=$(scontrol show config) &&
        [[ ${settings// /} == *ProctrackType=proctrack/cgroup* && ${settings// /} != *SignalChildrenProcesses=yes* ]]
}

# scancel --batch and --full, and sbatch --signal=B:, reach only the script. When Slurm ends a job, it signals each step too.
jsdl_forward() {
    if [[ $jsdl_launcher && -z $jsdl_own_starter ]]; then
        [[ $1 == TERM && $(jsdl_squeue %T) != RUNNING ]] || jsdl_signal_starter "$1"
    elif [[ $jsdl_interpreter && $1 != TERM ]]; then
        kill -s "$1" "$jsdl_application"
    elif [[ $1 != TERM || $(jsdl_squeue %T) == RUNNING ]] || jsdl_children_are_untold; then
        kill -s "$1" -- "-$jsdl_application"
    fi
}

# srun is told to outlive processes that go with their nodes, so it is for the script to act on a real failure.
jsdl_watch_processes() {
    {
        until [[ -s $jsdl_folder/first-failure ]]; do
            sleep 1 && kill -0 "$jsdl_pid" || exit
        done
        jsdl_signal_steps TERM
        sleep "$jsdl_grace"
        jsdl_signal_steps KILL
    } </dev/null &>/dev/null &
    jsdl_watcher=$!
}

# Sent to the job as a whole, KILL would cancel it.
jsdl_signal_steps() {
    local step
    for step in $(squeue --steps --jobs="$jsdl_job" --noheader --format=%i); do
        [[ $step != *.[0-9]* ]] || scancel --signal="$1" "$step"
    done
}

jsdl_is_ending() {
    [[ ! $(jsdl_squeue %T) =~ ^(RUNNING)?$ ]]
}

jsdl_has_timed_out() {
    [[ ($jsdl_stopped == signal || $jsdl_status -gt 128) && $(trap '' TERM && jsdl_squeue %r) == TimeLimit ]]
}

# Slurm marks only srun's step as out of memory, not the job, and says so among the application's errors.
jsdl_ran_out_of_memory() {
    local said
    [[ $jsdl_launcher$jsdl_interpreter && -f $jsdl_err ]] && said=$(command -p tail -c 65536 -- "$jsdl_err" | command -p tr -d '\0') &&
        [[ $said == *oom[-_]'kill event'*" in StepId=$SLURM_JOB_ID."* || $said == *"StepId=$SLURM_JOB_ID."*' exceeded memory limit'* ]]
}

# Where Slurm keeps the job in a control group, the kernel knows its peak on this node.
jsdl_measure_memory() {
    local kind group
    [[ $JSDL_NODES != 1 ]] || while IFS=: read -r _ kind group; do
        case $kind:$group in
            :*/step_batch*) read -r jsdl_peak_memory <"/sys/fs/cgroup${group%/step_batch*}/memory.peak" ;;
            memory:*/step_batch*) read -r jsdl_peak_memory <"/sys/fs/cgroup/memory${group%/step_batch*}/memory.max_usage_in_bytes" ;;
        esac
    done 2>/dev/null </proc/self/cgroup
}

jsdl_granted_time() {
    [[ ! $(jsdl_squeue %e-%S) =~ ^([0-9]+)-([0-9]+)$ ]] || echo $((BASH_REMATCH[1] - BASH_REMATCH[2]))
}

jsdl_submission_time() {
    jsdl_squeue %V
}

jsdl_dequeue() {
    # With a filter, Slurm 22.05 takes one member of a waiting array for all of it.
    if [[ $1 == *_* ]]; then scancel "$1"; else scancel --state=PENDING "$1"; fi
}

jsdl_queue_again() {
    scontrol requeue "$jsdl_job"
}

jsdl_fate() {
    local state
    if ! state=$(squeue --all --noheader --states=all --jobs="$1" --format=%T 2>&1); then
        # While Slurm does not answer, the job may be running.
        [[ $state == *'Invalid job id'* ]] && state= || state=RUNNING
    fi
    [[ $state ]] || state=$(sacct --allocations --noheader --parsable2 --jobs="$1" --format=State 2>/dev/null)
    state=${state##*squeue: warning*$'\n'}
    # Slurm cancels a job whose prolog fails, and says why only in its log.
    [[ $state != CANCELLED* ]] || ! grep -qsE 'Error running slurm prolog|Prolog failure on node' -- {"$2","${2%/*}"}"/scheduler-$1.log" ||
        state=NODE_FAIL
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
