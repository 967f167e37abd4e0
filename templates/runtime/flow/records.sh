declare -A jsdl_fields

# jsdl_read FILE: its fields into jsdl_fields. A job's `size` and `record` are lines of its claim, or else files.
jsdl_read() {
    local line field fields
    jsdl_fields=()
    # Opening the folder makes NFS look again.
    { : <"${1%/*}"; } 2>/dev/null
    [[ ! ($1 == */size || $1 == */record) || ! -f ${1%/*}/claim ]] || while IFS=$'\t' read -ra fields; do
        [[ ${fields[0]} == "${1##*/}" ]] || continue
        for field in "${fields[@]:1}"; do jsdl_fields[${field%%=*}]=${field#*=}; done
    done <"${1%/*}/claim"
    ((${#jsdl_fields[@]} == 0)) || return 0
    [[ -f $1 ]] || return
    while IFS= read -r line && [[ $line == ?*=* && $line != message=* && $line != *$'\t'* ]]; do
        jsdl_fields[${line%%=*}]=${line#*=}
    done <"$1"
}

# jsdl_read_late FILE: as jsdl_read, for a file of a job that has ended. A shared file system may show it late.
jsdl_read_late() {
    until jsdl_read "$1"; do
        ((SECONDS < ${jsdl_lag_ends:=$((SECONDS + jsdl_file_lag))})) && [[ -z $jsdl_stopped ]] || return
        command -p sleep 1
    done
}

# jsdl_has_started FOLDER: by listing it. A file that was asked for by name may be remembered as missing.
jsdl_has_started() {
    local claims=("$1"/clai[m])
    [[ ${claims[0]} == */claim ]]
}

# jsdl_passed FOLDER: whether its job, which has ended, finished or was completed by a handler.
jsdl_passed() {
    jsdl_has_started "$1" && jsdl_read_late "$1/record" || return
    [[ ${jsdl_fields[outcome]} == completed || (${jsdl_fields[exit_code]} == 0 && -z ${jsdl_fields[reason]}) ]]
}
