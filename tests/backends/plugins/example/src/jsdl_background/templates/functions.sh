jsdl_identify() {
    jsdl_job=$$
}

jsdl_list_hosts() {
    jsdl_hosts=(localhost) jsdl_cpus=("$jsdl_total_cpus")
}

jsdl_print_remote_shell() {
    printf '%s\n' '#!/bin/sh' shift 'exec /bin/sh -c "$*"'
}
