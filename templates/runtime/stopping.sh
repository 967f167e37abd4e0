jsdl_timer='' jsdl_has_run='' jsdl_is_late='' jsdl_uptime=0 jsdl_ticks=0

# jsdl_limit_time SECONDS: schedulers act a minute or more late, so the script keeps the wall time.
jsdl_limit_time() {
    jsdl_wall_time=$1
    trap jsdl_time_is_up ALRM
    jsdl_set_timer "$1"
}

# jsdl_set_timer SECONDS: there is one timer, and this replaces what it was set to.
jsdl_set_timer() {
    jsdl_clear_timer
    set -m
    jsdl_count_down "$1" </dev/null &>/dev/null &
    jsdl_timer=$!
    set +m
    disown "$jsdl_timer"
}

# jsdl_count_down SECONDS [SIGNAL]
jsdl_count_down() {
    local left
    trap '' USR1 USR2
    # In short steps, so that time spent suspended hardly counts. A step that a signal cuts short is done again.
    for ((left = $1; left > 0; left -= 10)); do
        until command -p sleep $((left < 10 ? left : 10)); do :; done
    done
    [[ -z $2 ]] || { kill -s "$2" "$jsdl_pid"; return; }
    # Again and again, since bash can sleep through a signal that comes just as one of its children ends.
    while kill -ALRM "$jsdl_pid"; do command -p sleep 5; done
}

jsdl_clear_timer() {
    [[ -z $jsdl_timer ]] || kill -KILL -- "-$jsdl_timer" 2>/dev/null
    jsdl_timer=
}
jsdl_at_end+=(jsdl_clear_timer)

jsdl_time_is_up() {
    jsdl_stopped=${jsdl_stopped:-time-limit} jsdl_is_late=yes
    [[ $jsdl_has_run ]] || jsdl_end_if_stopped
    jsdl_wake
}

# Counts hundredths of a second in jsdl_ticks. A suspension adds ten seconds at most.
jsdl_tick() {
    local before=$jsdl_uptime
    read -r jsdl_uptime _ </proc/uptime
    jsdl_uptime=$((10#${jsdl_uptime/./}))
    jsdl_ticks=$((jsdl_ticks + (jsdl_uptime - before < 1000 ? jsdl_uptime - before : 1000)))
    # Two readings can differ by a tick more than has passed.
    jsdl_elapsed=$(((jsdl_ticks - 1) / 100))
}

# The one way to stop the application: TERM now, and KILL after the grace period.
jsdl_stop_application() {
    [[ -z $jsdl_kill_at ]] || return 0
    # If the job was told to stop, the application was told too.
    [[ $jsdl_stopped == signal ]] || jsdl_signal_application TERM
    jsdl_tick
    jsdl_kill_at=$((jsdl_ticks + jsdl_grace * 100 + 1))
}

# Succeeds while the application, or anything that it started, is using its grace period.
jsdl_keep_stopping() {
    [[ -z $jsdl_is_late ]] || jsdl_stop_application
    jsdl_tick
    ((${jsdl_kill_at:-0})) || return
    ((jsdl_ticks < jsdl_kill_at)) && { kill -0 "$jsdl_application" || jsdl_has_survivors; } && return
    jsdl_kill_at=0
    jsdl_signal_application KILL
    return 1
}

# jsdl_signal_application NAME. Launchers replace these two.
jsdl_signal_application() {
    kill -s "$1" -- "-$jsdl_application" 2>/dev/null
}

jsdl_has_survivors() {
    kill -0 -- "-$jsdl_application" 2>/dev/null
}
