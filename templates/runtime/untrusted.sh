# The document is not trusted. Its paths stay in the job's directory as written, so only a link could lead out.
jsdl_has_no_link() {
    local real
    real=$(command -p realpath -m -- "$1") && [[ $real == "$(command -p realpath -ms -- "$1")" ]]
}

jsdl_refuse_link() {
    jsdl_has_no_link "$1" || jsdl_fail "$1 leads through a link, which this site does not follow"
}

# Before each attempt, since the last may have left links.
jsdl_check_arguments() {
    local text
    for text in "$jsdl_stdin" "$jsdl_stdout" "$jsdl_stderr"; do
        [[ -z $text ]] || jsdl_refuse_link "$text"
    done
    for text in "${jsdl_command[*]:1}" "${jsdl_environment[@]#*=}"; do
        [[ -z $text ]] || jsdl_refuse_named_links . "$text"
    done
}

# jsdl_refuse_named_links FOLDER TEXT: a program may find a path anywhere in a text, as in -fFILE or a,b.
jsdl_refuse_named_links() {
    local entry
    [[ -r $1 ]] || jsdl_fail "cannot look for links in $1"
    for entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
        if [[ "$2 " == *"${entry##*/}"[![:alnum:]]* ]]; then
            [[ ! -L $entry ]] || jsdl_fail "the application is given the name of $entry, a link, which this site does not follow"
            [[ ! -d $entry ]] || jsdl_refuse_named_links "$entry" "$2"
        fi
    done
}

# Never a file of the job's directory, which the document may have put there.
jsdl_find_program() {
    jsdl_program=$(jsdl_with PATH type -P -- "$1")
    [[ $jsdl_program == /* && -x $jsdl_program ]] || jsdl_fail "the site's application $1 is not installed on this node"
}

# A hard link, so that the client reads this very file, whatever is later put in its place.
jsdl_link_stream() {
    [[ $1 -ef $2 ]] || command -p ln -fPT -- "$1" "$2"
}
