# PBS lets no user requeue a job. So a worker submits its script anew, as a single job that waits for nothing.
jsdl_queue_again() {
    local said tries successor held follower awaited own=${jsdl_job/\[*\]/[]}
    # At a limit on queued jobs, the workers that give up first make room for the others.
    for ((tries = 2 + RANDOM % 8; tries > 0; tries--)); do
        said=$(cd "$jsdl_home" && command -p grep -avE '^#PBS (-J |-h$|-W depend=)' job.sh |
            jsdl_pbs qsub -f -W "umask=$(umask)" 2>&1)
        [[ $said =~ 'would exceed'|'Maximum number of jobs' ]] || break
        command -p sleep 2
    done
    if ! successor=$(command -p grep -xE -m 1 '[0-9]+\.[[:alnum:]._-]+' <<<"$said"); then
        echo "jsdl: PBS took no successor of this worker: $said" >&2
        return 1
    fi
    # By this a client finds it once it has ended, and so does a follower that PBS starts too early.
    : >"$jsdl_shared/successor.$successor"
    # A job's own list of its followers can be out of date, so all that are held are asked.
    mapfile -t held < <(jsdl_pbs qselect -u "$(command -p id -un)" -s H)
    ((${#held[@]} == 0)) || while read -r follower awaited; do
        [[ $awaited != "$own" ]] || jsdl_hand_over "$follower" "$successor"
    done <<<"$(jsdl_print_awaited "${held[@]}")"
    return 0
}

# jsdl_hand_over FOLLOWER SUCCESSOR: makes a job wait for the successor in this one's place.
jsdl_hand_over() {
    local lock=${jsdl_home%/*/*}/.follower-$1 until=$((SECONDS + 15)) ids
    # PBS only replaces the whole list, so workers take turns. The lock of one that has died is passed over.
    until command -p mkdir -- "$lock" 2>/dev/null || ((SECONDS >= until)); do command -p sleep 0.1; done
    ids=$(jsdl_print_awaited "$1" | command -p cut -d ' ' -f 2)
    # With no list, PBS did not answer or the job has gone. An array stays in it, for its other workers.
    [[ -z $ids ]] || jsdl_pbs qalter -W "depend=afterany:$(command -p grep -vxF "$jsdl_job" <<<"$ids" |
        command -p tr '\n' :)$2" "$1"
    command -p rmdir -- "$lock" 2>/dev/null
}

# jsdl_print_awaited ID...: a line for each job whose end one of these waits for, with the two ids.
jsdl_print_awaited() {
    local line job id ids
    jsdl_pbs qstat -f -w "$@" | command -p grep -aE '^(Job Id:|    depend =) ' | while read -r line; do
        [[ $line != 'Job Id: '* ]] || job=${line#Job Id: }
        [[ $line =~ [\ ,]afterany:([^,]+) ]] || continue
        IFS=: read -ra ids <<<"${BASH_REMATCH[1]}"
        for id in "${ids[@]}"; do echo "$job ${id%%@*}"; done
    done
}
