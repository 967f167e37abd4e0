jsdl_tokens_met=$'\1' jsdl_unfilled=()

# jsdl_fill FILE TEMPLATE TOKEN VALUE...: writes the member's copy of a template file.
jsdl_fill() {
    local LC_ALL=C file=$1 template=$2 draft=$1.$jsdl_pid text marks=() at
    shift 2
    for at in "$template" "$file" "$draft"; do jsdl_refuse_link "$at"; done
    [[ -f $template && -r $template ]] || jsdl_fail "cannot read the template file $template from $PWD"
    [[ $template == "$file" ]] || jsdl_unfilled+=("$template")
    if IFS= read -rd '' text <"$template" || [[ $text == *[$'\1\2\3']* ]]; then
        jsdl_fail "the template file $file is not text"
    fi
    # By way of marks that no text holds, so that a token inside a value stays as it is.
    for ((at = 1; at < $#; at += 2)); do
        printf -v "marks[at + 1]" '\1%*s\3' "$at" ''
        marks[at + 1]=${marks[at + 1]// /$'\2'}
        [[ $text != *"${!at}"* ]] || jsdl_tokens_met+=${!at}$'\1'
        text=${text//"${!at}"/"${marks[at + 1]}"}
    done
    for at in "${!marks[@]}"; do
        text=${text//"${marks[at]}"/"${!at}"}
    done
    if ! { command -p mkdir -p -- "${file%/*}" && printf %s "$text" >"$draft" &&
        command -p chmod --reference="$template" -- "$draft" && command -p mv -fT -- "$draft" "$file"; }; then
        jsdl_fail "cannot write $file in $PWD"
    fi
}

# jsdl_need_tokens TOKEN...: one that is in no template would leave the members alike.
jsdl_need_tokens() {
    local token
    for token; do
        [[ $jsdl_tokens_met == *$'\1'"$token"$'\1'* ]] ||
            jsdl_fail "the FileToken $token is in no template file; check its spelling"
    done
}

# A path to a template itself would leave the members alike. An untrusted job has no such path, and a check of its own.
[[ $jsdl_untrusted ]] || jsdl_check_arguments() {
    local path template
    for path in "$jsdl_stdin" "${jsdl_command[@]}" "${jsdl_command[@]#*=}" "${jsdl_environment[@]#*=}"; do
        for template in "${jsdl_unfilled[@]}"; do
            [[ ! $path -ef $template ]] || jsdl_fail "$path is the template itself; for the member's copy write just ${template#../}"
        done
    done
}
