# Gives the script what Grid Engine would.
jsdl_imitate_scheduler() {
    local at queue=${SLURM_JOB_PARTITION:-${PBS_QUEUE:-${jsdl_queue:-all.q}}}
    for at in "${!jsdl_task_hosts[@]}"; do
        echo "${jsdl_task_hosts[at]} $((jsdl_task_counts[at] * jsdl_task_threads)) $queue@${jsdl_task_hosts[at]} UNDEFINED"
    done >"$jsdl_folder/pe_hostfile" || exit
    export JOB_ID=$jsdl_array_number {JOB_NAME,REQUEST}="$jsdl_script_name" QUEUE=$queue ENVIRONMENT=BATCH HOSTNAME
    export NSLOTS=$((JSDL_PROCESSES * jsdl_task_threads)) {NHOSTS,NQUEUES}="${#jsdl_task_hosts[@]}" PE_HOSTFILE=$jsdl_folder/pe_hostfile
    export SGE_O_WORKDIR=$jsdl_submit_directory SGE_O_HOME=$HOME SGE_O_LOGNAME=$USER SGE_O_PATH=$PATH SGE_CWD_PATH=$PWD
    export SGE_O_HOST=${SLURM_SUBMIT_HOST:-${PBS_O_HOST:-$HOSTNAME}} RESTARTED=$((jsdl_attempt > 1)) {TMPDIR,TMP}="${TMPDIR:-/tmp}"
    export SGE_STDOUT_PATH=$jsdl_out SGE_STDERR_PATH=$jsdl_err SGE_TASK_{ID,FIRST,LAST,STEPSIZE}=undefined
    [[ -z $jsdl_array ]] ||
        export SGE_TASK_{ID="$jsdl_array_index",FIRST="${jsdl_array[0]}",LAST="${jsdl_array[1]}",STEPSIZE="${jsdl_array[2]}"}
}
