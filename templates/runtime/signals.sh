# jsdl_stopped is `signal` once the job was told to stop, or `time-limit`.
jsdl_stopped='' jsdl_received='' jsdl_waiter='' jsdl_application=''

# The scheduler signals the application itself. The script stays, to record how it ended.
jsdl_trap_signals() {
    trap 'jsdl_stopped=${jsdl_stopped:-signal}; jsdl_wake TERM' TERM
    trap 'jsdl_stopped=${jsdl_stopped:-signal}; jsdl_wake' INT HUP
    trap 'jsdl_wake USR1' USR1
    trap 'jsdl_wake USR2' USR2
}
jsdl_trap_signals

# jsdl_wake [SIGNAL]: ends a wait, and notes a signal that may have to be passed on.
jsdl_wake() {
    jsdl_woken=yes jsdl_received+=" $*"
    [[ -z $jsdl_waiter ]] || kill -KILL "$jsdl_waiter" 2>/dev/null || :
}

# Waits until the application ends or a signal comes. Bash's `wait` would lose the exit code if both came at once.
jsdl_idle() {
    {
        jsdl_waiter=$!
        # Bash can overlook that a child has ended, and `tail` would wait for that zombie for ever.
        kill -CHLD "$BASHPID"
        [[ $jsdl_woken ]] || read -r _
    } < <(PATH=/usr/bin:/bin:$PATH exec tail --pid="$jsdl_application" -s 0.1 -f /dev/null)
    [[ -z $jsdl_woken ]] || jsdl_wake
    jsdl_waiter=
}

# A daemon may signal a job's processes one by one, children first. So a program can obey a signal and exit 0
# before the shell that waits for it is told. This waits until the daemon is no longer busy.
jsdl_await_signals() {
    local pid=$PPID stat thread until=$((SECONDS + 5))
    [[ $jsdl_daemon ]] || return 0
    while read -r stat <"/proc/$pid/stat" && [[ $stat != *"($jsdl_daemon"* ]]; do
        pid=${stat##*) ? } pid=${pid%% *}
    done
    # Where /proc hides the processes of other users, all it can do is give the daemon time.
    ((pid == 0)) || [[ -d /proc/$pid/task ]] || command -p sleep 1
    for thread in "/proc/$pid"/task/*/stat; do
        while read -r stat <"$thread" && [[ ${stat##*) } == [RD]* ]] && ((SECONDS < until)); do
            command -p sleep 0.02
        done
    done
} 2>/dev/null

jsdl_end_if_stopped() {
    case $jsdl_stopped in
        signal) jsdl_end 143 signal 'the job was told to stop before the application started' ;;
        time-limit) jsdl_end 124 time-limit 'the time limit came before the application could start' ;;
    esac
}
