# Keeps jobs that run together from sharing a file. While it runs, a job has an entry for each file that it stages or
# writes, in a folder beside the job folders. An entry is named by the path and the job, and says how the job uses it.
declare -A jsdl_uses=() jsdl_proofs=()
jsdl_entries=()

# jsdl_use_file PATH USE [PROOF]: the use is `own`, `append`, `read` or `fetch SOURCE`. Only the last three can be shared,
# with a job whose use is the same. A proof is a file of the job's whose content must be the same too.
jsdl_use_file() {
    [[ $1 != /dev/* || $1 == /dev/shm/* ]] || return 0
    if [[ ${jsdl_uses[$1]:-$2} == "$2" ]]; then jsdl_uses[$1]=$2 jsdl_proofs[$1]=$3; else jsdl_uses[$1]=own; fi
}

# Ends the job, before it has touched a file, if another has one of them.
jsdl_reserve_files() {
    local tries=0 rival rival_use path
    ((${#jsdl_uses[@]})) || return 0
    jsdl_register=$jsdl_job_folders/.in-use-$UID jsdl_name_of_job=$jsdl_id${jsdl_is_array:+.$jsdl_member}
    # Each writes before it looks, so of two that come together at least one sees the other. It steps back and tries again.
    while :; do
        jsdl_write_entries "${!jsdl_uses[@]}" || jsdl_fail "cannot write in $jsdl_register"
        jsdl_find_clashes
        ((${#jsdl_clashes_found[@]})) || return 0
        jsdl_release_files
        jsdl_end_if_stopped
        rival=${jsdl_clashes_found[0]} rival_use=${jsdl_clashes_found[1]} path=${jsdl_clashes_found[2]}
        [[ $rival_use == deleting ]] || ((++tries < 6)) ||
            jsdl_fail "job $rival is using $path; wait for it to end, or give this job another name or directory"
        command -p sleep "0.$((RANDOM % 4))$((RANDOM % 10))"
    done
}

# jsdl_key PATH: sets jsdl_key to what the names of its entries start with. The keys of long paths may be equal.
jsdl_key() {
    local LC_ALL=C
    jsdl_key=${1//\//%}
    jsdl_key=${jsdl_key:0:200}
}

# jsdl_write_entries PATH...
jsdl_write_entries() {
    local path entry tries boot=
    read -r boot 2>/dev/null </proc/sys/kernel/random/boot_id
    for path; do
        jsdl_key "$path"
        entry=$jsdl_register/$jsdl_key@$jsdl_name_of_job-${#jsdl_entries[@]}
        jsdl_entries+=("$entry")
        # The last job to leave removes the folder.
        for ((tries = 0; tries < 20; tries++)); do
            [[ -d $jsdl_register ]] || command -p mkdir -m 700 -- "$jsdl_register"
            printf '%s\0' "$path" "${jsdl_uses[$path]}" "${jsdl_proofs[$path]}" "$jsdl_name_of_job" "$jsdl_folder" \
                "$jsdl_job" "$jsdl_daemon" "$boot" "$jsdl_pid" >"$entry" && continue 2
        done 2>/dev/null
        return 1
    done
}

# Sets jsdl_clashes_found to the job, its use and the path, for each entry of a live job that clashes with one of this job's.
jsdl_find_clashes() {
    local -A own=() above=() is_live=()
    local path entry key fields
    jsdl_clashes_found=()
    for path in "${!jsdl_uses[@]}"; do
        jsdl_key "$path"
        own[$jsdl_key]=yes
        while [[ $jsdl_key == ?*%* ]]; do jsdl_key=${jsdl_key%\%*} above[$jsdl_key]=yes; done
    done
    for entry in "$jsdl_register"/%*; do
        [[ ${entry##*@} != "$jsdl_name_of_job"-* ]] || continue
        # Only an entry for one of this job's paths, or for one above or below it, is worth reading.
        key=${entry##*/} key=${key%@*}
        [[ ${above[$key]} ]] || while [[ $key && -z ${own[$key]} ]]; do key=${key%\%*}; done
        { [[ $key ]] && jsdl_read_entry "$entry"; } || continue
        { jsdl_clashes "${fields[@]}" && jsdl_sees_the_same "${fields[0]}" "${fields[@]:7}"; } || continue
        [[ ${is_live[${fields[3]}]} ]] || is_live[${fields[3]}]=$(jsdl_is_live "${fields[@]:4}" && echo yes || echo no)
        if [[ ${is_live[${fields[3]}]} == yes ]]; then
            jsdl_clashes_found+=("${fields[3]}" "${fields[1]}" "${fields[0]}")
        else
            jsdl_take_over "$entry" "${fields[0]}" "${fields[4]}"
        fi
    done
}

jsdl_read_entry() {
    local field
    fields=()
    while IFS= read -rd '' field; do fields+=("$field"); done <"$1"
    ((${#fields[@]} == 9))
} 2>/dev/null

# jsdl_clashes PATH USE PROOF: of another job. What is in a directory is at risk only from a job that sends or deletes it.
jsdl_clashes() {
    local path=$1
    if [[ ${jsdl_uses[$1]} ]]; then
        [[ $2 != own && $2 == "${jsdl_uses[$1]}" ]] && jsdl_are_alike "$3" "${jsdl_proofs[$1]}" || return 0
    fi
    while path=${path%/*} && [[ $path ]]; do
        [[ ! ${jsdl_uses[$path]} =~ ^(own|deleting)$ ]] || return 0
    done
    [[ $2 == own || $2 == deleting ]] || return
    for path in "${!jsdl_uses[@]}"; do
        [[ $path != "$1"/* ]] || return 0
    done
    return 1
}

# jsdl_are_alike PROOF PROOF: each is a file, or a folder of pieces.
jsdl_are_alike() {
    [[ $1 == "$2" || $(command -p cat -- "$1" "$1"/* | command -p md5sum) == "$(command -p cat -- "$2" "$2"/* | command -p md5sum)" ]]
} 2>/dev/null

# jsdl_sees_the_same PATH BOOT_ID PID: fails where the path leads elsewhere for that process, as /tmp may.
jsdl_sees_the_same() {
    local folder=${1%/*}
    while [[ $folder && ! -d $folder ]]; do folder=${folder%/*}; done
    if [[ $2 == "$(</proc/sys/kernel/random/boot_id)" ]]; then
        [[ ! -d /proc/$3/root/proc || /proc/$3/root$folder/ -ef $folder/ ]]
    else
        # The job folders are shared, and so is the rest of their file system.
        [[ ! $(command -p stat -f --format=%T -- "$folder/") =~ ^(ext2/ext3|xfs|btrfs|zfs|tmpfs|overlayfs)$ ||
            $(command -p stat --format=%d -- "$folder/") == "$(command -p stat --format=%d -- "$jsdl_folder")" ]]
    fi
}

# jsdl_is_live FOLDER ID DAEMON: a job that was killed has left its entries. Only its own scheduler can tell that.
jsdl_is_live() {
    [[ -d $1 ]] || return
    if [[ $3 == "$jsdl_daemon" ]]; then [[ $(jsdl_fate "$2" "$1") == live ]]; else ! jsdl_read "$1/record"; fi
}

# jsdl_take_over ENTRY PATH FOLDER: from a job that was killed, and so could not note what its output was like.
jsdl_take_over() {
    local name
    for name in stdout stderr; do
        [[ ! $3/$name -ef $2 ]] || printf 'replaced\t%s=%s\n' "$name" "$jsdl_name_of_job" >>"$3/claim"
        # A worker's member has no claim, and its link is beside its folder.
        [[ ! ${3%.d}.$name -ef $2 ]] || command -p rm -f -- "${3%.d}.$name"
    done
    command -p rm -f -- "$1"
}

# Takes from jsdl_deletable what another job still uses, and keeps those that are starting away from the rest.
jsdl_spare_shared_files() {
    local -A jsdl_uses=() holders=()
    local path at files=("${jsdl_deletable[@]}")
    ((${#jsdl_entries[@]} && ${#files[@]})) || return 0
    for path in "${files[@]}"; do jsdl_uses[$path]=deleting; done
    jsdl_deletable=()
    jsdl_write_entries "${files[@]}" || return 0
    jsdl_find_clashes
    for ((at = 0; at < ${#jsdl_clashes_found[@]}; at += 3)); do
        [[ ${jsdl_clashes_found[at + 1]} == deleting ]] || jsdl_keep_folders "${jsdl_clashes_found[at + 2]}"
    done
    for path in "${files[@]}"; do
        [[ ${holders[$path/]} ]] || jsdl_deletable+=("$path")
    done
}

jsdl_release_files() {
    ((${#jsdl_entries[@]})) || return 0
    jsdl_remove "${jsdl_entries[@]}"
    jsdl_entries=()
    command -p rmdir -- "$jsdl_register" 2>/dev/null
}
jsdl_at_end+=(jsdl_release_files)
