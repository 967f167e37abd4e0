jsdl_environment=() jsdl_wrapper=() jsdl_limits=() jsdl_hosts=() jsdl_cpus=() jsdl_stdin='' jsdl_stdout='' jsdl_stderr=''

# Replaced where documents are not trusted, and where the job has limits.
jsdl_refuse_link() { :; }
jsdl_apply_limits() { :; }

# jsdl_take_nodes [COUNT]
jsdl_take_nodes() {
    jsdl_prepare_node
    jsdl_count_nodes
    [[ -z $jsdl_needs_hosts ]] || ((${#jsdl_hosts[@]})) || jsdl_list_hosts
    ((JSDL_NODES == ${1:-JSDL_NODES})) || jsdl_fail "the job was given $JSDL_NODES nodes, and needs $1"
}

# jsdl_set_size processes=COUNT threads=COUNT[,COUNT...]: threads have a count for each level of nesting.
jsdl_set_size() {
    jsdl_levels=${2#*=}
    export JSDL_NODES JSDL_PROCESSES=${1#*=} JSDL_THREADS=$((${jsdl_levels//,/*}))
    unset JSDL_HOSTS
    # Linux limits the length of a variable.
    if ((JSDL_NODES > 1 && JSDL_NODES <= 1000)); then
        JSDL_HOSTS=$([[ ${jsdl_hosts[0]-} ]] || jsdl_list_hosts; echo "${jsdl_hosts[*]:0:JSDL_NODES}")
        export JSDL_HOSTS
    fi
    jsdl_describe_allocation
    jsdl_record_size "nodes=$JSDL_NODES" "processes=$JSDL_PROCESSES" "threads=$JSDL_THREADS" "${jsdl_allocation[@]}"
}

# jsdl_cd DIRECTORY: enters the one from which the job was submitted.
jsdl_cd() {
    [[ -z $jsdl_makes_directory ]] || (umask 077 && command -p mkdir -p -- "$1")
    cd "$1" || jsdl_fail "cannot enter $1, where the job was submitted"
}

jsdl_cd_working_directory() {
    jsdl_refuse_link "$1"
    cd "$1" || jsdl_fail "cannot enter the working directory $1 from $PWD"
}

# jsdl_with NAME COMMAND...: runs it with the value that the application will have for that variable.
jsdl_with() {
    local jsdl_pair
    for jsdl_pair in "${jsdl_environment[@]}"; do
        [[ $jsdl_pair != "$1"=* ]] || local -x "$jsdl_pair"
    done
    "${@:2}"
}

# jsdl_find_program PROGRAM: sets jsdl_program. A bare name is looked for in the working directory, then on PATH.
jsdl_find_program() {
    jsdl_program=$1
    [[ $1 == /* || $1 == ./* ]] || jsdl_program=./$1
    if ((${#jsdl_wrapper[@]})); then
        # The wrapper may know programs that this node does not.
        [[ $1 == */* || -f $jsdl_program ]] || jsdl_program=$1
        jsdl_with PATH type -P -- "${jsdl_wrapper[0]}" >/dev/null || jsdl_fail "cannot find the wrapper ${jsdl_wrapper[0]}"
    elif [[ ! (-f $jsdl_program && -x $jsdl_program) ]]; then
        [[ $1 != */* ]] || jsdl_fail "there is no executable $jsdl_program in $PWD"
        jsdl_program=$(jsdl_with PATH type -P -- "$1") || jsdl_fail "there is no executable $1 on PATH or in $PWD"
    fi
}

# Sets jsdl_out and jsdl_err to the files that take the application's output, if any.
jsdl_open_streams() {
    if [[ $jsdl_stdin ]]; then
        jsdl_refuse_link "$jsdl_stdin"
        [[ -r $jsdl_stdin && ! -d $jsdl_stdin ]] || jsdl_fail "cannot read the input $jsdl_stdin in $PWD"
    fi
    : "${jsdl_stream_start:=$jsdl_folder/}"
    jsdl_out=${jsdl_stdout:-${jsdl_home:+${jsdl_stream_start}stdout}} jsdl_err=${jsdl_stderr:-${jsdl_home:+${jsdl_stream_start}stderr}}
    jsdl_open stdout "$jsdl_stdout"
    jsdl_open stderr "$jsdl_stderr"
}

# jsdl_open NAME [FILE]: empties the file, unless an earlier attempt wrote it, and links the job's folder to it.
jsdl_open() {
    local own=$jsdl_stream_start$1
    if [[ -z $2 ]]; then
        [[ -z $jsdl_home ]] || : >>"$own" || jsdl_fail "cannot write in $jsdl_folder"
        return
    fi
    jsdl_refuse_link "$2"
    [[ ! $2 -ef $jsdl_program ]] || jsdl_fail "$2 is the executable too, and would be emptied"
    [[ ! ($2 -ef $jsdl_stdin && -f $2) ]] || jsdl_fail "$2 is the input too, and would be emptied"
    [[ -d ${2%/*}/ ]] || command -p mkdir -p -- "${2%/*}/"
    if [[ $jsdl_appends || ($jsdl_home && $2 -ef $own) || (-z $jsdl_home && $jsdl_attempt -gt 1) ]]; then
        : >>"$2"
    else
        : >"$2"
    fi || jsdl_fail "cannot write the $1 $2 in $PWD"
    [[ -z $jsdl_home ]] || jsdl_link_stream "$2" "$own"
}

jsdl_link_stream() {
    [[ $1 == /dev/* && $1 != /dev/shm/* ]] || command -p ln -sfT -- "$(command -p realpath -- "$1")" "$2"
}
