jsdl_prepare_pvm() {
    ((JSDL_NODES == 1)) || jsdl_fail "PVM runs on one node, and the job was given $JSDL_NODES"
    jsdl_pvmd=$(jsdl_with PATH type -P pvmd) || jsdl_fail 'cannot find pvmd: load its Module, or put it on PATH'
    ((UID != 0)) || jsdl_with PVM_ALLOW_ROOT command -p printenv PVM_ALLOW_ROOT >/dev/null ||
        jsdl_fail 'PVM runs as root only if the Environment sets PVM_ALLOW_ROOT'
    # A folder of its own keeps this virtual machine apart from the user's others.
    PVM_TMP=$(command -p mktemp -d) || jsdl_fail 'cannot make a temporary folder for PVM'
    # pvm_spawn looks for programs here, and so does the library, for its group server.
    export PVM_TMP PVM_WD=$PWD PVM_PATH=$PWD:${jsdl_program%/*}:${jsdl_pvmd%/*}
}

# jsdl_pvm COMMAND...: runs the copies beside PVM's daemon.
jsdl_pvm() {
    # The daemon authenticates nobody on the network, so it listens on loopback alone.
    "$jsdl_pvmd" -nlocalhost >/dev/null &
    local jsdl_pvm_daemon=$! jsdl_result
    until [[ -s $PVM_TMP/pvmd.$UID ]]; do
        kill -0 "$jsdl_pvm_daemon" 2>/dev/null || { echo "jsdl: pvmd did not start; see $PVM_TMP" >&2 && return 78; }
        command -p sleep 0.1
    done
    jsdl_copies "$@"
    jsdl_result=$?
    kill "$jsdl_pvm_daemon" 2>/dev/null
    wait "$jsdl_pvm_daemon"
    command -p rm -rf -- "$PVM_TMP"
    return "$jsdl_result"
}
