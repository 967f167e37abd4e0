jsdl_daemon=pbs_mom jsdl_signs_of_a_job=(PBS_NODEFILE)
jsdl_host_variables='^(PBS_(NODENUM|TASKNUM|MOMPORT|JOBCOOKIE)|NCPUS|.*_VISIBLE_DEVICES|ZE_AFFINITY_MASK)$'

jsdl_identify() {
    # PBS has no array of one.
    jsdl_job=$PBS_JOBID jsdl_index=${PBS_ARRAY_INDEX:-0}
    if [[ -z $jsdl_home ]]; then
        # PBS starts a job in the home directory, with the PATH of a login shell.
        cd "$PBS_O_WORKDIR" || exit 78
        PATH=${PBS_O_PATH:-$PATH}
    elif [[ $jsdl_rerunnable ]]; then
        # PBS does not tell a job that it has run before.
        while [[ -e $jsdl_home/attempt-$jsdl_job-$jsdl_attempt ]]; do jsdl_attempt=$((jsdl_attempt + 1)); done
        : >"$jsdl_home/attempt-$jsdl_job-$jsdl_attempt"
    fi
}

# A login shell ran first. The job keeps the variables that pbs_mom and its hooks gave that shell, and not those that
# its profile added. It gets the ones that it was submitted with, unless they are for the node to set.
jsdl_prepare_node() {
    local jsdl_file=$jsdl_home/environment jsdl_variable jsdl_name
    local jsdl_of_node='^(PBS_.*|NCPUS|TMPDIR|ENVIRONMENT|KRB5CCNAME|.*_VISIBLE_DEVICES|ZE_AFFINITY_MASK)$'
    local -A jsdl_given=([OMP_NUM_THREADS]=yes [PWD]=yes)
    [[ $jsdl_home ]] || return 0
    [[ -r $jsdl_file ]] || jsdl_fail "cannot read $jsdl_file"
    while IFS= read -rd '' jsdl_variable; do
        [[ $jsdl_variable != [A-Za-z_]*=* ]] || jsdl_given[${jsdl_variable%%=*}]=yes
    done 2>/dev/null <"/proc/$PPID/environ"
    # It marks this job, and must not pass to one that the application submits.
    unset -v JSDL_TOKEN
    for jsdl_name in $(compgen -e); do
        [[ ${jsdl_given[$jsdl_name]} || $jsdl_name =~ $jsdl_of_node ]] || unset -v "$jsdl_name"
    done
    for jsdl_name in $(compgen -A function); do
        [[ $jsdl_name == jsdl_* || $jsdl_name == main ]] || unset -f "$jsdl_name"
    done
    while IFS= read -rd '' jsdl_variable; do
        jsdl_name=${jsdl_variable%%=*}
        [[ $jsdl_name =~ $jsdl_of_node && -v $jsdl_name ]] || export "${jsdl_variable?}"
    done <"$jsdl_file"
    : "${PATH:=/usr/bin:/bin}"
    # It may hold secrets.
    [[ $jsdl_rerunnable$jsdl_is_array ]] || command -p rm -f -- "$jsdl_file"
}

jsdl_count_nodes() {
    jsdl_list_hosts
    JSDL_NODES=${#jsdl_hosts[@]}
    # An Open MPI that was built with no support for PBS would not look for the job's slots by itself.
    [[ $jsdl_slot_for_each_cpu ]] || return 0
    export {OMPI_MCA_orte,PRTE_MCA_prte}_default_hostfile="$PBS_NODEFILE"
    [[ ${jsdl_hosts[*]} != *.* ]] || export {OMPI_MCA_orte,PRTE_MCA_prte}_keep_fqdn_hostnames=1
}

jsdl_list_hosts() {
    local -A listed=()
    local host chunk count
    # The node file has a line for each process.
    while read -r host; do
        [[ -z $host || ${listed[$host]} ]] || { listed[$host]=yes && jsdl_hosts+=("$host"); }
    done <"$PBS_NODEFILE"
    # PBS does not tell a job its CPUs, but it grants just the chunks that were asked for, each written HOSTSxCPUS.
    for chunk in "${jsdl_chunks[@]}"; do
        for ((count = ${chunk%x*}; count > 0; count--)); do jsdl_cpus+=("${chunk#*x}"); done
    done
    while ((${#jsdl_cpus[@]} < ${#jsdl_hosts[@]})); do jsdl_cpus+=("${chunk#*x}"); done
    jsdl_cpus=("${jsdl_cpus[@]:0:${#jsdl_hosts[@]}}")
}

jsdl_give_back_nodes() {
    echo "jsdl: the job was given $1 hosts, and can use only $JSDL_NODES" >&2
}

jsdl_describe_allocation() {
    jsdl_allocation=("queue=${PBS_QUEUE-}")
}

# PBS says so only in the job's log.
jsdl_has_timed_out() {
    [[ -f /proc/$$/fd/2 && $(trap '' TERM && command -p tail -c 4096 "/proc/$$/fd/2") == *'PBS: job killed: walltime'* ]]
}

# PBS takes minutes to end a job whose other host is down, and a launcher fails long before that.
jsdl_find_lost_node() {
    local -A listed=()
    local host state remark
    ((JSDL_NODES > 1)) || return
    while read -r host; do listed[${host%%.*}]=yes; done <"$PBS_NODEFILE"
    while read -r host state remark; do
        if [[ $state =~ down|unknown && ${listed[${host%%.*}]} ]]; then
            jsdl_lost_node="its host $host failed (PBS: ${remark:-$state})"
            return 0
        fi
    done < <(jsdl_pbs pbsnodes -l 2>/dev/null)
    return 1
}

# PBS requeues any member of an array, and may kill it before it ends. A member that leaves no record lost a host.
jsdl_forward() {
    [[ $1 != TERM || -z $jsdl_is_array || -z $jsdl_folder ]] || jsdl_record_ending 143 signal 'the job was told to stop'
}

# jsdl_pbs COMMAND ARGUMENT...: runs one of PBS's commands, which need not be on a host's PATH.
jsdl_pbs() {
    # shellcheck disable=SC1090,SC2153
    "$(source "${PBS_CONF_FILE:-/etc/pbs.conf}" && echo "$PBS_EXEC")/bin/$1" "${@:2}"
}

# Only a single job can be granted less than it asked for. A worker that asked for nothing has the queue's default.
jsdl_granted_time() {
    if [[ ($jsdl_is_array || $jsdl_least_grant == "$jsdl_asked_time") && ($jsdl_asked_time || -z $jsdl_slots) ]]; then
        echo "$jsdl_asked_time"
    elif [[ $(jsdl_pbs qstat -f -w "$jsdl_job") =~ $'\n    Resource_List.walltime = '([0-9]+):([0-9]+):([0-9]+) ]]; then
        echo $((10#${BASH_REMATCH[1]} * 3600 + 10#${BASH_REMATCH[2]} * 60 + 10#${BASH_REMATCH[3]}))
    fi
}

jsdl_submission_time() {
    [[ ! $(jsdl_pbs qstat -f -w "$jsdl_job") =~ $'\n    ctime = '([^$'\n']+) ]] || command -p date +%s --date="${BASH_REMATCH[1]}"
}
