# Sent to the cluster with every request, and read by a bash there. Requests come on its standard input,
# so that nothing of the user's is seen by a login shell, or in a list of processes.

fail() {
    printf '%s\n' "$1" >&2
    exit 1
}

# run SECONDS INPUT COUNT NAME=VALUE... PROGRAM ARGUMENT...: prints + if the program could be started.
run() {
    printf %s "$2" | {
        set -- "$(type -P timeout)" "$1" "${@:3}"
        # shellcheck disable=SC2046 # names have no spaces
        export -n $(compgen -e) >/dev/null
        # shellcheck disable=SC2046
        export -fn $(compgen -A function)
        (($3 == 0)) || export -- "${@:4:$3}" 2>/dev/null
        [[ -x $(type -P -- "${@:$3+4:1}") ]] || fail 'it is not on PATH'
        printf +
        exec "$1" --signal=KILL "$2" "${@:$3+4}"
    }
}

# login_environment MARK: any shell takes -l alone, and reads this one command alike.
login_environment() {
    echo "exec /bin/sh -c 'echo; echo $1 \`/usr/bin/env -0 | base64 -w0\`'" | "$SHELL" -l 2>/dev/null |
        grep -a -m1 "^$1 " || fail "the login shell, $SHELL, did not run a command"
}

identity() {
    # Where there is no name, id prints the number.
    id -un
    id -gn
    return 0
}

# read_files PATH...: pieces that each end in NUL. + continues a file after a NUL, = ends one, - is none.
read_files() {
    local path piece LC_ALL=C
    for path; do
        if [[ -f $path ]]; then
            while IFS= read -rd '' piece; do printf '+%s\0' "$piece"; done <"$path" &&
                printf '=%s\0' "$piece" && continue
            # It may have been removed just before it was opened.
            [[ ! -e $path ]] || exit
        fi
        is_absent "$path" || fail "cannot read $path"
        printf -- '-\0'
    done
}

# A file behind a folder that cannot be entered is not known to be absent.
is_absent() {
    local folder=${1%/*}
    until [[ -e $folder/ || $folder != */* ]]; do folder=${folder%/*}; done
    [[ -x $folder/ && ! -d $1 ]]
}

# read_part PATH OFFSET MOST: the bytes, and then the size on a line of its own.
read_part() {
    [[ -f $1 ]] || return 0
    # The file is opened once, since it may be removed at any moment.
    {
        dd skip="$2" count="$3" bs=65536 iflag=skip_bytes,count_bytes status=none && stat --printf '\n%s' -
    } <"$1" || [[ ! -e $1 ]]
}

# append DRAFT BASE64 [PATH MODE]: adds a piece to a draft. The last piece comes with the file's name.
append() {
    umask 077
    mkdir -p -- "${1%/*}/" && printf %s "$2" | base64 -d >>"$1" &&
        { [[ -z $3 ]] || { chmod "$4" -- "$1" && mv -fT -- "$1" "$3"; }; } && return
    rm -f -- "$1"
    return 1
}

# forget_absence PATH...: NFS looks again when the folder is opened, and others when the name is to be made.
forget_absence() {
    local path
    for path; do
        [[ -e $path ]] || { : <"${path%/*}" && ! [[ -e $path ]] && link "${path%/*}" "$path"; }
    done 2>/dev/null
    return 0
}

remove() {
    rm -rf -- "$1"
}
