# Each staged file has a number. By that: its path, the base that it must not leave, and how many Targets still lack it.
declare -A jsdl_numbers=()
jsdl_files=() jsdl_bases=() jsdl_unsent=()
# Also by number: the files that are to be deleted, and were not there before the job.
jsdl_to_delete=()
jsdl_temporary=() jsdl_must_be_fresh=() jsdl_streams=() jsdl_delivered=() jsdl_in_transit=() jsdl_failure=''

# jsdl_resolve PATH: sets jsdl_real to where it leads. A plain path with no link in it needs no process.
jsdl_resolve() {
    local above
    jsdl_real=${1%/}
    [[ $1 == /* ]] || jsdl_real=${PWD%/}/${jsdl_real#./}
    jsdl_real=${jsdl_real%/.} above=$jsdl_real
    while [[ $above && ! -L $above ]]; do above=${above%/*}; done
    [[ $above || -z $jsdl_real || $jsdl_real/ == *//* || $jsdl_real/ == */./* || $jsdl_real/ == */../* ]] || return 0
    jsdl_real=$(command -p realpath -m -- "$1" && echo .) && jsdl_real=${jsdl_real%$'\n.'}
}

# jsdl_is_under PATH FOLDER
jsdl_is_under() {
    [[ ${1%/}/ == "${2%/}"/* ]]
}

# jsdl_remove FILE...
jsdl_remove() {
    while (($#)); do
        command -p rm -rf --one-file-system -- "${@:1:200}"
        shift $(($# < 200 ? $# : 200))
    done
}

# Replaced where a store knows of the other jobs.
jsdl_use_file() { :; }
jsdl_reserve_files() { :; }
# Replaced where files are sent.
jsdl_note_submission() { :; }

# Looks at the job's files before anything is done to them.
jsdl_prepare_files() {
    local stream
    for stream in "$jsdl_stdout" "$jsdl_stderr"; do
        { [[ $stream ]] && jsdl_resolve "$stream"; } || continue
        jsdl_streams+=("$jsdl_real")
        if [[ $jsdl_appends ]]; then jsdl_use_file "$jsdl_real" append; else jsdl_use_file "$jsdl_real" own; fi
    done
    ! declare -F jsdl_list_files >/dev/null || jsdl_list_files
    jsdl_reserve_files
    jsdl_look_at_files
    jsdl_note_submission
}

# Only now, since another job may have had them until a moment ago.
jsdl_look_at_files() {
    local number
    # The job that this one continues has made these.
    [[ -z $jsdl_is_continuation || ! -f $jsdl_folder/temporary ]] || for number in $(<"$jsdl_folder/temporary"); do
        jsdl_to_delete[number]=${jsdl_files[number]}
    done
    for number in "${jsdl_temporary[@]}"; do
        [[ -e ${jsdl_files[number]} || -L ${jsdl_files[number]} ]] || jsdl_to_delete[number]=${jsdl_files[number]}
    done
    for number in "${jsdl_must_be_fresh[@]}"; do jsdl_note_age "$number"; done
}

# jsdl_use_base FOLDER: the files that are listed next are under it.
jsdl_use_base() {
    jsdl_resolve "$1" || jsdl_fail "cannot follow the path $1"
    jsdl_given_base=$1 jsdl_real_base=$jsdl_real
}

# jsdl_list_file NAME 'send fresh delete' [USE [PROOF [ORIGINAL]]]: with those of the three words that apply.
jsdl_list_file() {
    local key=$jsdl_given_base/$1 file=${jsdl_real_base%/}/$1 number
    number=${jsdl_numbers[$key]:-${#jsdl_files[@]}}
    jsdl_numbers[$key]=$number jsdl_files[number]=$file jsdl_bases[number]=$jsdl_real_base
    [[ $2 != *send* ]] || jsdl_unsent[number]=$((jsdl_unsent[number] + 1))
    [[ $2 != *fresh* ]] || jsdl_must_be_fresh+=("$number")
    [[ $2 != *delete* ]] || jsdl_temporary+=("$number")
    [[ $3 ]] && jsdl_resolve "$file" || return 0
    # A file that is its own upload is left as it is.
    if [[ $file -ef $5 ]]; then jsdl_use_file "$jsdl_real" read; else jsdl_use_file "$jsdl_real" "$3" "$4"; fi
}

# jsdl_select_file NAME: sets jsdl_number, jsdl_file, jsdl_base and jsdl_name.
jsdl_select_file() {
    local key=$1
    [[ $1 == /* ]] || key=./$1
    jsdl_number=${jsdl_numbers[$key]}
    jsdl_file=${jsdl_files[jsdl_number]} jsdl_base=${jsdl_bases[jsdl_number]}
    jsdl_name=${jsdl_file#"${jsdl_base%/}"/}
}
