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

# Slurm marks only srun's step as out of memory, not the job, and says so among the application's errors.
jsdl_ran_out_of_memory() {
    local said
    [[ $jsdl_launcher$jsdl_interpreter && -f $jsdl_err ]] && said=$(command -p tail -c 65536 -- "$jsdl_err" | command -p tr -d '\0') &&
        [[ $said == *oom[-_]'kill event'*" in StepId=$SLURM_JOB_ID."* || $said == *"StepId=$SLURM_JOB_ID."*' exceeded memory limit'* ]]
}
