# jsdl_largest LIMIT SIZE...: prints the largest size that is not above the limit, or else the first. A size may be LOW-HIGH.
jsdl_largest() {
    local limit=$1 best=${2%-*} size
    for size in "${@:2}"; do
        ((${size%-*} > limit)) || best=$((${size#*-} < limit ? ${size#*-} : limit))
    done
    echo "$best"
}

# jsdl_fit_nodes SIZE...: takes as many of the job's nodes as one of these sizes can use.
jsdl_fit_nodes() {
    jsdl_take_nodes
    local granted=$JSDL_NODES
    JSDL_NODES=$(jsdl_largest "$granted" "$@")
    ((JSDL_NODES <= granted)) || jsdl_fail "the job was given $granted nodes, and needs $JSDL_NODES"
    ((JSDL_NODES == granted)) || jsdl_give_back_nodes "$granted"
    jsdl_hosts=("${jsdl_hosts[@]:0:JSDL_NODES}") jsdl_cpus=("${jsdl_cpus[@]:0:JSDL_NODES}")
}

# jsdl_fit_cpus SIZE...: a node may come with more CPUs than the document allows the job to use.
jsdl_fit_cpus() {
    local node
    for node in "${!jsdl_cpus[@]}"; do
        jsdl_cpus[node]=$(jsdl_largest "${jsdl_cpus[node]}" "$@")
    done
}

jsdl_all_cpus() {
    local IFS=+
    echo $((${jsdl_cpus[*]}))
}

jsdl_fewest_cpus() {
    local fewest=${jsdl_cpus[0]} count
    for count in "${jsdl_cpus[@]}"; do
        ((count >= fewest)) || fewest=$count
    done
    echo "$fewest"
}

# jsdl_fit_threads PROCESSES_ON_A_NODE 'SIZE...'...: prints the most threads for each level, from the outermost.
jsdl_fit_threads() {
    local cpus taken=$1 levels='' count inner least sizes
    cpus=$(jsdl_fewest_cpus)
    while shift && (($#)); do
        least=1
        for inner in "${@:2}"; do least=$((least * ${inner%%[- ]*})); done
        read -ra sizes <<<"$1"
        count=$(jsdl_largest $((cpus / (taken * least))) "${sizes[@]}")
        taken=$((taken * count)) levels+=,$count
    done
    echo "${levels#,}"
}
