# A worker runs members of a sweep, jsdl_slots at a time. Each slot takes one member after another.
jsdl_shared=$jsdl_home/workers jsdl_log=/dev/null jsdl_began=$SECONDS

jsdl_work() {
    local slot slots=() status=0
    if ! jsdl_make_lanes; then
        echo "jsdl: cannot write in $jsdl_home" >&2
        exit 73
    fi
    jsdl_prepare_node
    jsdl_granted=$(jsdl_granted_time)
    trap 'jsdl_stopped=signal; jsdl_signal_slots TERM' TERM INT HUP
    trap : USR1 USR2
    set -m
    for ((slot = 0; slot < jsdl_slots; slot++)); do
        jsdl_log=$jsdl_shared/log.$jsdl_index.$jsdl_attempt.$slot.$jsdl_job
        [[ -z $jsdl_stopped ]] || break
        jsdl_run_slot &
        slots+=($!)
    done
    set +m
    jsdl_tick
    jsdl_ticks=$(((SECONDS - jsdl_began) * 100))
    while [[ $(jobs -pr) ]]; do
        # Again and again, since one can be missed. Not HUP, which a job may be started with no means to trap.
        ! jsdl_has_cancels || jsdl_signal_slots URG
        ! jsdl_must_make_way || jsdl_signal_slots ALRM
        if ((SECONDS < 10)); then command -p sleep 0.2; else command -p sleep 1; fi
    done
    for slot in "${slots[@]}"; do wait "$slot" || status=$?; done
    # A signal may have cut a wait short.
    wait
    [[ -z $jsdl_stopped ]] || exit 143
    jsdl_find_lane || exit 0
    # The status of a slot for which no member fitted in the time that was left.
    ((status == 124)) || exit "$status"
    jsdl_queue_again && exit 0
    # A scheduler may forget the exit status before anyone asks.
    : >"$jsdl_shared/out-of-time"
    exit 124
}

# Whether members that have no time limit are to be stopped, since a worker that is killed queues no successor.
jsdl_must_make_way() {
    [[ $jsdl_granted && -z $jsdl_member_time ]] || return
    jsdl_tick
    ((jsdl_elapsed + jsdl_grace / 2 >= jsdl_granted)) && jsdl_find_lane || return
    # An administrator may have given it more.
    jsdl_granted=$(jsdl_granted_time)
    [[ $jsdl_granted ]] && ((jsdl_elapsed + jsdl_grace / 2 >= jsdl_granted))
}

jsdl_signal_slots() {
    # shellcheck disable=SC2046 # a list of numbers
    kill -s "$1" $(jobs -pr) 2>/dev/null
}

# A client cancels members by adding a file with their indices.
jsdl_has_cancels() {
    jsdl_cancels=("$jsdl_shared"/cancelled/*)
    ((${#jsdl_cancels[@]} > 1))
}
