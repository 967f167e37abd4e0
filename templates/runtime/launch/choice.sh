# jsdl_choose_launcher PROGRAM ARGUMENT...: sets jsdl_launcher to the one of jsdl_launchers that the program was built for.
jsdl_choose_launcher() {
    local jsdl_files jsdl_name
    jsdl_set_command "$@"
    jsdl_launcher=$(jsdl_libraries_of_program | jsdl_built_for)
    if [[ -z $jsdl_launcher ]]; then
        mapfile -t jsdl_files < <(jsdl_mentioned_programs 2>/dev/null)
        jsdl_launcher=$(jsdl_with LD_LIBRARY_PATH command -p ldd -- "${jsdl_files[@]}" 2>/dev/null | jsdl_built_for)
    fi
    jsdl_refuse_rival "$jsdl_launcher"
    for jsdl_name in "${jsdl_launchers[@]}"; do
        [[ $jsdl_name != "$jsdl_launcher" ]] || return 0
    done
    # With no sign, or signs of several, the MPI that is first on PATH is the best guess.
    # An mpiexec of no MPI, such as a scheduler's own, is passed over.
    while IFS= read -r jsdl_name; do
        jsdl_launcher=$(jsdl_first_match "$("$jsdl_name" --version </dev/null 2>&1)" "${jsdl_signatures[@]}") && return
    done < <(jsdl_with PATH type -aP mpiexec)
    jsdl_fail "cannot tell which MPI $jsdl_program is for: give $jsdl_launcher_names as the SPMDVariation"
}

# jsdl_refuse_rival NAME: stops a program that was built for an MPI that the job's launchers cannot start.
jsdl_refuse_rival() {
    local rival
    for rival in "${jsdl_rivals[@]}"; do
        [[ $rival != "$1" ]] || jsdl_fail "$jsdl_program was built for $1, not $jsdl_launcher_names: correct the SPMDVariation"
    done
}

jsdl_libraries_of_program() {
    if [[ -f $jsdl_program ]]; then
        jsdl_with LD_LIBRARY_PATH command -p ldd -- "$jsdl_program"
    else
        # A program that only the wrapper can see, as in a container.
        # shellcheck disable=SC2016
        jsdl_with PATH "${jsdl_wrapper[@]}" /bin/sh -c 'ldd "$(command -v "$0")"' "$jsdl_program"
    fi </dev/null 2>/dev/null
}

# Reads what ldd prints, and names the parallel environments that those libraries are of.
jsdl_built_for() {
    local library arrow
    while read -r library arrow _; do
        [[ $arrow != '=>' ]] || jsdl_first_match "$library" "${jsdl_libraries[@]}"
    done | command -p sort -u
}

# jsdl_first_match TEXT [NAME 'PART|...']...: prints the first name of which the text has a part.
jsdl_first_match() {
    local text=$1
    while (($# > 2)); do
        jsdl_mentions "$text" "$3" && printf '%s\n' "$2" && return
        shift 2
    done
    return 1
}

# The programs that the command, its Environment, or a script among them mentions.
jsdl_mentioned_programs() {
    local word words=("${jsdl_command[@]}" "${jsdl_environment[@]#*=}")
    {
        printf '%s\0' "${words[@]}"
        for word in "${words[@]}"; do
            printf '%s\n' "$word"
            [[ ! -f $word ]] || command -p head -c 16384 -- "$word"
        done | LC_ALL=C command -p tr -cs '[:alnum:]_./+\200-\377-' '\0'
    } | LC_ALL=C command -p sort -zu | while IFS= read -rd '' word; do
        # The last form is for words such as "$here/solver".
        jsdl_with PATH type -P -- "$word" "./${word#*/}" "${jsdl_program%/*}/${word#*/}"
    done
}
