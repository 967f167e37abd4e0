# jsdl_connect URI [CREDENTIAL]: sets jsdl_sftp to the command, and jsdl_remote to the path.
jsdl_connect() {
    local host=${1#*://}
    jsdl_decode "/${host#*/}"
    jsdl_remote=${jsdl_text/#\/\~\//./} host=${host%%/*}
    [[ $jsdl_remote != *[$'\r\n']* ]] || jsdl_give_up 'sftp cannot carry a name with a line break'
    jsdl_log_in "${2-}"
    if [[ $host == *@* ]]; then
        jsdl_decode "${host%@*}"
        jsdl_user=$jsdl_text host=${host##*@}
    fi
    jsdl_sftp=(sftp -o StrictHostKeyChecking=yes -o ConnectTimeout=60 -o ServerAliveInterval=60)
    if [[ $jsdl_password ]]; then
        export SSH_ASKPASS=$jsdl_home/credentials/$jsdl_unfinished SSH_ASKPASS_REQUIRE=force
        # Before 8.4, OpenSSH asks that program only if there is a display.
        export DISPLAY=${DISPLAY:-none} JSDL_CREDENTIAL=$jsdl_home/credentials/$2
        cat >"$SSH_ASKPASS" <<'END'
#!/bin/bash
{ read -r && read -r; } <"$JSDL_CREDENTIAL" && printf '%s\n' "$REPLY"
END
        chmod u+x -- "$SSH_ASKPASS"
        jsdl_sftp+=(-o BatchMode=no -o NumberOfPasswordPrompts=1 -o 'PreferredAuthentications=password,keyboard-interactive')
    fi
    if [[ $host =~ ^(.*):([0-9]+)$ ]]; then
        jsdl_sftp+=(-P "${BASH_REMATCH[2]}") host=${BASH_REMATCH[1]}
    fi
    jsdl_sftp+=(-b - -- "${jsdl_user:+$jsdl_user@}$host")
}

# jsdl_sftp_line COMMAND PATH...: one line for sftp.
jsdl_sftp_line() {
    local line=$1 path
    for path in "${@:2}"; do
        jsdl_escape "$path" 'A-Za-z0-9._/-' backslash
        line+=" $jsdl_text"
    done
    printf '%s\n' "$line"
}

# jsdl_fetch_sftp TO URI [CREDENTIAL]
jsdl_fetch_sftp() {
    local said status
    jsdl_connect "$2" "${3-}"
    said=$(cd -- "${1%/*}" && jsdl_sftp_line 'get -R' "${jsdl_remote%/}" "${1##*/}" | "${jsdl_sftp[@]}" 2>&1 >/dev/null)
    status=$?
    printf '%s' "${said:+$said$'\n'}" >&2
    # It passes over links, and calls that success.
    [[ $status == 0 && $said != *'not a regular file'* ]]
}

# jsdl_connect_to_target FILE URI [CREDENTIAL]: also sets `to` to the file's path there.
jsdl_connect_to_target() {
    jsdl_connect "$2" "${3-}"
    [[ $jsdl_remote != */ || -d $1 ]] || jsdl_remote+=${1##*/}
    [[ "$1${jsdl_folders[*]}${jsdl_leaves[*]}" != *[$'\r\n']* ]] || jsdl_give_up 'sftp cannot carry a name with a line break'
    to=${jsdl_remote%/}
}

# jsdl_stat_sftp FILE URI [CREDENTIAL]: a listing tells only minutes. So each file's time is copied to an empty file of
# the same size, by resuming a download that has nothing left to fetch.
jsdl_stat_sftp() {
    local to leaf said mode size at=-1 sizes=()
    jsdl_connect_to_target "$@"
    said=$(for leaf in "${jsdl_leaves[@]}"; do jsdl_sftp_line '-ls -ln' "$to$leaf"; done)
    # Its ls expands braces even after a backslash, so a ? stands for each.
    said=$("${jsdl_sftp[@]}" <<<"${said//\\[\{\}]/?}" 2>/dev/null)
    while read -r mode _ _ _ size _; do
        if [[ $mode == 'sftp>' ]]; then at=$((at + 1)); elif [[ $mode == -* ]]; then sizes[at]=$size; fi
    done <<<"$said"
    ((${#sizes[@]})) && jsdl_make_draft || return 0
    for at in "${!sizes[@]}"; do
        truncate --size="${sizes[at]}" -- "$jsdl_draft/$at" && jsdl_sftp_line '-reget -p' "$to${jsdl_leaves[at]}" "$jsdl_draft/$at"
    done | "${jsdl_sftp[@]}" &>/dev/null
    for at in "${!sizes[@]}"; do
        jsdl_found[/${jsdl_leaves[at]}]="$(stat --format=%Y -- "$jsdl_draft/$at")000000000 ${sizes[at]}"
        rm -f -- "$jsdl_draft/$at"
    done
}

# jsdl_send_sftp FILE FLAG URI [CREDENTIAL]
jsdl_send_sftp() {
    local leaf to above rename=rename
    jsdl_connect_to_target "$1" "${@:3}"
    # The older kind of rename replaces nothing.
    [[ $2 != dontOverwrite ]] || rename='rename -l'
    if [[ -d $1 ]]; then above=$to; else above=${to%/*}; fi
    {
        jsdl_make_folders "$above"
        for leaf in "${jsdl_folders[@]}"; do
            [[ -z $leaf ]] || jsdl_sftp_line -mkdir "$to$leaf"
            jsdl_sftp_line cd "$to$leaf/"
            jsdl_sftp_line cd
        done
        for leaf in "${jsdl_leaves[@]}"; do
            jsdl_sftp_line put "$1$leaf" "$above/$jsdl_unfinished"
            jsdl_sftp_line "$rename" "$above/$jsdl_unfinished" "$to$leaf"
        done
    } | "${jsdl_sftp[@]}" 2>&1 >/dev/null | jsdl_drop_chatter
    ((PIPESTATUS[1] != 0)) || return 0
    jsdl_sftp_line -rm "$above/$jsdl_unfinished" | "${jsdl_sftp[@]}" &>/dev/null
    return 1
}

jsdl_make_folders() {
    [[ $1 == */* ]] || return 0
    jsdl_make_folders "${1%/*}"
    jsdl_sftp_line -mkdir "$1"
}

# Most of the folders were there already.
jsdl_drop_chatter() {
    local line
    while IFS= read -r line; do
        [[ $line == *mkdir*Failure* || $line == *'create directory: Failure'* ]] || printf '%s\n' "$line" >&2
    done
}
