# By where each file went: the numbers of those that this job sent there.
declare -A jsdl_sent=()
jsdl_is_sending='' jsdl_was_late='' jsdl_sent_here=()

# Replaced where a Target may lead back to a file that is to be deleted.
jsdl_before_sending() { :; }
jsdl_after_sending() { :; }
# Replaced in a transfer job, which sends copies.
jsdl_find_original() { jsdl_original=$jsdl_file; }

# jsdl_stage_out NAME FLAG METHOD ADDRESS MORE...
jsdl_stage_out() {
    [[ $jsdl_is_sending ]] || jsdl_begin_stage_out
    jsdl_select_file "$1"
    local jsdl_destination=${4%/} jsdl_target jsdl_original jsdl_is_merged='' jsdl_keeps=''
    jsdl_find_original
    if [[ -d $jsdl_file ]]; then
        jsdl_drop_draft
        [[ $4 != */ ]] || jsdl_is_merged=yes
    elif [[ $4 == */ ]]; then
        jsdl_destination+=/${jsdl_file##*/}
    fi
    jsdl_target=$jsdl_destination
    # Another login or query may lead elsewhere.
    [[ -z $5 || $3 == site ]] || jsdl_target="$(command -p md5sum <"$jsdl_home/credentials/$5") $jsdl_target"
    if [[ $3 == file ]]; then jsdl_find_target "$jsdl_file" "$4"; else jsdl_choose_draft "${jsdl_folder:-$PWD}"; fi
    if ! jsdl_move "send $jsdl_name" jsdl_send "$jsdl_file" "${@:2}"; then
        # It tells `jsdl clean` that a result is left, whatever the job's ending says.
        [[ ! ($jsdl_home && -e $jsdl_file) ]] || : >"$jsdl_folder/unsent"
        return 1
    fi
    jsdl_sent[${jsdl_target%/}/]+=" $jsdl_number"
    [[ $3 != file || -d $jsdl_file ]] || jsdl_sent_here+=("$jsdl_target")
    [[ -z $jsdl_keeps ]] || jsdl_delivered+=("$jsdl_original")
    if [[ $3 == transit ]]; then
        jsdl_in_transit+=("$jsdl_number")
    elif [[ $3 != stay ]]; then
        jsdl_unsent[jsdl_number]=$((jsdl_unsent[jsdl_number] - 1))
    fi
}

jsdl_begin_stage_out() {
    jsdl_is_sending=yes
    if [[ $jsdl_stopped == time-limit ]]; then
        # What the application left is still worth having, and gets a grace period of its own.
        jsdl_set_timer "$jsdl_grace"
        jsdl_was_late=yes jsdl_stopped=
    fi
    jsdl_before_sending
}

# Single files at file: Targets are noted together, which saves a process for each.
jsdl_note_single_files() {
    local PATH=$PATH:/usr/bin:/bin jsdl_target='' jsdl_destination='' jsdl_leaves=("${jsdl_sent_here[@]}")
    jsdl_note_deliveries '' file
}

jsdl_end_stage_out() {
    jsdl_drop_draft
    ((${#jsdl_sent_here[@]} == 0)) || (jsdl_note_single_files)
    [[ -z $jsdl_was_late ]] || jsdl_stopped=time-limit
    jsdl_after_sending
    [[ -z $jsdl_failure || $jsdl_stopped || $jsdl_status != 0 ]] || jsdl_end 74 stage-out '' 0
}

# jsdl_send FILE FLAG METHOD ADDRESS MORE...
jsdl_send() {
    local jsdl_folders=() jsdl_leaves=()
    jsdl_walk "$1" ''
    jsdl_refuse_old_file "$1"
    [[ $3 != stay ]] || return 0
    [[ $2 == append ]] || jsdl_spare_own_results "$1"
    [[ $3 != transit ]] || { jsdl_send_transit "$1" "$4"; return; }
    [[ $3 != file || ! $1 -ef $jsdl_target ]] || return 0
    [[ $3 == file ]] || jsdl_prepare_remote "$3"
    if [[ $2 != overwrite ]]; then
        "jsdl_send_$3" "$1" "$2" "${@:4}"
    elif ! jsdl_run_has_failed; then
        jsdl_overwrite "$1" "${@:3}"
    elif [[ $3 == site ]]; then
        jsdl_give_up "the run failed, and the site's command might replace a good result"
    else
        ("jsdl_send_$3" "$1" dontOverwrite "${@:4}") || jsdl_give_up '(a run that failed replaces no Target)'
    fi || return
    # The file has arrived, whatever becomes of this.
    [[ $3 == file && ! -d $1 ]] || jsdl_note_deliveries "$1" "${@:3}" || :
}

jsdl_run_has_failed() {
    [[ $jsdl_outcome != completed && ($jsdl_status != 0 || $jsdl_was_late$jsdl_cause$jsdl_output_lost) ]]
}

# jsdl_walk TOP BELOW: notes each folder and file by its path below the top.
jsdl_walk() {
    local entry
    [[ $2 && ! -L $1$2 ]] || jsdl_confine "$1$2"
    [[ ! ($jsdl_home && $1$2 -ef $jsdl_home/credentials) ]] || jsdl_give_up "$1$2 holds this job's credentials"
    if [[ -f $1$2 ]]; then
        jsdl_leaves+=("$2")
    elif [[ -d $1$2 && -r $1$2 && -x $1$2 ]]; then
        jsdl_folders+=("$2")
        for entry in "$1$2"/*; do
            jsdl_walk "$1" "$2/${entry##*/}"
        done
    else
        jsdl_give_up "there is no file or readable directory $1$2"
    fi
}

# jsdl_spare_own_results FILE: gives up rather than replace another file that this job has sent.
jsdl_spare_own_results() {
    local leaf place above number other
    ((${#jsdl_sent[@]})) || return 0
    for leaf in "${jsdl_leaves[@]}"; do
        place=${jsdl_target%/}$leaf above=$place/
        while [[ $above == */* ]]; do
            above=${above%/*}
            for number in ${jsdl_sent[$above/]}; do
                other=${jsdl_files[number]}${place#"$above"}
                [[ ! -f $other || $other -ef $1$leaf ]] || jsdl_give_up "$1$leaf would replace $other at the target"
            done
        done
    done
}
