# What handlers do. None of it needs the application, so that a control job can do it for a job that has died.

# Starts afresh, from the history in jsdl_folder. jsdl_try counts the attempts, also those within one script.
jsdl_load_history() {
    jsdl_try=0 jsdl_outcome='' jsdl_replacement='' jsdl_why='' jsdl_signals='' jsdl_shift=0
    [[ -z $jsdl_home || ! -s $jsdl_folder/history ]] ||
        jsdl_try=$(command -p tail -n 1 -- "$jsdl_folder/history" | command -p cut -d ' ' -f 2)
}

# jsdl_note KIND TEXT
jsdl_note() {
    printf 'jsdl: %s: %s\n' "$1" "$2" >&2
    [[ -z $jsdl_home ]] || printf '%(%s)T %s %s %s\n' -1 "$jsdl_try" "$1" "$2" >>"$jsdl_folder/history"
}

# jsdl_raise EVENT [KIND]
jsdl_raise() {
    local jsdl_event=$1 jsdl_settled=
    jsdl_note "${2:-event}" "$1"
    jsdl_run_handlers
}

# jsdl_settle OUTCOME [WHY]: the first word on an event stands, and only a restart yields to a later event.
jsdl_settle() {
    [[ -z $jsdl_settled && ${jsdl_outcome:-restart} == restart ]] || return
    jsdl_settled=yes jsdl_outcome=$1 jsdl_why=${2:-$1 on $jsdl_event}
    jsdl_note handler "$jsdl_why"
}

# jsdl_restart MAX_ATTEMPTS [WHY]
jsdl_restart() {
    if ((jsdl_try >= $1)); then
        jsdl_note handler "no restart: $1 attempts are the most"
    elif [[ $jsdl_out_of_time && $jsdl_continues && $jsdl_event == 'time limit' ]]; then
        jsdl_settle continued 'continued on time limit'
    elif [[ $jsdl_out_of_time ]]; then
        jsdl_note handler 'no restart: no time is left'
    else
        jsdl_settle restart "${2:-restarted on $jsdl_event}"
    fi
}

# jsdl_replace JOB FOLDER
jsdl_replace() {
    jsdl_settle replaced "replaced by $1 on $jsdl_event" || return
    jsdl_replacement=$1
    jsdl_order start "$1" "$2"
}

# jsdl_order VERB JOB FOLDER: leaves an order for another job.
jsdl_order() {
    local draft=$3/inbox/.$HOSTNAME.$jsdl_pid
    if command -p mkdir -p -- "$3/inbox" && printf 'by %s on %s\n' "$jsdl_job_name" "$jsdl_event" >"$draft" &&
        command -p mv -f -- "$draft" "$3/inbox/$1"; then
        jsdl_note handler "$1 $2"
    else
        jsdl_note handler "cannot $1 $2"
    fi
}

# jsdl_queue_signal NAME
jsdl_queue_signal() {
    jsdl_signals+=" $1"
    jsdl_note handler "signal $1"
}

# jsdl_change_time extend|reduce SECONDS
jsdl_change_time() {
    if [[ $1 == extend ]]; then jsdl_shift=$((jsdl_shift + $2)); else jsdl_shift=$((jsdl_shift - $2)); fi
    jsdl_note handler "$1 time $2"
}
