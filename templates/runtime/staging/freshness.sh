# By number: how the files that are to be sent were at the start, for those that are not the job's to send as they are.
jsdl_old_files=()

# jsdl_last_change PATH: prints the size of it and all that is in it, and the nanosecond at which any of that last changed.
jsdl_last_change() {
    local said
    said=$(command -p du -sbD --time=ctime --time-style=+%s%N -- "$1" 2>/dev/null)
    echo "${said%%$'\t'/*}"
}

# jsdl_note_age NUMBER: before anything is staged in. A fresh directory among the job folders holds nothing old.
jsdl_note_age() {
    local change file=${jsdl_files[$1]}
    [[ -e $file ]] || return 0
    [[ -z $jsdl_job_folders ]] || ! { jsdl_resolve "$jsdl_job_folders" && jsdl_is_under "$file" "$jsdl_real"; } || return 0
    change=$(jsdl_last_change "$file")
    jsdl_may_be_inherited "${change#*$'\t'}" || jsdl_old_files[$1]=$change
}

# jsdl_may_be_inherited NANOSECOND: whether a file of then may be from an earlier attempt, or from a job that this follows.
jsdl_may_be_inherited() {
    [[ $1 ]] && { [[ $jsdl_microseconds_after_first ]] || ((jsdl_attempt > 1)); } || return
    if [[ -z $jsdl_fresh_from && $jsdl_home ]]; then
        # The script's own file tells the time of submission by the cluster's clock, which the client's may differ from.
        jsdl_fresh_from=$(command -p stat --format=%.9Y -- "$jsdl_home/job.sh")
        jsdl_fresh_from=$((${jsdl_fresh_from//[.,]/} - jsdl_microseconds_after_first * 1000))
    elif [[ -z $jsdl_fresh_from ]]; then
        jsdl_fresh_from=$(jsdl_submission_time)000000000
    fi
    (($1 >= jsdl_fresh_from))
}

# Inside a transfer.
jsdl_refuse_old_file() {
    [[ -z ${jsdl_old_files[jsdl_number]} || $(jsdl_last_change "$1") != "${jsdl_old_files[jsdl_number]}" ]] ||
        jsdl_give_up 'it is older than the job, which did not write it; if that is meant, give its Target lrms:allowOld="true"'
}
