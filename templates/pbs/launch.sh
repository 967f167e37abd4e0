# Chunks that share a host need not be neighbours in the node file.
jsdl_place_tasks() {
    local -A counts=()
    local host
    ((${#jsdl_hosts[@]})) || jsdl_list_hosts
    while read -r host; do counts[$host]+=$host$'\n'; done <"$PBS_NODEFILE"
    for host in "${jsdl_hosts[@]}"; do printf %s "${counts[$host]}"; done >"$jsdl_folder/hosts" ||
        jsdl_fail "cannot write in $jsdl_folder"
}

jsdl_print_remote_shell() {
    command -p cat <<'END'
#!/bin/sh
host=$1
shift
# Open MPI asks this to learn the syntax.
[ "$*" != 'echo $SHELL' ] || exec echo /bin/sh
# By its full path, since launchers also run this on hosts where PBS's commands are not on PATH.
. "${PBS_CONF_FILE:-/etc/pbs.conf}"
exec "$PBS_EXEC/bin/pbs_tmrsh" "$host" /usr/bin/env -u JSDL_TOKEN "PATH=${JSDL_TASK_PATH:-$PATH}" \
    ${LD_LIBRARY_PATH:+"LD_LIBRARY_PATH=$LD_LIBRARY_PATH"} /bin/sh -c "$*"
END
}

# pbs_tmrsh waits for ever for a copy that went with its host, so the script must see when the others are done.
jsdl_watch_processes() {
    # PBS stops what is left on the other hosts once the script has ended.
    trap 'kill -KILL -- "-$jsdl_application"; jsdl_wake' ABRT
    {
        until [[ -s $jsdl_folder/first-failure ]] || jsdl_remaining_are_done; do
            sleep 1 && kill -0 "$jsdl_pid" || exit
        done
        # Time for their last output to arrive.
        sleep 2
        kill -ABRT "$jsdl_pid"
    } </dev/null &>/dev/null &
    jsdl_watcher=$!
}
