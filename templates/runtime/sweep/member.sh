# jsdl_cd_subfolder NAME [PROGRAM]: members that would share a file each run in a subfolder of their own.
jsdl_cd_subfolder() {
    local subfolder=./$1.$jsdl_member
    jsdl_refuse_link "$subfolder"
    command -p mkdir -p -- "$subfolder" || jsdl_fail "cannot make the subfolder $subfolder in $PWD"
    cd "$subfolder" || jsdl_fail "cannot enter the subfolder $subfolder in $PWD"
    [[ -z $2 || ! -f ../$2 ]] || command -p ln -sfT -- "../$2" "./$2"
}
