# The steps of control jobs. Most take another job's id at the scheduler, and its folder.
PATH+=:/usr/bin:/bin
declare -A jsdl_ids=()

# jsdl_find_id KEY: sets jsdl_its_id to the scheduler's id of a job of this flow. A member's key ends in .INDEX.
jsdl_find_id() {
    local key
    if ((${#jsdl_ids[@]} == 0)); then
        jsdl_read "$jsdl_ids_file" || jsdl_fail 'cannot read the ids of the flow'
        for key in "${!jsdl_fields[@]}"; do jsdl_ids[$key]=${jsdl_fields[$key]}; done
    fi
    jsdl_its_id=${jsdl_ids[$1]}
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
