# For launchers that are not the scheduler's, such as mpiexec. They reach other hosts through the job's remote shell.
jsdl_use_own_starter() {
    local at shell written=$jsdl_folder/remote-shell
    jsdl_own_starter=yes
    jsdl_sent_functions+=(jsdl_enter_process jsdl_outlast_children jsdl_signal_ranks)
    jsdl_sent_variables+=(jsdl_stdin)
    jsdl_write_remote_shell ||
        jsdl_fail "neither $jsdl_folder nor a temporary folder can hold a program: set job_folders in the site profile"
    for at in "${!jsdl_starter[@]}"; do
        shell=$jsdl_remote_shell
        [[ $at == 0 || ${jsdl_starter[at - 1]} != plm_*_agent ]] || shell=$jsdl_open_mpi_agent
        [[ $shell == "$written" ]] || jsdl_starter[at]=${jsdl_starter[at]//"$written"/$shell}
    done
}

# jsdl_use_command PMI 'SIGN|...' NAME...: takes the first of these programs whose --version has one of the signs.
jsdl_use_command() {
    local jsdl_name jsdl_names="${*:3}"
    jsdl_use_own_starter
    jsdl_relayed=yes
    [[ $1 == none ]] || jsdl_needs_pmi=yes
    # MPICH's mpiexec would wait for ever.
    if [[ ${jsdl_starter[*]} == *"$jsdl_folder/remote-shell"* ]] && jsdl_folder_needs_quotes; then
        jsdl_fail "$jsdl_launcher needs a job folder with no spaces or special characters in its path, unlike $jsdl_folder: set job_folders in the site profile"
    fi
    [[ ${jsdl_starter[*]} != *"$jsdl_folder/slots"* ]] || jsdl_write_slotfile
    jsdl_prepare_open_mpi
    while IFS= read -r jsdl_name; do
        if (($# == 3)) || [[ -z $2 ]] || jsdl_mentions "$("$jsdl_name" --version </dev/null 2>&1)" "$2"; then
            jsdl_starter[0]=$jsdl_name
            return
        fi
    done < <(jsdl_with PATH type -aP -- "${@:3}")
    jsdl_fail "cannot find ${jsdl_names// / or } of $jsdl_launcher: load its Module, or put it on PATH"
}

# Launchers mangle arguments and drop variables, so the processes read theirs from a file.
jsdl_exec_own_starter() {
    (
        umask 077
        exec >"$jsdl_folder/process" || exit
        for jsdl_name in $(compgen -e); do
            [[ $jsdl_name =~ ^(_|SHLVL|SHELLOPTS|BASHOPTS|HOSTNAME|CUDA_VISIBLE_DEVICES|PMIX?_.*)$ ]] ||
                [[ $jsdl_host_variables && $jsdl_name =~ $jsdl_host_variables ]] || declare -p "$jsdl_name"
        done
        ((${#jsdl_environment[@]} == 0)) || declare -p "${jsdl_environment[@]%%=*}"
        jsdl_describe_process
        printf 'cd %q && jsdl_process' "$PWD"
        printf ' +%q' "${jsdl_command[@]}"
        # shellcheck disable=SC2016 # Its argument, if any, is the exit status that stands for success.
        printf '\n%s\n' 'status=$?; exit $((status == 0 ? ${1:-0} : status == ${1:-0} ? 1 : status))'
    ) || exit
    # A launcher's template may have made it a function.
    ${jsdl_relayed:+exec} "${jsdl_starter[@]}" "$BASH" "$jsdl_folder/process" </dev/null
}

# In each process: sets JSDL_RANK and jsdl_node, and opens the input.
jsdl_enter_process() {
    local jsdl_host jsdl_at
    JSDL_RANK=${JSDL_RANK:-${PMIX_RANK:-${PMI_RANK:-${PALS_RANKID:-${MP_CHILD-}}}}}
    if [[ $jsdl_threads_by_node && $JSDL_RANK ]]; then
        mapfile -t -s "$JSDL_RANK" -n 1 jsdl_host <"$JSDL_TASK_FOLDER/hosts"
        for jsdl_at in "${!jsdl_hosts[@]}"; do
            [[ ${jsdl_hosts[jsdl_at]} != "${jsdl_host[0]}" ]] || jsdl_node=$jsdl_at
        done
    fi
    # Launchers differ in who gets their input. Some lose it, and some leave the others waiting for theirs.
    exec </dev/null
    [[ -z $jsdl_stdin ]] || ((JSDL_RANK > 0)) || exec <"$jsdl_stdin"
}

# In each process. Once it ends, the launcher kills what the program started, in the middle of its grace period.
jsdl_outlast_children() {
    local jsdl_folder=$JSDL_TASK_FOLDER until=$((SECONDS + jsdl_grace))
    [[ -s $jsdl_folder/told-to-stop ]] || return 0
    while ((SECONDS <= until)) && jsdl_signal_ranks 0 "$JSDL_RANK"; do
        command -p sleep 1
    done
    # And if it then fails, the launcher kills the other processes in the middle of theirs.
    if [[ $jsdl_status != 0 && -z $jsdl_shrinks ]]; then
        jsdl_note_first_failure "$jsdl_status"
        jsdl_status=0
    fi
}

# jsdl_signal_ranks NAME RANK...: on one host. Succeeds if there was a process to get the signal.
jsdl_signal_ranks() {
    local environ pid variable matches status=1
    for environ in /proc/[0-9]*/environ; do
        matches=0 pid=${environ//[!0-9]/}
        while IFS= read -rd '' variable; do
            case $variable in
                "JSDL_TASK_FOLDER=$jsdl_folder") matches=$((matches + 1)) ;;
                JSDL_RANK=*) [[ " ${*:2} " != *" ${variable#*=} "* ]] || matches=$((matches + 1)) ;;
            esac
        done <"$environ"
        ((matches == 2 && pid != $$)) && kill -s "$1" "$pid" && status=0
    done 2>/dev/null
    return "$status"
}

# jsdl_signal_hosts NAME: launchers drop signals, die of them, or cut the grace short, so each host finds its own ranks.
jsdl_signal_hosts() {
    local host rank=0 pid pids=() status=1 file=$jsdl_folder/signal quote="'\"'\"'"
    local -A ranks=()
    [[ -e $file ]] || { declare -p jsdl_folder && declare -f jsdl_signal_ranks && echo 'jsdl_signal_ranks "$@"'; } >"$file"
    [[ $1 != TERM ]] || echo 'by the script' >"$jsdl_folder/told-to-stop"
    while read -r host; do
        ranks[$host]+=" $((rank++))"
    done <"$jsdl_folder/hosts"
    for host in "${!ranks[@]}"; do
        # It would wait for ever for a host that is lost.
        command -p timeout -s KILL 30 "$jsdl_remote_shell" "$host" \
            "$BASH '${file//\'/$quote}' $1${ranks[$host]}" </dev/null &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do
        wait "$pid" && status=0
    done
    if [[ $1 == KILL || ($1 == TERM && $status != 0) ]]; then
        kill -s "$1" -- "-$jsdl_application"
    fi
    return "$status"
}
