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

# jsdl_send_sftp FILE FLAG URI [CREDENTIAL]
jsdl_send_sftp() {
    local leaf to above rename=rename
    jsdl_connect "$3" "${4-}"
    [[ $jsdl_remote != */ || -d $1 ]] || jsdl_remote+=${1##*/}
    [[ "$1${jsdl_folders[*]}${jsdl_leaves[*]}" != *[$'\r\n']* ]] || jsdl_give_up 'sftp cannot carry a name with a line break'
    to=${jsdl_remote%/}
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
