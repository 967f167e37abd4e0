# What each process is sent of this script.
jsdl_sent_functions=(jsdl_process jsdl_run_process jsdl_apply_limits jsdl_await_signals jsdl_note_first_failure)
jsdl_sent_variables=(jsdl_limits jsdl_grace jsdl_daemon jsdl_own_starter jsdl_needs_pmi jsdl_threads_by_node jsdl_malleable jsdl_shrinks)
: "${jsdl_daemon=}" "${jsdl_threads_by_node=}" "${jsdl_malleable=}" "${jsdl_shrinks=}"

# jsdl_launch STARTER... -- PROGRAM ARGUMENT...: as jsdl_run, with a launcher that starts the processes.
jsdl_launch() {
    jsdl_starter=() jsdl_own_starter='' jsdl_needs_pmi='' jsdl_relayed=''
    while [[ $1 != -- ]]; do
        if [[ $1 == '\--' ]]; then jsdl_starter+=(--); else jsdl_starter+=("$1"); fi
        shift
    done
    jsdl_set_command "${@:2}"
    jsdl_prepare_launcher
    [[ -z $jsdl_needs_pmi ]] || ((JSDL_PROCESSES == 1)) || jsdl_refuse_cleared_environment
    [[ -z $jsdl_rerunnable ]] || jsdl_forget_processes
    [[ -z $jsdl_shrinks ]] || jsdl_watch_processes
    jsdl_run_attempts jsdl_start_processes
}

# An MPI finds its launcher by variables. With none, each process runs as a world of one, and exits 0.
jsdl_refuse_cleared_environment() {
    local file text options='( +-[^ ]+( +[^ -][^ ]*)?)*' IFS=' '
    local clears="env( +-[uC] +[^ ]+| +-[^ ]+)* +(-|-i|--ignore-environment)|exec +-c|--(cleanenv|clearenv|containall)"
    clears+="|(apptainer|singularity) +(exec|run)$options +-[a-zA-Z]*[eC][a-zA-Z]*"
    for file in '' "$(jsdl_with PATH type -P -- "${jsdl_command[0]}")" "${jsdl_command[@]:1}"; do
        if [[ $file ]]; then
            { [[ -f $file ]] && read -rn 2 text <"$file" && [[ $text == '#!' ]]; } || continue
            text=$(command -p head -c 16384 -- "$file" | jsdl_drop_remarks)
        else
            text=$(jsdl_print_code "${jsdl_command[@]}")
        fi 2>/dev/null
        [[ $text != *PMI* && $text =~ (^|[^[:alnum:]_.-])($clears)([[:space:]]|$) ]] || continue
        jsdl_fail "'${BASH_REMATCH[2]}'${file:+ in $file} would cut MPI off from its launcher, and give worlds of one: remove it, or pass the PMI variables on there"
    done
}

# jsdl_print_code WORD...: a word with a space in it is mere text, unless an option such as a shell's -c came before.
jsdl_print_code() {
    local word is_code=
    for word; do
        if [[ $word != *[[:space:]]* ]]; then
            printf '%s ' "$word"
        elif [[ $is_code ]]; then
            jsdl_drop_remarks <<<"$word"
        fi
        [[ ! $word =~ ^-([a-z]*c[a-z]*|S)$ ]] || is_code=yes
    done
}

