# Writes the hostfile, with a line for each task, and sets jsdl_task_hosts and jsdl_task_counts from it.
jsdl_prepare_script() {
    local count host
    jsdl_place_tasks
    jsdl_task_hosts=() jsdl_task_counts=() JSDL_PROCESSES=0
    while read -r count host; do
        jsdl_task_hosts+=("$host") jsdl_task_counts+=("$count") JSDL_PROCESSES=$((JSDL_PROCESSES + count))
    done < <(command -p uniq -c "$jsdl_folder/hosts")
    [[ -z $jsdl_leads_mpi ]] || jsdl_prepare_mpi
}

# A scheduler that tells a job where its tasks are replaces this.
jsdl_place_tasks() {
    ((${#jsdl_hosts[@]})) || jsdl_list_hosts
    jsdl_spread_over_hosts "${jsdl_task_cpus:-0}"
}

jsdl_prepare_mpi() {
    jsdl_write_slotfile
    # The script may never call it.
    jsdl_write_remote_shell || :
}

# An MPI that was built without this scheduler would start all its processes on the first host, or try ssh.
jsdl_lead_mpi() {
    [[ $jsdl_leads_mpi ]] || return 0
    export OMPI_MCA_orte_default_hostfile=$jsdl_folder/slots PRTE_MCA_prte_default_hostfile=$jsdl_folder/slots
    export HYDRA_HOST_FILE=$jsdl_folder/hosts I_MPI_HYDRA_HOST_FILE=$jsdl_folder/hosts
    export "${jsdl_mpi_variables[@]}"
    jsdl_prepare_open_mpi
    # Told to ask for the remote shell, Open MPI 4 prints a warning. Only users of csh need that.
    [[ $(command -p getent passwd "$UID") == *csh ]] || unset OMPI_MCA_plm_rsh_assume_same_shell
    ! jsdl_folder_needs_quotes || return 0
    export {OMPI_MCA_plm_rsh,PRTE_MCA_plm_ssh}_agent="$jsdl_open_mpi_agent"
    export {HYDRA_LAUNCHER,I_MPI_HYDRA_BOOTSTRAP}=rsh {HYDRA_LAUNCHER,I_MPI_HYDRA_BOOTSTRAP}_EXEC="$jsdl_remote_shell"
}
