# jsdl_warn_after SECONDS SIGNAL: tells the application that its time limit is near.
jsdl_warn_after() {
    jsdl_warning=$2
    # A signal with a higher number than CHLD, which follows at once, would not interrupt the wait.
    trap '[[ -z $jsdl_application ]] || jsdl_warn_application "$jsdl_warning"; jsdl_wake' TRAP
    set -m
    jsdl_count_down "$1" TRAP </dev/null &>/dev/null &
    jsdl_warner=$!
    set +m
    disown "$jsdl_warner"
    jsdl_at_end+=(jsdl_clear_warning)
}

jsdl_clear_warning() {
    kill -KILL -- "-$jsdl_warner" 2>/dev/null
}

jsdl_warn_application() {
    jsdl_signal_application "$1"
}
