# Takes the job's folder. If a lost reply led to two copies of this job, only the one that makes the claim goes on.
jsdl_claim() {
    local claimed draft
    if [[ $jsdl_is_array ]]; then
        jsdl_folder=$jsdl_home/$jsdl_index
        [[ ! -f $jsdl_home/job.sh ]] || command -p mkdir -m 700 -- "$jsdl_folder" 2>/dev/null
    fi
    draft=$jsdl_folder/.claim.$jsdl_job
    if ! [[ -f $jsdl_home/job.sh ]] || ! printf 'format=1\njob=%s\n' "$jsdl_job" >"$draft"; then
        printf 'jsdl: cannot write in %s: %s\n' "$jsdl_folder" \
            'set job_folders in the site profile, or JSDL_LRMS_HOME, to a place that the nodes share' >&2
        exit 73
    fi
    command -p ln -- "$draft" "$jsdl_folder/claim" 2>/dev/null || [[ $draft -ef $jsdl_folder/claim ]] ||
        [[ $jsdl_rerunnable && $(<"$draft") == "$(<"$jsdl_folder/claim")" ]]
    claimed=$?
    command -p rm -f -- "$draft"
    if ((claimed != 0)); then
        echo 'jsdl: this job has been started before, so this copy does nothing' >&2
        jsdl_tell
        exit 75
    fi
    [[ $jsdl_rerunnable ]] || return 0
    echo "jsdl: attempt $jsdl_attempt" >&2
    [[ ! -e $jsdl_folder/record ]] || command -p mv -f -- "$jsdl_folder"/record{,".before-$jsdl_attempt"}
}

jsdl_record_size() {
    local now
    printf -v now '%(%s)T' -1
    jsdl_write size "attempt=$jsdl_attempt" "started=$now" "$@"
}

# jsdl_record_ending STATUS REASON MESSAGE [EXIT_CODE]
jsdl_record_ending() {
    local now jsdl_peak_memory=
    printf -v now '%(%s)T' -1
    jsdl_measure_memory
    jsdl_write record "attempt=$jsdl_attempt" "ended=$now" "outcome=$jsdl_outcome" "replaced_by=$jsdl_replacement" \
        "peak_memory=$jsdl_peak_memory" "exit_code=$4" "reason=$2" "message=$3"
}
