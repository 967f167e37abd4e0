# Writes the program with which launchers reach other hosts. It is jsdl_remote_shell on this node, and
# jsdl_open_mpi_agent is a command for it on every node. Fails if no folder can hold a program.
jsdl_write_remote_shell() {
    jsdl_remote_shell=$jsdl_folder/remote-shell jsdl_open_mpi_agent=$jsdl_folder/remote-shell
    if ! jsdl_print_remote_shell >"$jsdl_remote_shell" || ! command -p chmod +x "$jsdl_remote_shell"; then
        jsdl_fail "cannot write in $jsdl_folder"
    fi
    [[ ! -x $jsdl_remote_shell ]] || return 0
    # The job's folder is mounted noexec. Open MPI looks for its agent on every node, so a copy would not serve it.
    jsdl_open_mpi_agent="/bin/sh $jsdl_remote_shell"
    jsdl_copy_remote_shell
}

jsdl_copy_remote_shell() {
    local folder copy
    for folder in /tmp /dev/shm "${TMPDIR:-/var/tmp}"; do
        copy=$(command -p mktemp -- "$folder/jsdl-XXXXXXXX") || continue
        if jsdl_print_remote_shell >"$copy" && command -p chmod 700 "$copy" && [[ -x $copy ]]; then
            jsdl_remote_shell=$copy
            jsdl_at_end+=(jsdl_remove_remote_shell)
            return 0
        fi
        command -p rm -f -- "$copy"
    done
    return 1
}

jsdl_remove_remote_shell() {
    command -p rm -f -- "$jsdl_remote_shell"
}

# Launchers pass the remote shell's path through a shell unquoted.
jsdl_folder_needs_quotes() {
    [[ ${jsdl_folder//[_.\/@%+=-]/} == *[[:space:][:punct:]]* ]]
}
