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

jsdl_is_ending() {
    [[ ! $(jsdl_squeue %T) =~ ^(RUNNING)?$ ]]
}

jsdl_has_timed_out() {
    [[ ($jsdl_stopped == signal || $jsdl_status -gt 128) && $(trap '' TERM && jsdl_squeue %r) == TimeLimit ]]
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

jsdl_queue_again() {
    scontrol requeue "$jsdl_job"
}
