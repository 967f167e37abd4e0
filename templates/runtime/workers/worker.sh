# A worker runs members of a sweep, jsdl_slots at a time. Each slot takes one member after another.
#
# The members are dealt into lanes. A lane is an empty file named LANE.NEXT, and whoever renames it has taken the
# member NEXT. A rename succeeds once at most, whatever a file system has cached, so no member runs twice.
jsdl_work() {
    local slot slots=() status=0
    jsdl_shared=$jsdl_home/workers jsdl_log=/dev/null jsdl_began=$SECONDS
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
    while [[ $(jobs -pr) ]]; do
        # Again and again, since one can be missed. Not HUP, which a job may be started with no means to trap.
        ! jsdl_has_cancels || jsdl_signal_slots URG
        if ((SECONDS < 10)); then command -p sleep 0.2; else command -p sleep 1; fi
    done
    for slot in "${slots[@]}"; do wait "$slot" || status=$?; done
    # A signal may have cut a wait short.
    wait
    [[ -z $jsdl_stopped ]] || exit 143
    jsdl_find_lane || exit 0
    # The status of a slot for which no member fitted in the time that was left.
    ((status != 124)) || jsdl_queue_again
    exit "$status"
}

jsdl_signal_slots() {
    # shellcheck disable=SC2046 # a list of numbers
    kill -s "$1" $(jobs -pr) 2>/dev/null
}

# The first worker to come makes them, all in one step. Their folder is never empty, so it is never replaced.
jsdl_make_lanes() {
    local draft=$jsdl_shared/.lanes.$jsdl_attempt.$jsdl_job lane
    jsdl_has_lanes && return
    command -p mkdir -m 700 -- "$draft" || return
    for ((lane = 0; lane < jsdl_lanes; lane++)); do : >"$draft/$lane.$lane" || return; done
    command -p mv -T -- "$draft" "$jsdl_shared/lanes" 2>/dev/null || command -p rm -rf -- "$draft"
    jsdl_has_lanes
}

# By listing. A name that was asked for may be remembered as missing.
jsdl_has_lanes() {
    local found=("$jsdl_shared"/lane[s])
    [[ ${found[0]} == */lanes ]]
}

# Sets jsdl_lane to one that has members left: to one that nobody has begun if there is one, and else to any.
jsdl_find_lane() {
    local name open=() fresh=()
    for name in "$jsdl_shared"/lanes/*; do
        [[ $name =~ /([0-9]+)\.([0-9]+)$ && ${BASH_REMATCH[2]} -lt $jsdl_members ]] || continue
        open+=("${name##*/}")
        ((BASH_REMATCH[1] != BASH_REMATCH[2])) || fresh+=("${name##*/}")
    done
    ((${#fresh[@]} == 0)) || open=("${fresh[@]}")
    ((${#open[@]})) && jsdl_lane=${open[RANDOM % ${#open[@]}]}
}

# A client cancels members by adding a file with their indices.
jsdl_has_cancels() {
    jsdl_cancels=("$jsdl_shared"/cancelled/*)
    ((${#jsdl_cancels[@]} > 1))
}
