# `overwrite` replaces a file that was at the Target when the job was submitted, or that the job itself or one that it
# follows has delivered since. Any other may be another job's result. A file's stamp is "NANOSECOND SIZE".

jsdl_note_submission() {
    local second
    # The script's own file tells the time by the cluster's clock, which the client's may differ from.
    if [[ -z $jsdl_follows_unknown && -f $jsdl_first_script ]]; then
        jsdl_submitted_at=$(command -p stat --format=%.9Y -- "$jsdl_first_script")
    elif [[ -z $jsdl_follows_unknown ]] && ((jsdl_attempt == 1)) && second=$(jsdl_submission_time) && [[ $second ]]; then
        jsdl_submitted_at=${second}999999999
    else
        jsdl_submitted_at=$(command -p date +%s%N)
    fi
    jsdl_submitted_at=${jsdl_submitted_at//[.,]/}
    jsdl_deliveries=${jsdl_home:+$jsdl_home/delivered${jsdl_is_array:+/$jsdl_index}}
}

# The rest of this file runs inside a transfer. Each method has a function jsdl_stat_METHOD FILE ADDRESS MORE..., which
# sets jsdl_found[/LEAF] for each of jsdl_leaves that is at the Target: to its stamp, or to `unknown`.

# jsdl_overwrite FILE METHOD ADDRESS MORE...: sends nothing if a file is in the way.
jsdl_overwrite() {
    local -A jsdl_found=() jsdl_own=() jsdl_known=()
    local leaf stamp new=() old=()
    "jsdl_stat_$2" "$1" "${@:3}"
    ((${#jsdl_found[@]} == 0)) || jsdl_stat_local jsdl_own "$jsdl_original"
    for leaf in "${jsdl_leaves[@]}"; do
        stamp=${jsdl_found[/$leaf]}
        if [[ -z $stamp || ($stamp == unknown && $jsdl_is_merged && $2 != site) ]]; then
            new+=("$leaf")
        elif jsdl_is_there_already "$leaf" "$stamp" "$@"; then
            # It may be this very file, seen through a server.
            jsdl_keep_original
        else
            jsdl_check_replacing "$leaf" "$stamp"
            old+=("$leaf")
        fi
    done
    # No server keeps two jobs from replacing one old file at the same moment.
    [[ -z $jsdl_is_merged || $2 == file ]] || ((${#old[@]} == 0)) || jsdl_keep_original
    # A directory may have only folders to make.
    if [[ ${#new[@]} != 0 || (-d $1 && ${#old[@]} == 0) ]]; then
        local jsdl_leaves=("${new[@]}")
        "jsdl_send_$2" "$1" dontOverwrite "${@:3}" || return
    fi
    local jsdl_leaves=("${old[@]}")
    ((${#old[@]} == 0)) || "jsdl_send_$2" "$1" overwrite "${@:3}"
}

# jsdl_stat_local ARRAY TOP: sets ARRAY[/LEAF] to the stamp of each of jsdl_leaves that is below the top.
jsdl_stat_local() {
    local leaf paths=() written changed size at
    for leaf in "${jsdl_leaves[@]}"; do [[ ! -f $2$leaf ]] || paths+=("$2$leaf"); done
    for ((at = 0; at < ${#paths[@]}; at += 200)); do
        while IFS= read -rd '' leaf && read -r written changed size; do
            leaf=/${leaf#"$2"} written=${written//[.,]/} changed=${changed//[.,]/}
            # A file can be dated in the future, but it was not written after its last change.
            ((10#${written#-} <= 10#$changed)) || written=$changed
            printf -v "$1[\$leaf]" %s "$written $size"
        done < <(exec stat -L --printf='%n\0%.9Y %.9Z %s\n' -- "${paths[@]:at:200}")
    done
}

# For a server that does not tell what it has.
jsdl_find_nothing_out() {
    local leaf
    for leaf in "${jsdl_leaves[@]}"; do : "${jsdl_found[/$leaf]:=unknown}"; done
}

# jsdl_check_replacing LEAF STAMP
jsdl_check_replacing() {
    jsdl_may_replace "$@" ||
        jsdl_give_up "$jsdl_destination$1 has been written since this job was submitted, or by another job of its first run, and is kept; a job submitted anew would replace it"
}

jsdl_may_replace() {
    local line spared=${jsdl_first_script:+${jsdl_first_script%/*}/spared}
    [[ $2 != unknown ]] || return 0
    jsdl_describe_delivery "$@"
    # A part of a submission that runs again spares what the rest delivered.
    [[ ! -f $spared ]] || ! grep -qxF -- "$line" "$spared" || return
    ((${2% *} > jsdl_submitted_at)) || return 0
    ((${#jsdl_known[@]})) || jsdl_read_deliveries
    [[ ${jsdl_known[$line]} ]]
}

# Fills jsdl_known. An array has a folder, with a file for each member.
jsdl_read_deliveries() {
    local place file line
    for place in ${jsdl_deliveries:+"$jsdl_deliveries"} "${jsdl_followed[@]}"; do
        for file in "$place" "$place"/*; do
            [[ ! -f $file ]] || while IFS= read -r line; do jsdl_known[$line]=yes; done <"$file"
        done
    done
}

# jsdl_describe_delivery LEAF STAMP: sets `line`.
jsdl_describe_delivery() {
    line="$2 $jsdl_destination$1"
    line=${line//$'\n'/ }
}

# jsdl_note_deliveries FILE METHOD ADDRESS MORE...: for later attempts, and for the jobs that follow.
jsdl_note_deliveries() {
    local -A jsdl_found=()
    local leaf line
    [[ $jsdl_deliveries ]] || return 0
    [[ -d ${jsdl_deliveries%/*} ]] || mkdir -p -- "${jsdl_deliveries%/*}"
    "jsdl_stat_$2" "$1" "${@:3}"
    for leaf in "${!jsdl_found[@]}"; do
        jsdl_describe_delivery "${leaf#/}" "${jsdl_found[$leaf]}" && printf '%s\n' "$line"
    done >>"$jsdl_deliveries"
}

# jsdl_is_there_already LEAF STAMP FILE METHOD ADDRESS MORE...: compares a file that is in the way, or has the same stamp.
jsdl_is_there_already() {
    local own=${jsdl_own[/$1]}
    [[ ${2#* } == "${own#* }" ]] || return
    [[ $2 == "${own/????????? /000000000 }" ]] || ! jsdl_may_replace "$1" "$2" || return
    jsdl_make_draft && rm -rf -- "$jsdl_draft/theirs" && jsdl_address "$3" "$5" "$1" &&
        ("jsdl_fetch_$4" "$jsdl_draft/theirs" "$jsdl_text" "${@:6}") && [[ $(md5sum <"$jsdl_draft/theirs") == "$(md5sum <"$3$1")" ]]
}

# The script finds this mark when the transfer has ended.
jsdl_keep_original() {
    { jsdl_make_draft && : >"$jsdl_draft/keep"; } || exit
}

# jsdl_prepare_remote METHOD
jsdl_prepare_remote() {
    local now
    # Only these two can create a file so that no rival replaces it, and a sweep does not count on the server for that.
    [[ -z $jsdl_is_merged || ($1 =~ ^(http|sftp)$ && -z $jsdl_is_array) ]] || jsdl_keep_original
    # The path in the URI is that of the file here, so the host may well have this file system.
    jsdl_decode "/${jsdl_destination#*/*/*/}"
    [[ ! $jsdl_text -ef $jsdl_original ]] || jsdl_keep_original
    # A server tells times to the second. What a job delivers must look newer than the submission of those that came with it.
    while printf -v now '%(%s)T' -1 && ((now == jsdl_submitted_at / 1000000000)); do sleep 0.1; done
}
