# For a job that outlives the loss of nodes. `jsdl resize` puts the new number of processes in the size file.
jsdl_sent_functions+=(jsdl_still_counts jsdl_present_processes)

# jsdl_present_processes FOLDER: sets jsdl_present.
jsdl_present_processes() {
    local line
    jsdl_present=$JSDL_PROCESSES
    while read -r line; do
        [[ $line != processes=* ]] || jsdl_present=${line#*=}
    done <"$1/size"
}

# In each process. How it ends does not count once the job has shrunk away from it.
jsdl_still_counts() {
    jsdl_present_processes "$JSDL_TASK_FOLDER"
    ((JSDL_RANK < jsdl_present)) || return
    ((jsdl_status != 0)) || { command -p mkdir -p "$JSDL_TASK_FOLDER/done" && : >"$JSDL_TASK_FOLDER/done/$JSDL_RANK"; } ||
        jsdl_status=$?
}

# Succeeds if the job has shrunk, and all the processes that it kept have succeeded.
jsdl_remaining_are_done() {
    local rank=0
    while [[ -e $jsdl_folder/done/$rank ]]; do rank=$((rank + 1)); done
    jsdl_present_processes "$jsdl_folder"
    ((jsdl_present < JSDL_PROCESSES && rank >= jsdl_present))
}

# The launcher reports processes that left with their nodes as killed. What counts is that all the others succeeded.
jsdl_collect_remaining() {
    kill "$jsdl_watcher" 2>/dev/null
    if jsdl_remaining_are_done; then
        jsdl_status=0
    elif ((jsdl_present < JSDL_PROCESSES && jsdl_status == 0)); then
        jsdl_status=1
    fi
}
