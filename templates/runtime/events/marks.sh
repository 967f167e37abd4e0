# The application's own times. Each attempt has them anew, while the allocation lasts.
jsdl_start_marks() {
    local granted
    [[ $jsdl_least_grant ]] || return 0
    granted=$(jsdl_granted_time)
    # The seconds that all attempts together may take.
    jsdl_time_left=$((${granted:-jsdl_least_grant} - jsdl_reserve))
}

jsdl_pass_marks() {
    local mark
    for mark in "${jsdl_marks[@]:jsdl_marks_passed}"; do
        ((jsdl_elapsed >= ${mark%% *})) || break
        jsdl_marks_passed=$((jsdl_marks_passed + 1))
        jsdl_raise "${mark#* }" mark
    done
    while ((jsdl_steps_passed < jsdl_step_count && jsdl_elapsed >= jsdl_first_step + jsdl_steps_passed * jsdl_step_length)); do
        jsdl_steps_passed=$((jsdl_steps_passed + 1))
        jsdl_raise 'increment step' mark
    done
    [[ -z $jsdl_outcome ]] && jsdl_is_at_limit || return 0
    jsdl_raise 'time limit' mark
    # A handler may have extended it.
    ! jsdl_is_at_limit || jsdl_stop time-limit "stopped at its time limit, after $jsdl_elapsed s"
}

jsdl_is_at_limit() {
    if [[ $jsdl_time_left ]] && ((jsdl_elapsed >= jsdl_time_left)); then
        jsdl_out_of_time=yes
    elif [[ $jsdl_worst_time ]]; then
        ((jsdl_elapsed >= jsdl_worst_time + jsdl_shift))
    else
        ((jsdl_shift < 0 && SECONDS >= jsdl_asked_time + jsdl_shift))
    fi
}