# Prints shell code without its comments and its plain messages, and with continued lines joined.
jsdl_drop_remarks() {
    local line message='^(echo|printf) [^;&|`(]*$' comment="^(([^\"'#]|[^[:blank:]\"']#|'[^']*'|\"[^\"]*\")*)[[:blank:]]#"
    while IFS=$' \t' read -r line || [[ $line ]]; do
        [[ ! $line =~ $comment ]] || line=${BASH_REMATCH[1]}
        [[ $line != \#* && ! $line =~ $message ]] || continue
        if [[ $line == *\\ ]]; then printf %s "${line%?}"; else printf '%s\n' "$line"; fi
    done
}

# jsdl_use_scheduler PMI: the launcher is the scheduler's own starter.
jsdl_use_scheduler() {
    jsdl_relayed=yes
    [[ $1 == none ]] || jsdl_needs_pmi=yes
    jsdl_prepare_starter "$1"
    jsdl_sent_functions+=(jsdl_number_process)
}

jsdl_start_processes() {
    if [[ -z $jsdl_relayed ]]; then
        jsdl_exec_starter
        return
    fi
    trap : TERM INT HUP USR1 USR2
    jsdl_exec_starter | jsdl_relay
    local jsdl_statuses=("${PIPESTATUS[@]}")
    ((jsdl_statuses[1] == 0)) || : >"$jsdl_folder/output-lost"
    return $((jsdl_statuses[0] ? jsdl_statuses[0] : jsdl_statuses[1] ? 74 : 0))
}

jsdl_exec_starter() {
    [[ -z $jsdl_own_starter ]] || export JSDL_TASK_PATH=$PATH
    jsdl_export_environment
    unset JSDL_RANK
    export JSDL_TASK_FOLDER=$jsdl_folder
    [[ -z $jsdl_threads_by_node ]] || jsdl_sent_variables+=(jsdl_hosts jsdl_cpus)
    [[ -z $jsdl_own_starter ]] || { jsdl_exec_own_starter; return; }
    # The words have a + in front, since launchers read words such as : as their own.
    exec "${jsdl_starter[@]}" "$BASH" -c "$(jsdl_describe_process); jsdl_process \"\$@\"" jsdl "${jsdl_command[@]/#/+}"
}

jsdl_describe_process() {
    declare -p "${jsdl_sent_variables[@]}"
    declare -f "${jsdl_sent_functions[@]}"
}

# Launchers write the processes' output for them, and keep quiet when they cannot. cat does not.
jsdl_relay() {
    local limit
    trap '' TERM INT HUP USR1 USR2
    for limit in "${jsdl_limits[@]}"; do
        [[ $limit != f=* ]] || ulimit -f "${limit#*=}"
    done
    command -p cat && return
    command -p cat >/dev/null
    return 1
}

# Replaced where processes write to files of their own.
jsdl_gather_output() { :; }

# A launcher's own status may hide what its processes did.
jsdl_collect_status() {
    jsdl_gather_output
    [[ -z $jsdl_shrinks ]] || jsdl_collect_remaining
    jsdl_output_lost=
    [[ ! -e $jsdl_folder/output-lost ]] || jsdl_output_lost=yes
    if [[ -s $jsdl_folder/first-failure ]]; then
        jsdl_status=$(<"$jsdl_folder/first-failure")
    elif [[ $jsdl_status == 0 && -z $jsdl_cause && -e $jsdl_folder/told-to-stop ]]; then
        jsdl_stopped=${jsdl_stopped:-signal}
    fi
    jsdl_forget_processes
}

# The file `process` holds the environment, and so perhaps secrets.
jsdl_forget_processes() {
    command -p rm -rf -- "$jsdl_folder"/{process,first-failure,told-to-stop,output-lost,done}
}

jsdl_remove_launch_files() {
    [[ -z $jsdl_folder ]] || command -p rm -f -- "$jsdl_folder"/{hosts,slots,remote-shell,signal}
}
jsdl_at_end+=(jsdl_remove_launch_files)

# jsdl_signal_application NAME
jsdl_signal_application() {
    if [[ $jsdl_own_starter ]]; then jsdl_signal_hosts "$1"; else jsdl_signal_starter "$1"; fi
} 2>/dev/null

jsdl_has_survivors() {
    if [[ $jsdl_own_starter ]]; then jsdl_signal_hosts 0; else kill -0 -- "-$jsdl_application"; fi
} 2>/dev/null

# jsdl_mentions TEXT 'PART|...'
jsdl_mentions() {
    local rest=$2\|
    while [[ $rest ]]; do
        [[ $1 != *"${rest%%|*}"* ]] || return 0
        rest=${rest#*|}
    done
    return 1
}
