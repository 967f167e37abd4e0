# Gives the script what PBS would, and Torque's names for it.
jsdl_imitate_scheduler() {
    export PBS_O_WORKDIR=$jsdl_submit_directory
    export PBS_NP=$JSDL_PROCESSES PBS_NUM_NODES=${#jsdl_task_hosts[@]} PBS_NUM_PPN=${jsdl_task_counts[0]}
    [[ -z $jsdl_array ]] || export PBS_{ARRAY_INDEX,ARRAYID}="$jsdl_array_index"
    [[ -z $jsdl_starts_at_home ]] || cd || exit
    [[ -z $jsdl_tmpdir ]] || export PBS_JOBFS=$jsdl_tmpdir
    [[ -z $jsdl_own_scheduler ]] || return 0
    export PBS_JOBID=$jsdl_array_number${jsdl_array:+[$jsdl_array_index]} PBS_JOBNAME=$jsdl_script_name
    [[ -z $jsdl_array ]] || export PBS_ARRAY_ID="${jsdl_array_number}[]"
    export PBS_{O_QUEUE,QUEUE}="${SLURM_JOB_PARTITION:-$jsdl_queue}" PBS_O_HOST=${SLURM_SUBMIT_HOST:-$HOSTNAME}
    export PBS_O_HOME=$HOME PBS_O_LOGNAME=$USER PBS_O_PATH=$PATH PBS_O_SHELL=$SHELL PBS_JOBDIR=$HOME PBS_ACCOUNT=$jsdl_account
    export PBS_ENVIRONMENT=PBS_BATCH ENVIRONMENT=BATCH PBS_NODEFILE=$jsdl_folder/hosts PBS_NODENUM=0 PBS_TASKNUM=1
    export {NCPUS,OMP_NUM_THREADS}="$jsdl_task_threads" TMPDIR=${TMPDIR:-/tmp}
}
