# The script is given its id and its index in an array. One that no store knows is given only the index.
jsdl_identify() {
    [[ $jsdl_home ]] || set -- '' "$@"
    jsdl_job=$1
    [[ -z $jsdl_is_array ]] || jsdl_index=${2:?give the index of a member, from 0}
}

jsdl_list_hosts() {
    jsdl_hosts=(localhost) jsdl_cpus=("$jsdl_total_cpus")
}

jsdl_print_remote_shell() {
    command -p cat <<'END'
#!/bin/sh
shift
# Open MPI asks this to learn the syntax.
[ "$*" != 'echo $SHELL' ] || exec echo /bin/sh
exec /bin/sh -c "$*"
END
}

jsdl_granted_time() {
    echo "$jsdl_asked_time"
}

jsdl_submission_time() {
    printf '%(%s)T' -1
}

jsdl_fate() {
    local stat=
    # Before the ending is read, since a supervisor writes that and then goes.
    read -r stat 2>/dev/null <"/proc/${1%.*}/stat"
    if [[ -e $2/ending.json ]]; then
        [[ $(<"$2/ending.json") == *'"stopped_by": null'* ]] || echo stopped
    elif [[ ${stat##*) } == [!ZX]*" ${1#*.} "* ]]; then
        echo live
    fi
}
