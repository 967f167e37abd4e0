# Runs members until none is left. Its log has their lines, each after the member's index.
jsdl_run_slot() {
    local -A jsdl_cancels_read=()
    local jsdl_child='' jsdl_cancelled=() jsdl_unused=() jsdl_longest='' jsdl_since jsdl_failure_of_slot=0
    RANDOM=$BASHPID
    trap 'jsdl_stopped=signal jsdl_woken=yes; [[ -z $jsdl_child ]] || kill -TERM "$jsdl_child" 2>/dev/null' TERM INT HUP
    trap jsdl_woken=yes URG
    trap jsdl_make_way ALRM
    trap '' USR1 USR2
    : >>"$jsdl_log" || exit 73
    while jsdl_has_time && jsdl_take_member; do
        # The line comes before the look at the cancels, and a client does the reverse. So one sees the other.
        jsdl_add_line begin || { jsdl_failure_of_slot=73 && break; }
        jsdl_since=$SECONDS
        if jsdl_is_cancelled; then jsdl_add_line over status=143; else jsdl_oversee_member; fi
        jsdl_longest=$((SECONDS - jsdl_since > jsdl_longest ? SECONDS - jsdl_since : jsdl_longest))
    done
    jsdl_remove_unused
    exit "$jsdl_failure_of_slot"
}

# The first member is taken in any case. One with no time limit is taken to need a little more than the longest so far.
jsdl_has_time() {
    [[ $jsdl_granted && $jsdl_longest ]] || return 0
    ((SECONDS - jsdl_began + ${jsdl_member_time:-jsdl_longest * 3 / 2} + jsdl_grace < jsdl_granted)) && return
    jsdl_failure_of_slot=124
    return 1
}

# A slot's first member has all of the worker's time. Schedulers act late, so a successor can mostly still be queued.
jsdl_make_way() {
    jsdl_woken=yes
    [[ $jsdl_longest ]] || ((SECONDS - jsdl_began > jsdl_granted)) || return 0
    [[ -z $jsdl_child ]] || kill -ALRM "$jsdl_child" 2>/dev/null
}

jsdl_oversee_member() {
    local status
    jsdl_load_member
    jsdl_folder=$jsdl_home/$jsdl_index.d jsdl_stream_start=$jsdl_home/$jsdl_index.
    set -m
    jsdl_run_member &
    jsdl_child=$!
    set +m
    [[ -z $jsdl_stopped ]] || kill -TERM "$jsdl_child"
    while jsdl_woken=; wait "$jsdl_child"; status=$?; [[ $jsdl_woken ]] && kill -0 "$jsdl_child"; do
        ! jsdl_is_cancelled || kill -URG "$jsdl_child"
    done 2>/dev/null
    jsdl_child=
    # This tells an ending that is the member's own from one that comes of its worker's.
    [[ $status == 0 || $jsdl_stopped ]] || jsdl_add_line over "status=$status"
    [[ -z $jsdl_needs_folder ]] || command -p rm -rf -- "$jsdl_folder"
    jsdl_note_unused "$jsdl_stream_start"{stdout,stderr}
}

# Sets jsdl_member and jsdl_values from the member's row. The rows are in files of jsdl_rows_in_file each.
jsdl_load_member() {
    local file=$((jsdl_index / jsdl_rows_in_file))
    [[ $file == "$jsdl_rows_file" ]] || mapfile -t jsdl_rows <"$jsdl_shared/members.$file" || jsdl_rows=()
    jsdl_rows_file=$file jsdl_member=
    eval "${jsdl_rows[jsdl_index % jsdl_rows_in_file]}"
}

# jsdl_note_unused FILE...: those that are empty are removed, many with one process.
jsdl_note_unused() {
    local file
    for file; do
        [[ -s $file ]] || jsdl_unused+=("$file")
    done
    ((${#jsdl_unused[@]} < 200)) || jsdl_remove_unused
}

jsdl_remove_unused() {
    ((${#jsdl_unused[@]} == 0)) || command -p rm -f -- "${jsdl_unused[@]}"
    jsdl_unused=()
}

jsdl_is_cancelled() {
    local file index
    jsdl_has_cancels || return
    for file in "${jsdl_cancels[@]}"; do
        [[ -z ${jsdl_cancels_read[$file]} ]] || continue
        while read -r index; do jsdl_cancelled[index]=yes; done <"$file" && jsdl_cancels_read[$file]=yes
    done
    [[ ${jsdl_cancelled[jsdl_index]} ]]
}
