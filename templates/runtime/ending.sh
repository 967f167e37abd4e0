set +o posix
# Set only for a job that a store knows. The members of an array have their own folders inside it.
jsdl_home=$jsdl_folder
# The functions that tidy up at the end. They may change jsdl_ending, which holds jsdl_end's arguments.
jsdl_at_end=()

jsdl_begin() {
    jsdl_pid=$BASHPID jsdl_attempt=1
    jsdl_identify "$@"
}

# jsdl_end STATUS REASON MESSAGE [EXIT_CODE]: the only way in which a job that has begun ends.
jsdl_end() {
    local jsdl_step
    builtin set +eu +o noclobber
    trap '' ALRM
    jsdl_ending=("$@")
    for jsdl_step in "${jsdl_at_end[@]}"; do "$jsdl_step"; done
    [[ -z ${jsdl_ending[2]} ]] || printf 'jsdl: %s\n' "${jsdl_ending[2]}" >&2
    # The record comes last, so whoever sees it sees all that the job wrote.
    jsdl_record_ending "${jsdl_ending[@]}"
    builtin exit "${jsdl_ending[0]}"
}

jsdl_fail() {
    jsdl_end 78 setup "$1"
}

# jsdl_write FILE LINE...: replaces a file of the job's folder in one step.
jsdl_write() {
    printf '%s\n' format=1 "${@:2}" >"$jsdl_folder/.$1.$jsdl_pid" &&
        command -p mv -f -- "$jsdl_folder/.$1.$jsdl_pid" "$jsdl_folder/$1" && jsdl_tell
}
