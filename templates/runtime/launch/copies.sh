# jsdl_copies COMMAND...: runs it once for each line of the hostfile.
jsdl_copies() {
    local jsdl_line='' jsdl_word jsdl_host jsdl_rank=0 jsdl_copy jsdl_copies=() jsdl_worst=0
    for jsdl_word; do jsdl_add_word ' ' "$jsdl_word"; done
    trap : TERM INT HUP USR1 USR2
    while read -r jsdl_host; do
        jsdl_run_copy "$jsdl_host" "JSDL_RANK=$jsdl_rank$jsdl_line" </dev/null &
        jsdl_copies[jsdl_rank++]=$!
    done <"$jsdl_folder/hosts"
    # Bash loses the status of a copy that ends just as a trap interrupts `wait`.
    trap '' TERM INT HUP USR1 USR2
    for jsdl_copy in "${jsdl_copies[@]}"; do
        wait "$jsdl_copy"
        jsdl_status=$?
        jsdl_worst=$((jsdl_status > jsdl_worst ? jsdl_status : jsdl_worst))
    done
    return "$jsdl_worst"
}

# jsdl_add_word CODE WORD: to jsdl_line, quoted for sh.
jsdl_add_word() {
    local quote="'\"'\"'"
    jsdl_line+="$1'${2//\'/$quote}'"
}

# jsdl_add_stream HOST NUMBER FILE: NFS loses lines that two hosts append at once, so each but the first has its own file.
jsdl_add_stream() {
    local file=$3 number=$2
    [[ $file ]] || return 0
    [[ $file == /* ]] || file=$PWD/$file
    [[ ! $file -ef $jsdl_out ]] || number=1
    [[ $1 == "${jsdl_hosts[0]}" || ! -f $file ]] || file=$jsdl_folder/output-$number.$1
    jsdl_add_word " $2>>" "$file"
}

# Passes what the other hosts write on to the Output and the Error, for as long as the application runs.
jsdl_follow_output() {
    local host
    jsdl_followers=()
    for host in "${jsdl_hosts[@]:1}"; do
        jsdl_follow_file "$jsdl_folder/output-1.$host" "$jsdl_out"
        [[ $jsdl_err -ef $jsdl_out ]] || jsdl_follow_file "$jsdl_folder/output-2.$host" "$jsdl_err"
    done
}

# jsdl_follow_file FILE STREAM: removes the file once all of it has been passed on.
jsdl_follow_file() {
    [[ -f $2 ]] || return 0
    {
        trap '' TERM INT HUP USR1 USR2
        PATH=$PATH:/usr/bin:/bin
        # Opening the file again makes NFS look for its last bytes. sed writes whole lines, so that hosts do not mix.
        : >>"$1" && { tail -c +1 -f -s 0.1 --pid="$jsdl_application"; : <"$1"; cat; } <"$1" |
            LC_ALL=C stdbuf -oL sed '' >>"$2" && rm -f -- "$1"
    } </dev/null &
    jsdl_followers+=($!)
}

jsdl_gather_output() {
    local pid file
    for pid in "${jsdl_followers[@]}"; do
        # A trap interrupts `wait`.
        while wait "$pid"; kill -0 "$pid"; do :; done 2>/dev/null
    done
    for file in "$jsdl_folder"/output-[12].*; do [[ ! -f $file ]] || : >"$jsdl_folder/output-lost"; done
}

# jsdl_run_copy HOST LINE
jsdl_run_copy() {
    trap 'jsdl_stopped=yes' TERM INT HUP
    trap : USR1 USR2
    local jsdl_line=$2
    # Each copy opens the streams itself: a remote shell may send them to the scheduler's log.
    jsdl_add_stream "$1" 1 "$jsdl_out"
    jsdl_add_stream "$1" 2 "$jsdl_err"
    # A remote shell may exit 0 when its host is lost, so a copy that succeeds is told to exit 250.
    "$jsdl_remote_shell" "$1" "exec /usr/bin/env $jsdl_line 250"
    local status=$?
    ((status != 250)) || return 0
    ((status != 0)) || status=255
    if [[ -z $jsdl_stopped$jsdl_malleable ]]; then
        # One failure ends all the copies, as it does under other launchers.
        jsdl_note_first_failure "$status"
        kill -KILL 0
    fi
    return "$status"
}
