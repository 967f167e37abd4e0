jsdl_identify() {
    jsdl_job=$1
    [[ -z $jsdl_is_array ]] || jsdl_index=${2:?give the index of a member, from 0}
}

jsdl_list_hosts() {
    jsdl_hosts=("${jsdl_granted_hosts[@]}") jsdl_cpus=("${jsdl_granted_cpus[@]}")
}

jsdl_print_remote_shell() {
    command -p cat <<'END'
#!/bin/sh
export HOSTNAME="$1"
shift
# Open MPI asks this to learn the syntax.
[ "$*" != 'echo $SHELL' ] || exec echo /bin/sh
exec /bin/sh -c "$*"
END
}

jsdl_fate() {
    local process=$FAKE_CLUSTER/processes/$1
    if [[ -e $process/ending.json ]]; then
        [[ $(<"$process/ending.json") == *'"stopped_by": null'* ]] || echo stopped
    elif [[ ! -e $FAKE_CLUSTER/ended/$1 ]]; then
        echo live
    fi
}
