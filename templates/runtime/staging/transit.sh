# Remote files pass through the folders of the transfer jobs, jsdl_transit_in and jsdl_transit_out.

# jsdl_fetch_transit TO PATH
jsdl_fetch_transit() {
    [[ -e $jsdl_transit_in/$2 ]] || jsdl_give_up 'the transfer job did not bring it'
    if [[ $jsdl_rerunnable ]]; then cp -RT -- "$jsdl_transit_in/$2" "$1"; else mv -T -- "$jsdl_transit_in/$2" "$1"; fi
}

# jsdl_send_transit FILE PATH
jsdl_send_transit() {
    local to=$jsdl_transit_out/$2 draft=$jsdl_transit_out/$jsdl_unfinished
    rm -rf -- "$to" "${to%/*}.failed" "$draft" && mkdir -p -- "${to%/*}" && jsdl_mark_run "${to%/*}.failed" &&
        ln -sfT -- "$1" "${to%/*}.original" && cp -RLT --reflink=auto -- "$1" "$draft" && chmod -R u+w -- "$draft" && mv -T -- "$draft" "$to"
}

# jsdl_mark_run FILE: tells the transfer job that the run failed, so that it replaces no Target.
jsdl_mark_run() {
    ! jsdl_run_has_failed || : >"$1"
}

# The transfer job deletes the rest of the files, once it has sent them.
jsdl_hand_over_deletions() {
    local number
    for number in "${jsdl_in_transit[@]}"; do
        jsdl_unsent[number]=$((jsdl_unsent[number] - 1))
    done
    jsdl_find_deletable && ((${#jsdl_deletable[@]})) && printf '%s\0' "${jsdl_deletable[@]}" >"$jsdl_transit_out/to-delete"
}
