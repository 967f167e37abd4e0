# The file `claim` says which copy of the job runs. The job then adds a line for its size, and one for its ending.
# Those fit in the block that the claim took, so a disk that has filled meanwhile still takes them.

# If a lost reply led to two copies of this job, only the one that makes the claim goes on.
jsdl_claim() {
    local claim draft text=format=2$'\n'job=$jsdl_job
    if [[ $jsdl_is_array ]]; then
        jsdl_folder=$jsdl_home/$jsdl_index
        [[ ! -f $jsdl_home/job.sh ]] || command -p mkdir -m 700 -- "$jsdl_folder" 2>/dev/null
    fi
    claim=$jsdl_folder/claim draft=$jsdl_folder/.claim.$jsdl_job
    if ! [[ -f $jsdl_home/job.sh ]] || ! printf '%s\n' "$text" >"$draft"; then
        command -p rm -f -- "$draft"
        printf 'jsdl: cannot write in %s: %s\n' "$jsdl_folder" \
            'set job_folders in the site profile, or JSDL_LRMS_HOME, to a place that the nodes share' >&2
        exit 73
    fi
    if command -p ln -- "$draft" "$claim" 2>/dev/null || [[ $draft -ef $claim ]]; then
        command -p rm -f -- "$draft"
    elif [[ $jsdl_rerunnable && $(<"$claim")$'\n' == "$text"$'\n'* ]]; then
        command -p cp -- "$claim" "$jsdl_folder/record.before-$jsdl_attempt"
        command -p mv -f -- "$draft" "$claim" || exit 73
    else
        command -p rm -f -- "$draft"
        echo 'jsdl: this job has been started before, so this copy does nothing' >&2
        jsdl_tell
        exit 75
    fi
    [[ -z $jsdl_rerunnable ]] || echo "jsdl: attempt $jsdl_attempt" >&2
}

# jsdl_add_line KIND NAME=VALUE...
jsdl_add_line() {
    jsdl_print_line "$@" >>"$jsdl_folder/claim" && jsdl_tell
}

# jsdl_print_line FIELD...: with tabs between them. A vertical tab stands for a line break.
jsdl_print_line() {
    local line
    printf -v line '%s\t' "${@//$'\t'/ }"
    line=${line%$'\t'}
    printf '%s\n' "${line//$'\n'/$'\v'}"
}

jsdl_record_size() {
    local now
    printf -v now '%(%s)T' -1
    # A malleable job's size is a file by itself, which the client replaces and the application reads.
    if [[ $jsdl_malleable ]]; then
        jsdl_write size "attempt=$jsdl_attempt" "started=$now" "$@"
    else
        jsdl_add_line size "attempt=$jsdl_attempt" "started=$now" "$@"
    fi
}

# jsdl_record_ending STATUS REASON MESSAGE [EXIT_CODE]
jsdl_record_ending() {
    local now jsdl_peak_memory='' jsdl_stamps=()
    printf -v now '%(%s)T' -1
    jsdl_measure_memory
    jsdl_measure_cpu
    # A back end may record an ending ahead, while the application still writes.
    [[ $jsdl_application && -z ${jsdl_ending[0]} ]] || jsdl_close_streams
    jsdl_add_line record "attempt=$jsdl_attempt" "ended=$now" "outcome=$jsdl_outcome" "replaced_by=$jsdl_replacement" \
        "peak_memory=$jsdl_peak_memory" "cpu_seconds=$jsdl_cpu_seconds" "${jsdl_stamps[@]}" \
        "exit_code=$4" "reason=$2" "message=${3:0:800}" && return
    echo 'jsdl: cannot record the ending' >&2
}

# Removes empty output. Notes the size and time of a named file, by which the client tells that it has been replaced.
jsdl_close_streams() {
    local name file named empty=()
    for name in stdout stderr; do
        file=${jsdl_stream_start:-$jsdl_folder/}$name named=jsdl_$name
        if [[ ! -s $file ]]; then
            [[ ! -e $file && ! -L $file ]] || empty+=("$file")
        elif [[ ${!named} && -z $jsdl_appends ]]; then
            # Opening it makes NFS ask the server.
            jsdl_stamps+=("$name=$(LC_ALL=C command -p stat --format='%s %.9Y' - <"$file")")
        fi
    done
    ((${#empty[@]} == 0)) || jsdl_remove_streams "${empty[@]}"
}

jsdl_remove_streams() {
    command -p rm -f -- "$@"
}

# Sets jsdl_cpu_seconds, if all of the application's processes were this shell's descendants and have ended.
jsdl_measure_cpu() {
    local stat ticks IFS=' '
    jsdl_cpu_seconds=
    [[ -z ${jsdl_daemon-} || ($JSDL_NODES == 1 && -z $jsdl_launcher$jsdl_starts_tasks) ]] || return 0
    { [[ -z $jsdl_application ]] || ! kill -0 "$jsdl_application"; } && read -r stat </proc/self/stat || return 0
    # After the name come the state and 12 more fields, and then the children's times in hundredths of a second.
    # shellcheck disable=SC2086 # they are numbers
    builtin set -- ${stat##*) }
    ticks=$((${14} + ${15}))
    printf -v jsdl_cpu_seconds %d.%02d $((ticks / 100)) $((ticks % 100))
} 2>/dev/null
