# For a job that follows members of workers. Their records are lines of the workers' logs, in the array's folder.

# jsdl_await_workers FOLDER KIND...: waits for the jobs after which files of these kinds are named. The scheduler may
# not have known that this job follows them: a `successor`, or after a lost reply any worker that has a `log`.
jsdl_await_workers() {
    local -A awaited=()
    local count=-1 kind file job jsdl_lag_ends
    while ((count < ${#awaited[@]})); do
        count=${#awaited[@]}
        for kind in "${@:2}"; do
            for file in "$1/workers/$kind".*; do
                [[ ${file##*/} =~ ^(successor|log\.[0-9]+\.[0-9]+\.[0-9]+)\.([0-9].*)$ ]] || continue
                job=${BASH_REMATCH[2]}
                [[ ${awaited[$job]} ]] || { awaited[$job]=yes && jsdl_await_ending "$job" "$1"; }
            done
        done
    done
}

# jsdl_follow_workers FOLDER COUNT [INDEX]: as jsdl_follow, for all the members or for one.
jsdl_follow_workers() {
    local until=$((SECONDS + jsdl_file_lag)) finished=$'\texit_code=0\treason=\t'
    while [[ -d $1 ]] && (($(jsdl_print_records "$1" "$3" | command -p grep -ac "$finished") < $2)); do
        if ((SECONDS >= until)) || jsdl_print_records "$1" "$3" | command -p grep -aq $'\treason=[a-z]'; then
            jsdl_end 76 dependency 'a job that it follows did not finish'
        fi
        command -p sleep 1
    done
    jsdl_count_from_workers "$1" "$3"
}

# jsdl_count_from_workers FOLDER [INDEX]: as jsdl_count_from_end.
jsdl_count_from_workers() {
    local ended
    ended=$(jsdl_print_records "$@" | command -p grep -ao $'\tended=[0-9]*' | command -p sort | command -p tail -n 1)
    [[ $ended ]] || printf -v ended '%(%s)T' -1
    jsdl_advance_ready "${ended#*=}"
}

# jsdl_print_records FOLDER [INDEX]
jsdl_print_records() {
    command -p grep -ahs "^${2:-[0-9]*}"$'\trecord\t' -- "$1"/workers/log.*
}
