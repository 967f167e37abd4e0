# Tells the processes where to meet, as torch.distributed expects. Rank 0 runs on this node.
jsdl_prepare_rendezvous() {
    local taken port
    taken=$(command -p cat /proc/net/tcp /proc/net/tcp6 2>/dev/null)
    # Below the ports that Linux gives to outgoing connections, and at random, since jobs share nodes.
    while MASTER_PORT=$((20000 + RANDOM % 12000)) && printf -v port ':%04X ' "$MASTER_PORT"; do
        [[ $taken == *"$port"* ]] || break
    done
    # HOSTNAME may have come from the login node.
    MASTER_ADDR=$(command -p uname -n)
    export MASTER_ADDR MASTER_PORT JSDL_TASK_RENDEZVOUS=yes
    jsdl_sent_functions+=(jsdl_export_ranks)
}

# In each process. A scheduler's own starter has set jsdl_local_rank.
jsdl_export_ranks() {
    local jsdl_before jsdl_host
    if [[ $jsdl_own_starter ]]; then
        mapfile -t -n $((JSDL_RANK + 1)) jsdl_before <"$JSDL_TASK_FOLDER/hosts"
        jsdl_local_rank=-1
        for jsdl_host in "${jsdl_before[@]}"; do
            [[ $jsdl_host != "${jsdl_before[JSDL_RANK]}" ]] || jsdl_local_rank=$((jsdl_local_rank + 1))
        done
    fi
    export RANK=$JSDL_RANK LOCAL_RANK=$jsdl_local_rank WORLD_SIZE=$JSDL_PROCESSES
}
