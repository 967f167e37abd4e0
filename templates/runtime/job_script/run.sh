# jsdl_run_script ARGUMENT...: runs the user's own job script once, as its interpreter would.
jsdl_run_script() {
    jsdl_print_script >"$jsdl_folder/script" || jsdl_fail "cannot write in $jsdl_folder"
    jsdl_number_job
    jsdl_prepare_script
    jsdl_make_tmpdir
    jsdl_set_command "${jsdl_interpreter[@]}" "$jsdl_folder/script" "$@"
    jsdl_run_attempts jsdl_exec_script
}

# Replaced where the script is not on its own scheduler, or that starts no processes.
jsdl_prepare_script() { :; }
jsdl_lead_mpi() { :; }
jsdl_make_tmpdir() { jsdl_tmpdir=''; }

jsdl_exec_script() {
    [[ -z $jsdl_tmpdir ]] || export TMPDIR=$jsdl_tmpdir
    jsdl_lead_mpi
    jsdl_imitate_scheduler
    jsdl_export_environment
    jsdl_apply_limits || exit
    [[ $jsdl_logs_in ]] || exec -- "${jsdl_command[@]}"
    # Its scheduler would start it from a login shell. Some profiles reset PATH, or leave the directory.
    # shellcheck disable=SC2016
    exec "$BASH" --login -c '[[ $PATH == *"$1"* ]] || PATH=$1:$PATH; cd -- "$2" && exec -- "${@:3}"' \
        bash "$PATH" "$PWD" "${jsdl_command[@]}"
}

# Only the script's own shell is warned. What it has started would die of the signal.
jsdl_warn_application() {
    kill -s "$1" "$jsdl_application" 2>/dev/null
}

jsdl_signal_application() {
    jsdl_signal_script "$1"
}

jsdl_signal_script() {
    kill -s "$1" -- "-$jsdl_application" 2>/dev/null
}
