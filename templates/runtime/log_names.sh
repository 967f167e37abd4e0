# jsdl_name_log VARIABLE: fills in the pattern that the variable holds, as sbatch does.
jsdl_name_log() {
    local rest=${!1} name='' value width
    jsdl_number_job
    while [[ $rest =~ ^([^%]*)%([0-9]*)(.)(.*)$ ]]; do
        name+=${BASH_REMATCH[1]} width=$((10#0${BASH_REMATCH[2]})) rest=${BASH_REMATCH[4]}
        case ${BASH_REMATCH[3]} in
            j) value=$jsdl_number ;;
            A) value=$jsdl_array_number ;;
            # This is what Slurm writes for a job that is in no array.
            a) value=${jsdl_array_index:-4294967294} ;;
            u) value=$(command -p id -un) width=0 ;;
            N) value=${HOSTNAME%%.*} width=0 ;;
            *) value=${BASH_REMATCH[3]} width=0 ;;
        esac
        while ((${#value} < width && ${#value} < 10)); do value=0$value; done
        name+=$value
    done
    printf -v "$1" %s "$name$rest"
}

# Sets the plain numbers of the job, of its array and of the member. No two members have the same jsdl_number.
jsdl_number_job() {
    local pair
    jsdl_array_number=${jsdl_job%%[!0-9]*} jsdl_array_index=$jsdl_member
    jsdl_array_number=${jsdl_array_number:-$jsdl_pid}
    for pair in "${jsdl_environment[@]}"; do
        [[ $pair != JSDL_ARRAY_INDEX=* ]] || jsdl_array_index=${pair#*=}
    done
    jsdl_number=${jsdl_own_number:-$jsdl_array_number${jsdl_array_index:+_$jsdl_array_index}}
}
