# jsdl_fill_hosts COUNT: writes the hostfile, with a line for each process. Each host but the last takes so many.
jsdl_fill_hosts() {
    local rank
    for ((rank = 0; rank < JSDL_PROCESSES; rank++)); do
        echo "${jsdl_hosts[rank / $1]}"
    done >"$jsdl_folder/hosts" || jsdl_fail "cannot write in $jsdl_folder"
}

# jsdl_spread_over_hosts CPUS: writes the hostfile. The hosts take turns, while they have so many CPUs for a process.
jsdl_spread_over_hosts() {
    local counts=() left round node rank
    for ((left = JSDL_PROCESSES, round = 1; left > 0; round++)); do
        ((round <= JSDL_PROCESSES)) || jsdl_fail 'the job was given too few CPUs for its processes'
        for node in "${!jsdl_hosts[@]}"; do
            if ((left > 0 && round * $1 <= jsdl_cpus[node])); then
                counts[node]=$round left=$((left - 1))
            fi
        done
    done
    for node in "${!counts[@]}"; do
        for ((rank = 0; rank < counts[node]; rank++)); do
            echo "${jsdl_hosts[node]}"
        done
    done >"$jsdl_folder/hosts" || jsdl_fail "cannot write in $jsdl_folder"
}

jsdl_write_slotfile() {
    local count host
    command -p uniq -c "$jsdl_folder/hosts" | while read -r count host; do
        echo "$host slots=$count"
    done >"$jsdl_folder/slots" || jsdl_fail "cannot write in $jsdl_folder"
}

# Open MPI's settings that do harm where they are not needed. Other launchers ignore them.
jsdl_prepare_open_mpi() {
    # The scheduler knows a host only by the name that it gave, domain and all.
    # Where that has none, version 6 would take its own host for two, and wait for ever.
    [[ ${jsdl_hosts[*]} != *.* ]] || export {OMPI_MCA_orte,PRTE_MCA_prte}_keep_fqdn_hostnames=1
    # Where a site has turned this on, the daemons leave their job steps, and Slurm kills them as the steps end.
    export {OMPI_MCA_plm_rsh,PRTE_MCA_plm_ssh}_no_tree_spawn=0
    # The remote shell is sh, even where the user's login shell is tcsh. Version 5 then prints a warning.
    [[ $(command -p getent passwd "$UID" 2>/dev/null) == */bash ]] ||
        export {OMPI_MCA_plm_rsh,PRTE_MCA_plm_ssh}_assume_same_shell=0
}
