# jsdl_rsync OPTION...: the login is in its environment, which only the owner can read.
jsdl_rsync() {
    USER=${jsdl_user:-${USER-}} RSYNC_PASSWORD=$jsdl_password \
        rsync --no-motd --protect-args --copy-links --executability --contimeout=60 --timeout=300 "$@"
}

# jsdl_split_rsync_uri URI: sets jsdl_remote to the URI of its module, and jsdl_text to the path in that.
jsdl_split_rsync_uri() {
    [[ $1 =~ ^(rsync://[^/]*/[^/]*)/?(.*) ]]
    # With ./ in front, the server takes no name for an option.
    jsdl_remote=${BASH_REMATCH[1]}/./
    jsdl_decode "${BASH_REMATCH[2]}"
}

# jsdl_fetch_rsync TO URI [CREDENTIAL]
jsdl_fetch_rsync() {
    local from
    jsdl_log_in "${3-}"
    jsdl_split_rsync_uri "$2"
    from=${jsdl_text%/}
    # The server would take these for a pattern.
    if [[ $from == *[[*?]* ]]; then
        jsdl_escape "$from" "!][*?\\\\" backslash
        from=$jsdl_text
    fi
    # Without --recursive it passes over a directory, and so tells which of the two this is.
    [[ -z $from ]] || jsdl_rsync --quiet -- "$jsdl_remote$from" "$1" || exit
    [[ -f $1 ]] || jsdl_rsync --recursive --chmod=u+w -- "$jsdl_remote${from:+$from/}" "$1"
}

# jsdl_send_rsync FILE FLAG URI [CREDENTIAL]
jsdl_send_rsync() {
    local from=$1 said options=(--ignore-times --delay-updates --out-format=%i)
    jsdl_log_in "${4-}"
    jsdl_split_rsync_uri "$3"
    [[ $jsdl_text != *[[*?]* ]] || jsdl_give_up 'the server would take a target with *, ? or [ for a pattern'
    [[ ! -d $from ]] || from+=/ options+=(--from0 --files-from=-)
    [[ $2 != dontOverwrite ]] || options+=(--ignore-existing)
    said=$(jsdl_list_for_rsync "${jsdl_folders[@]:1}" "${jsdl_leaves[@]}" | jsdl_rsync "${options[@]}" -- "$from" "$jsdl_remote$jsdl_text") || exit
    # It prints one < for each file that it sent.
    said=${said//[!<]/}
    [[ $2 != dontOverwrite ]] || ((${#said} == ${#jsdl_leaves[@]})) || jsdl_give_up 'the target exists, and is kept'
}

jsdl_list_for_rsync() {
    (($# == 0)) || printf '%s\0' "$@"
}

# jsdl_stat_rsync FILE URI [CREDENTIAL]
jsdl_stat_rsync() {
    local said line leaf='' options=()
    jsdl_log_in "${3-}"
    jsdl_split_rsync_uri "$2"
    if [[ -d $1 ]]; then
        jsdl_text=${jsdl_text:+${jsdl_text%/}/} options=(--from0 --files-from=-)
    elif [[ -z $jsdl_text || $jsdl_text == */ ]]; then
        jsdl_text+=${1##*/}
    fi
    said=$(jsdl_list_for_rsync "${jsdl_leaves[@]}" | TZ=UTC LC_ALL=C jsdl_rsync --list-only "${options[@]}" -- "$jsdl_remote$jsdl_text" . 2>/dev/null)
    # 3 and 23 say that some are not there.
    [[ $? =~ ^(0|3|23)$ ]] || jsdl_find_nothing_out
    while IFS= read -r line; do
        [[ $line =~ ^-[^\ ]+\ +([0-9,]+)\ ([0-9/]+\ [0-9:]+)\ (.*) ]] || continue
        # It writes an odd byte as \#OCTAL.
        line=${BASH_REMATCH[3]//\\/\\\\}
        [[ ! -d $1 ]] || printf -v leaf /%b "${line//\\\\#/\\0}"
        jsdl_found[/$leaf]="$(date -u +%s --date="${BASH_REMATCH[2]}")000000000 ${BASH_REMATCH[1]//,/}"
    done <<<"$said"
}
