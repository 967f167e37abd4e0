# After a lost reply the client may bar the array, by making a link of this name first.
jsdl_pass_gate() {
    local gate=$jsdl_home/gate
    [[ -d $gate ]] || command -p mkdir -m 700 -- "$gate" 2>/dev/null || [[ -d $gate ]] && return
    echo "jsdl: these jobs were withdrawn, or the nodes cannot write in $jsdl_home" >&2
    exit 73
}

# jsdl_cd_subfolder NAME [PROGRAM]: members that would share a file each run in a subfolder of their own.
jsdl_cd_subfolder() {
    local subfolder=./$1.$jsdl_member
    jsdl_refuse_link "$subfolder"
    command -p mkdir -p -- "$subfolder" || jsdl_fail "cannot make the subfolder $subfolder in $PWD"
    cd "$subfolder" || jsdl_fail "cannot enter the subfolder $subfolder in $PWD"
    [[ -z $2 || ! -f ../$2 ]] || command -p ln -sfT -- "../$2" "./$2"
}
