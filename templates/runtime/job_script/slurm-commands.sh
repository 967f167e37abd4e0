# Gives a script for Slurm its `srun PROGRAM` and `scontrol show hostnames` where there is no Slurm.
jsdl_provide_commands() {
    local name
    for name in srun scontrol; do
        {
            echo "#!$BASH"
            declare -p jsdl_folder jsdl_remote_shell jsdl_host_variables JSDL_PROCESSES 2>/dev/null
            declare -f jsdl_srun jsdl_scontrol_hosts jsdl_find_mpiexec jsdl_run_tasks jsdl_enter_task
            [[ $name == srun ]] && echo 'jsdl_srun "$@"' || echo 'jsdl_scontrol_hosts "$@"'
        } | command -p install -D -m 700 /dev/stdin "$jsdl_folder/bin/$name" || exit
        # As a function too, since `#!/bin/bash -l` may reset PATH.
        eval "$name() { $(printf '%q ' "$BASH" "$jsdl_folder/bin/$name")"'"$@"; }'
        export -f "${name?}"
    done
    PATH=$jsdl_folder/bin:$PATH
}

jsdl_scontrol_hosts() {
    local hosts=${3:-$SLURM_JOB_NODELIST}
    [[ $1 == show && $2 == hostname* ]] || { echo "jsdl: there is no Slurm here to answer scontrol $*" >&2 && exit 1; }
    printf '%s\n' "${hosts//,/$'\n'}"
}

jsdl_srun() {
    local name step mpiexec status
    while [[ $1 == -* ]]; do
        case $1 in
            --export=[Aa][Ll][Ll] | --hint=* | --distribution=* | --cpu[-_]bind=* | --mpi=* | -u | --unbuffered) ;;
            -Q | --quiet | -K | -K1 | --kill-on-bad-exit | --kill-on-bad-exit=1) ;;
            *) echo "jsdl: there is no Slurm here to run srun $1" >&2 && exit 1 ;;
        esac
        shift
    done
    # srun looks in the working directory too.
    [[ $1 == */* ]] || type -P -- "$1" >/dev/null || set -- "./$1" "${@:2}"
    ((JSDL_PROCESSES > 1)) || exec -- "$@"
    mpiexec=$(jsdl_find_mpiexec "$1") && step=$(command -p mktemp "$jsdl_folder/step-XXXXXX") || exit
    # Launchers mangle arguments and drop variables, so the tasks read theirs from a file.
    {
        for name in $(compgen -e); do
            [[ $name =~ ^(_|SHLVL|SHELLOPTS|BASHOPTS|HOSTNAME|(OMPI|PRTE|PMIX?|HYDRA)_.*)$ ]] ||
                [[ $jsdl_host_variables && $name =~ $jsdl_host_variables ]] || declare -p "$name"
        done
        declare -p jsdl_folder && declare -f jsdl_enter_task
        printf 'jsdl_enter_task "$@" && cd %q && exec --' "$PWD" && printf ' %q' "$@"
    } >"$step" || exit
    if [[ $mpiexec ]]; then "$mpiexec" -n "$JSDL_PROCESSES" "$BASH" "$step"; else jsdl_run_tasks "$step"; fi
    status=$?
    command -p rm -f -- "$step" "$step".*
    exit "$status"
}

# jsdl_find_mpiexec PROGRAM: prints the one for the MPI that it was built with, or else any, or nothing.
jsdl_find_mpiexec() {
    local sign path
    case $(ldd "$(type -P -- "$1")" 2>/dev/null) in
        *libmpi.so.40* | *libopen-pal*) sign='Open MPI|OpenRTE' ;;
        *libmpich* | *libmpi.so.12*) sign='HYDRA|Intel' ;;
        *) type -P mpiexec || : && return ;;
    esac
    while IFS= read -r path; do
        [[ ! $("$path" --version </dev/null 2>&1) =~ $sign ]] || { echo "$path" && return; }
    done < <(type -aP mpiexec mpiexec.openmpi mpiexec.mpich)
    echo "jsdl: cannot find the mpiexec of the MPI that $1 was built with" >&2
    return 1
}

# jsdl_run_tasks STEP: with no MPI. A remote shell may send output to the scheduler's log, so it goes through files.
jsdl_run_tasks() {
    local host rank=0 pids=() status worst=0 quote="'\"'\"'" step
    step="'${1//\'/$quote}'"
    while read -r host; do
        "$jsdl_remote_shell" "$host" "$BASH $step $rank >$step.$rank.out 2>$step.$rank.err" </dev/null &
        pids[rank++]=$!
    done <"$jsdl_folder/hosts"
    for rank in "${!pids[@]}"; do
        wait "${pids[rank]}"
        status=$?
        worst=$((status > worst ? status : worst))
        command -p cat -- "$1.$rank.out" && command -p cat -- "$1.$rank.err" >&2
    done
    return "$worst"
}

# jsdl_enter_task [RANK]: in each task.
jsdl_enter_task() {
    local hosts at
    export SLURM_PROCID=${1:-${PMIX_RANK:-${PMI_RANK:-$PALS_RANKID}}} SLURM_NODEID=0 SLURM_LOCALID=0
    mapfile -t -n $((SLURM_PROCID + 1)) hosts <"$jsdl_folder/hosts"
    for ((at = 1; at < ${#hosts[@]}; at++)); do
        if [[ ${hosts[at]} == "${hosts[at - 1]}" ]]; then ((++SLURM_LOCALID)); else ((SLURM_LOCALID = 0, ++SLURM_NODEID)); fi
    done
    export SLURMD_NODENAME=${hosts[SLURM_PROCID]}
}
