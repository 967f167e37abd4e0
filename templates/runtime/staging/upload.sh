# jsdl_fetch_content TO UPLOAD
jsdl_fetch_content() {
    cat -- "$jsdl_home/uploads/$2" >"$1"
}

# jsdl_fetch_upload TO UPLOAD: its pieces hold, for each entry, "KIND MODE SIZE NAME", a NUL and the content.
jsdl_fetch_upload() {
    local header kind mode size file mask
    mask=$(umask)
    while IFS= read -rd '' header; do
        read -r kind mode size _ <<<"$header"
        file=$1${header#* .}
        printf -v mode %o $((0$mode & ~mask))
        case $kind in
            end) return ;;
            directory) mkdir --mode="$mode" -- "$file" ;;
            file) head -c "$size" >"$file" && chmod "$mode" -- "$file" ;;
        esac || return
    done < <(cat -- "$jsdl_home/uploads/$2"/[0-9]* </dev/null)
    jsdl_give_up 'the upload is not whole'
}

# A script that no store knows has no uploads, and uses these two.
# jsdl_fetch_base64 TO TEXT
jsdl_fetch_base64() {
    base64 -d <<<"$2" >"$1"
}

# jsdl_fetch_copy TO PATH
jsdl_fetch_copy() {
    jsdl_copy "$2" "$1"
}
