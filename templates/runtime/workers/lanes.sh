# The members are dealt into lanes. A lane is an empty file named LANE.NEXT.END, and whoever renames it takes the
# member NEXT. A rename succeeds once at most, whatever a file system has cached, so no member runs twice.
#
# A rename costs a process. So a slot that has long had a lane to itself also reserves the members before END. Those
# go to whoever creates the file taken.INDEX, which the others try only after a rename. Thus a dead slot keeps none.
jsdl_lane='' jsdl_next=0 jsdl_reserved_end=0 jsdl_streak=0 jsdl_taken_files=()

# The first worker to come makes them, all in one step. Their folder is never empty, so it is never replaced.
jsdl_make_lanes() {
    local draft=$jsdl_shared/.lanes.$jsdl_attempt.$jsdl_job lane
    jsdl_has_lanes && return
    command -p mkdir -m 700 -- "$draft" || return
    for ((lane = 0; lane < jsdl_lanes; lane++)); do : >"$draft/$lane.$lane.0" || return; done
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
        [[ $name =~ /([0-9]+)\.([0-9]+)\.[0-9]+$ && ${BASH_REMATCH[2]} -lt $jsdl_members ]] || continue
        open+=("${name##*/}")
        ((BASH_REMATCH[1] != BASH_REMATCH[2])) || fresh+=("${name##*/}")
    done
    ((${#fresh[@]} == 0)) || open=("${fresh[@]}")
    ((${#open[@]})) || return
    jsdl_lane=${open[RANDOM % ${#open[@]}]}
    name=${jsdl_lane#*.}
    jsdl_next=${name%.*} jsdl_streak=0 jsdl_taken_files=()
}

# Sets jsdl_index. Fails if no member is left, or if the file system keeps failing.
jsdl_take_member() {
    [[ -z $jsdl_stopped ]] || return
    if ((jsdl_next < jsdl_reserved_end)); then
        jsdl_index=$jsdl_next jsdl_next=$((jsdl_next + jsdl_lanes)) jsdl_streak=$((jsdl_streak + 1))
        jsdl_create_taken_file && jsdl_taken_files+=("$jsdl_shared/taken.$jsdl_index") && return
        jsdl_lane='' jsdl_reserved_end=0
    fi
    jsdl_take_by_renaming
}

jsdl_take_by_renaming() {
    local failures=0 end
    while ((failures < 1000)); do
        [[ -z $jsdl_stopped ]] && { [[ $jsdl_lane ]] || jsdl_find_lane; } || return
        end=${jsdl_lane##*.}
        if ! jsdl_advance_lane "$end"; then
            failures=$((failures + 1))
        elif ((jsdl_index >= end)) || jsdl_create_taken_file; then
            return 0
        # Where the file cannot even be opened, it was not another slot that came first.
        elif ! : >>"$jsdl_shared/taken.$jsdl_index"; then
            break
        fi
    done
    echo "jsdl: cannot take a member in $jsdl_shared" >&2
    jsdl_failure_of_slot=73
    return 1
}

# jsdl_advance_lane END: moves the lane past the member jsdl_next, which becomes jsdl_index.
jsdl_advance_lane() {
    local old=$jsdl_lane end=$1 own_end=0 count=$((jsdl_streak < 512 ? jsdl_streak / 16 : 32))
    jsdl_index=$jsdl_next jsdl_next=$((jsdl_next + jsdl_lanes)) jsdl_lane='' jsdl_reserved_end=0
    # A lane's last member is never reserved, so that its name tells whether any is left.
    if ((jsdl_index >= end && jsdl_next + count * jsdl_lanes < jsdl_members)); then
        own_end=$((jsdl_next + count * jsdl_lanes)) end=$own_end jsdl_streak=$((jsdl_streak + 1))
    fi
    command -p mv -T -- "$jsdl_shared/lanes/$old" "$jsdl_shared/lanes/${old%%.*}.$jsdl_next.$end" 2>/dev/null || return
    # The lane still had its name, so nobody else has come for what this slot had reserved, and now nobody can.
    jsdl_unused+=("${jsdl_taken_files[@]}")
    jsdl_taken_files=() jsdl_reserved_end=$own_end
    ((jsdl_next >= jsdl_members)) || jsdl_lane=${old%%.*}.$jsdl_next.$end
}

# Fails if the file is there. With noclobber, bash leaves that to the file system's server.
jsdl_create_taken_file() {
    local status=0
    set -C
    : 2>/dev/null >"$jsdl_shared/taken.$jsdl_index" || status=1
    set +C
    return "$status"
}
