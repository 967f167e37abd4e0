# Until it is whole, a file is in a folder of this name, beside its place.
jsdl_unfinished=.jsdl-$$-$RANDOM$RANDOM
jsdl_draft='' jsdl_mover=''

# jsdl_move WHAT COMMAND...: runs one transfer. Fails, and sets jsdl_failure, unless it succeeded.
jsdl_move() {
    local jsdl_said=
    until [[ -z $jsdl_stopped ]] && jsdl_try_to_move "$@"; do
        [[ $jsdl_state ]] && jsdl_retry_transfer "$1" && continue
        jsdl_said="cannot $1${jsdl_said:+: ${jsdl_said% }}"
        if [[ $jsdl_failure ]]; then echo "jsdl: $jsdl_said" >&2; else jsdl_failure=$jsdl_said; fi
        return 1
    done
}

# In the background, so that the script still hears signals.
jsdl_try_to_move() {
    local jsdl_result=1 jsdl_polls=0 jsdl_log=${jsdl_home:+$jsdl_folder/transfer.log}
    # These are for the application. One that came as the transfer ended would make bash lose its status.
    trap '' USR1 USR2
    set -m
    (
        [[ -z $jsdl_log ]] || exec 2>"$jsdl_log"
        # Whatever the site's prologue set, no password is traced or exported.
        set +xa
        shopt -s dotglob nullglob
        PATH=$PATH:/usr/bin:/bin
        "${@:2}" >&2
    ) </dev/null &
    jsdl_mover=$!
    set +m
    while [[ $jsdl_state && $1 == fetch* && -z $jsdl_stopped ]] && kill -0 "$jsdl_mover" 2>/dev/null; do
        jsdl_look
        if ((jsdl_polls++ < 20)); then command -p sleep 0.005; else command -p sleep 0.1; fi
    done
    [[ $jsdl_stopped ]] || { wait "$jsdl_mover" && jsdl_result=0; }
    jsdl_stop_mover
    jsdl_trap_signals
    [[ ! -e $jsdl_draft/keep ]] || jsdl_keeps=yes
    # The draft serves the next file too, if it is empty or has only a link to a file that was sent.
    [[ $jsdl_result == 0 && -z $jsdl_keeps && (! -e $jsdl_draft/data || ($jsdl_is_sending && -f $jsdl_draft/data)) ]] ||
        jsdl_drop_draft
    if [[ -s $jsdl_log ]]; then
        command -p cat -- "$jsdl_log" >&2
        jsdl_said=$(command -p tail -n 3 -- "$jsdl_log" | command -p tr -s '\r\n' '  ')
    fi
    return "$jsdl_result"
}

jsdl_stop_mover() {
    [[ -z $jsdl_mover ]] || { kill -KILL -- "-$jsdl_mover" && kill -0 "$jsdl_mover" && wait "$jsdl_mover"; }
    jsdl_mover=
} 2>/dev/null

# jsdl_choose_draft PLACE: on the same file system, so that a rename finishes the transfer.
jsdl_choose_draft() {
    local draft=${1%/*}/$jsdl_unfinished
    [[ ! -d $1 ]] || draft=$1/$jsdl_unfinished
    [[ $draft == "$jsdl_draft" ]] || jsdl_drop_draft
    jsdl_draft=$draft
}

jsdl_make_draft() {
    [[ -d $jsdl_draft ]] || mkdir -p -- "$jsdl_draft"
}

jsdl_drop_draft() {
    local size file
    [[ -d $jsdl_draft ]] || return 0
    if [[ -f $jsdl_draft/undo ]] && { read -rd '' size && IFS= read -rd '' file; } <"$jsdl_draft/undo"; then
        command -p truncate --size="$size" -- "$file"
    fi
    [[ ! -L $jsdl_draft/lock ]] || command -p rmdir -- "$(command -p readlink -- "$jsdl_draft/lock")"
    command -p rm -rf -- "$jsdl_draft"
}

jsdl_end_transfers() {
    jsdl_stop_mover
    jsdl_drop_draft
    jsdl_ending[2]+=${jsdl_ending[2]:+${jsdl_failure:+; }}$jsdl_failure
    [[ $jsdl_home ]] || return 0
    command -p rm -f -- "$jsdl_folder/transfer.log"
    # The members of an array share the credentials, and a job that was told to stop may run again. The client removes those.
    [[ ! -d $jsdl_home/credentials || $jsdl_is_array || $jsdl_outcome == continued || ($jsdl_rerunnable && $jsdl_stopped == signal) ]] ||
        command -p rm -rf -- "$jsdl_home/credentials"
}
jsdl_at_end+=(jsdl_end_transfers)

# The rest of this file runs inside a transfer.
jsdl_give_up() {
    printf '%s\n' "$1" >&2
    exit 1
}

# jsdl_confine PATH: to jsdl_base. Sets jsdl_real.
jsdl_confine() {
    if ! jsdl_resolve "$1" || ! jsdl_is_under "$jsdl_real" "$jsdl_base"; then
        jsdl_give_up "a link leads $1 out of $jsdl_base"
    fi
    [[ -z $jsdl_untrusted ]] || jsdl_has_no_link "$1" || jsdl_give_up "$1 leads through a link, which this site does not follow"
}

# jsdl_copy FROM TO: the copy can be changed and removed, even if the original cannot.
jsdl_copy() {
    cp -RLT --remove-destination -- "$1" "$2" && { [[ -f $2 && -w $2 ]] || chmod -R u+w -- "$2"; }
}

# jsdl_place WHOLE PLACE FLAG: a directory is merged with one that is there, so nothing else in that is lost.
# Other jobs may be at the same place. The flag "new" is a dontOverwrite that fails if the place is taken.
jsdl_place() {
    local entry mode
    if [[ -L $2 ]]; then
        jsdl_confine "$2"
        [[ -e $2 ]] || set -- "$1" "$jsdl_real" "$3"
    fi
    if [[ -d $1 ]]; then
        [[ ! -e $2 ]] && mv -T -- "$1" "$2" 2>/dev/null && return
        [[ $3 != dontOverwrite || ! -f $2 ]] || return 0
        mkdir -p -- "$2" || return
        for entry in "$1"/*; do
            jsdl_place "$entry" "$2/${entry##*/}" "$3" || return
        done
    elif [[ $3 == overwrite ]]; then
        # A file that was closed to others stays so.
        if [[ -f $2 ]]; then
            mode=$(stat -L --format=%a -- "$2") || return
            [[ ! -x $1 ]] || printf -v mode %o $((0$mode | 0100))
            chmod "$mode" -- "$1" || return
        fi
        mv -fT -- "$1" "$2"
    elif [[ $3 == append ]]; then
        jsdl_resolve "$2" && jsdl_append "$1" "$jsdl_real"
    elif ! jsdl_create "$1" "$2"; then
        [[ -e $2 ]] || jsdl_give_up "cannot create $2"
        [[ $3 == dontOverwrite ]] || jsdl_give_up "$2 exists, and is kept"
    fi
}

# jsdl_create WHOLE PLACE: a link replaces nothing, even over NFS. Some file systems have none.
jsdl_create() {
    ln -T -- "$1" "$2" 2>/dev/null || { [[ ! -e $2 ]] && mv -nT -- "$1" "$2" && [[ ! -e $1 ]]; }
}
