# jsdl_set_limits FLAG=VALUE...: as ulimit takes them, for each of the application's processes.
jsdl_set_limits() {
    jsdl_limits=("$@")
    (jsdl_apply_limits) || jsdl_fail 'a POSIX limit is above what this node allows'
}

jsdl_apply_limits() {
    local jsdl_limit jsdl_seconds=
    for jsdl_limit in "${jsdl_limits[@]}"; do
        if [[ $jsdl_limit != t=* ]]; then
            ulimit "-${jsdl_limit%=*}" "${jsdl_limit#*=}" || return
        elif [[ -z $jsdl_seconds ]] || ((${jsdl_limit#*=} < jsdl_seconds)); then
            jsdl_seconds=${jsdl_limit#*=}
        fi
    done
    # XCPU at the limit, and KILL after the grace period.
    [[ -z $jsdl_seconds ]] || { ulimit -S -t "$jsdl_seconds" && ulimit -H -t $((jsdl_seconds + jsdl_grace)); }
}
