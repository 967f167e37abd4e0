jsdl_fate() {
    jsdl_pbs qstat "$1" &>/dev/null
    # Any other status is of a job that PBS still has, or of a server that does not answer.
    case $? in
        35 | 153) ;;
        *) echo live && return ;;
    esac
    jsdl_read "$2/record"
    [[ ${jsdl_fields[reason]} != node-failure ]] || { echo 'node failure' && return; }
    case $(jsdl_pbs qstat -f -w -x "$1" 2>/dev/null; tail -qc 4096 -- {"$2","${2%/*}"}"/$1.OU" 2>/dev/null)$'\n' in
        *'  Exit_status = -'[4-6]$'\n'* | *'  Exit_status = -14'* | *'  Exit_status = -20'*) echo 'node failure' ;;
        *'PBS: job killed: node '* | *'  substate = 93'*'  Exit_status = 0'*) echo 'node failure' ;;
        *' terminated by Scheduler@'* | *'  Exit_status = -1'[125]$'\n'*) echo preempted ;;
        *'  Exit_status = -2'[67]* | *'PBS: job killed: mem '* | *'PBS: job killed: vmem '*) echo 'out of memory' ;;
        *'jsdl: exit code 137'*'Cgroup mem'* | *'Cgroup mem'*' exceeded: '*[Kk]ill*) echo 'out of memory' ;;
        *'  Exit_status = -29'* | *'PBS: job killed: walltime'*) echo 'time limit' ;;
        *'  Exit_status = -'* | *'  substate = 91'* | *'PBS: job killed: '*) echo stopped ;;
        *'  substate = '*) ;;
        # With no history: only a job whose first host is lost ends with neither its record nor its log.
        *) [[ ! -e $2/claim || ${#jsdl_fields[@]} != 0 || -e $2/$1.OU || -e ${2%/*}/$1.OU ]] || echo 'node failure' ;;
    esac
}
