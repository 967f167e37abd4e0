# The steps of control jobs. Most take another job's id at the scheduler, and its folder.
PATH+=:/usr/bin:/bin

# jsdl_find_id KEY: sets jsdl_its_id to the scheduler's id of a job of this flow.
jsdl_find_id() {
    jsdl_read "$jsdl_ids" || jsdl_fail 'cannot read the ids of the flow'
    jsdl_its_id=${jsdl_fields[$1]}
}

# jsdl_await_ending ID FOLDER: waits for a job to end, and sets jsdl_verdict. Only a record makes it ask often.
jsdl_await_ending() {
    local second
    while jsdl_verdict=$(jsdl_fate "$1" "$2") && [[ $jsdl_verdict == live ]]; do
        for ((second = 0; second < 1 + SECONDS / 10 && second < 60; second++)); do
            sleep 1
            ! jsdl_read "$2/record" || ((second < SECONDS / 600)) || break
        done
    done
    # A job that the scheduler stopped may never write a record.
    jsdl_lag_ends=${jsdl_verdict:+0}
}

# jsdl_watch ID FOLDER TEST...: waits until the test holds, or fails once the job has ended without that.
jsdl_watch() {
    local due=0
    until "${@:3}"; do
        if ((SECONDS >= due)); then
            [[ $(jsdl_fate "$1" "$2") == live ]] || return
            due=$((SECONDS + (SECONDS < 600 ? 1 + SECONDS / 10 : 60)))
        fi
        sleep 1
    done
}

# jsdl_is_called FOLDER: whether a handler has started that job.
jsdl_is_called() {
    { : <"$1" && : <"$1/inbox"; } 2>/dev/null
    [[ -e $1/inbox/start ]]
}

# jsdl_succeeded FOLDER: whether its job passed. The scheduler's adverse verdict outranks exit 0.
jsdl_succeeded() {
    if jsdl_read "$1/handled"; then
        [[ ${jsdl_fields[outcome]} == completed ]]
        return
    fi
    jsdl_passed "$1" || return
    [[ ${jsdl_fields[outcome]} != completed ]] || return 0
    jsdl_read "$1/claim"
    jsdl_await_ending "${jsdl_fields[job]}" "$1"
    [[ -z $jsdl_verdict ]]
}

# jsdl_was_replaced FOLDER JOB
jsdl_was_replaced() {
    jsdl_read "$1/handled" || jsdl_read "$1/record"
    [[ ${jsdl_fields[replaced_by]} == "$2" ]]
}
