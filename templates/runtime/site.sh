# jsdl_run_site_code COMMAND...: it runs in this shell, and must not end the job as if that had run, or change its options.
jsdl_run_site_code() {
    exit() {
        ((BASHPID == jsdl_pid)) || builtin exit "$@"
        jsdl_fail "the site's prologue or login profile called exit"
    }
    "$@"
    local jsdl_result=$?
    unset -f exit
    set +aeu +o pipefail +o noclobber
    return "$jsdl_result"
}

jsdl_run_prologue() {
    jsdl_run_site_code jsdl_prologue || jsdl_fail "the site's prologue failed"
}

# jsdl_load_modules MODULE...
jsdl_load_modules() {
    local jsdl_module
    type module &>/dev/null || jsdl_run_site_code jsdl_read_login_profile
    for jsdl_module; do
        jsdl_run_site_code module load "$jsdl_module" || jsdl_fail "cannot load the module $jsdl_module"
    done
}

# The login profile defines `module`. But some reset PATH or the umask, and some do nothing inside a job.
jsdl_read_login_profile() {
    local jsdl_path=$PATH jsdl_umask jsdl_name
    jsdl_umask=$(umask)
    for jsdl_name in "${jsdl_signs_of_a_job[@]}"; do local "$jsdl_name="; done
    # shellcheck disable=SC1091
    source /etc/profile
    umask "$jsdl_umask"
    [[ $PATH == *"$jsdl_path"* ]] || PATH=$jsdl_path:$PATH
}
