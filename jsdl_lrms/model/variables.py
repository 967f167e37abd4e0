"""Variables that neither a document nor a site profile may set for a job."""

import re

# Bash will not set these, or does more than set them: some it evaluates, as arithmetic or as code.
OF_THE_SHELL = re.compile(
    r"_|BASH|BASH_\w*|BASHOPTS|BASHPID|COMP_(CWORD|KEY|LINE|POINT|TYPE|WORDBREAKS|WORDS)"
    r"|COPROC|DIRSTACK|EPOCH(SECONDS|REALTIME)|E?UID|EXECIGNORE"
    r"|FUNCNAME|FUNCNEST|GLOBIGNORE|GROUPS|HISTCMD|IFS|LINENO|MAILCHECK|OLDPWD|OPT(ARG|ERR|IND)|PIPESTATUS"
    r"|POSIXLY_CORRECT|PPID|PS[0-4]|PWD|S?RANDOM|SECONDS|SHELLOPTS|SHLVL"
)
OF_THE_SCRIPT = re.compile(
    r"jsdl_\w*|JSDL_(NODES|HOSTS|PROCESSES|THREADS|RANK|SIZE_FILE|TOKEN|LOCAL_JOB|TASK_\w*)"
)
