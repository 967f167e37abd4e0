# Gives the script what Slurm would.
jsdl_imitate_scheduler() {
    local counts="${jsdl_task_counts[*]}" hosts="${jsdl_task_hosts[*]}" cpus=${jsdl_task_cpus:-1}
    export SLURM_SUBMIT_DIR=$jsdl_submit_directory SLURM_EXPORT_ENV=ALL
    [[ -z $jsdl_gpus_per_node ]] || export SLURM_GPUS_PER_NODE=$jsdl_gpus_per_node
    if [[ $jsdl_array ]]; then
        export SLURM_ARRAY_TASK_ID=$jsdl_array_index SLURM_ARRAY_JOB_ID=$jsdl_array_number
        export SLURM_ARRAY_TASK_{MIN="${jsdl_array[0]}",MAX="${jsdl_array[1]}",STEP="${jsdl_array[2]}",COUNT="${jsdl_array[3]}"}
    fi
    [[ -z $jsdl_own_scheduler ]] || return 0
    export SLURM_JOB{_ID,ID}="$jsdl_number" SLURM_JOB_NAME=$jsdl_script_name SLURM_SUBMIT_HOST=${PBS_O_HOST:-$HOSTNAME}
    export SLURM_JOB_PARTITION=${PBS_QUEUE:-$jsdl_queue} SLURM_JOB_ACCOUNT=$jsdl_account SLURM_JOB_USER=$USER
    export SLURM_{JOB_NUM_NODES,NNODES}="${#jsdl_task_hosts[@]}" SLURM_{JOB_NODELIST,NODELIST}="${hosts// /,}"
    export SLURM_{NTASKS,NPROCS}="$JSDL_PROCESSES" SLURM_TASKS_PER_NODE=${counts// /,} SLURM_NTASKS_PER_NODE=${jsdl_task_counts[0]}
    export SLURM_CPUS_PER_TASK=$cpus SLURM_CPUS_ON_NODE=$((jsdl_task_counts[0] * cpus)) SLURM_JOB_CPUS_PER_NODE=''
    for counts in "${jsdl_task_counts[@]}"; do SLURM_JOB_CPUS_PER_NODE+=${SLURM_JOB_CPUS_PER_NODE:+,}$((counts * cpus)); done
    export SLURM_{PROCID,LOCALID,NODEID}=0 SLURMD_NODENAME=${jsdl_task_hosts[0]}
    [[ -z $jsdl_gpus_on_node ]] || export SLURM_GPUS_ON_NODE=$jsdl_gpus_on_node
    [[ -z $jsdl_memory_per_node ]] || export SLURM_MEM_PER_NODE=$jsdl_memory_per_node
    [[ -z $jsdl_memory_per_cpu ]] || export SLURM_MEM_PER_CPU=$jsdl_memory_per_cpu
    [[ -z $jsdl_tmpdir ]] || export SLURM_TMPDIR=$jsdl_tmpdir
    ((jsdl_attempt == 1)) || export SLURM_RESTART_COUNT=$((jsdl_attempt - 1))
    # An MPI must not take these variables for a sign of Slurm.
    export {OMPI,PRTE}_MCA_plm=^slurm {HYDRA,I_MPI_HYDRA}_RMK=user
    jsdl_provide_commands
}
