"""Finds the variables of its own scheduler's that a job script reads, and would not get on another."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ...model.script import Script
from .body import is_shell

_PREFIXES = {"slurm": "SLURM_", "pbs": "PBS_", "grid-engine": "SGE_"}
# What templates/runtime/job_script sets, without the prefix.
_GIVEN = {
    "slurm": """
        ARRAY_JOB_ID ARRAY_TASK_COUNT ARRAY_TASK_ID ARRAY_TASK_MAX ARRAY_TASK_MIN ARRAY_TASK_STEP CPUS_ON_NODE
        CPUS_PER_TASK EXPORT_ENV GPUS_ON_NODE GPUS_PER_NODE JOBID JOB_ACCOUNT JOB_CPUS_PER_NODE JOB_ID
        JOB_NAME JOB_NODELIST JOB_NUM_NODES JOB_PARTITION JOB_USER LOCALID MEM_PER_CPU MEM_PER_NODE NNODES
        NODEID NODELIST NPROCS NTASKS NTASKS_PER_NODE PROCID RESTART_COUNT SUBMIT_DIR SUBMIT_HOST
        TASKS_PER_NODE TMPDIR
    """,
    "pbs": """
        ACCOUNT ARRAYID ARRAY_ID ARRAY_INDEX ENVIRONMENT JOBDIR JOBFS JOBID JOBNAME NODEFILE NODENUM NP
        NUM_NODES NUM_PPN O_HOME O_HOST O_LOGNAME O_PATH O_QUEUE O_SHELL O_WORKDIR QUEUE TASKNUM
    """,
    "grid-engine": """
        CWD_PATH O_HOME O_HOST O_LOGNAME O_PATH O_WORKDIR STDERR_PATH STDOUT_PATH TASK_FIRST TASK_ID TASK_LAST
        TASK_STEPSIZE
    """,
}


class Missing(NamedTuple):
    name: str
    line: int
    # Whether it is in a line that only prints it.
    is_printed: bool


def given_variables(scheduler: str) -> set[str]:
    return {_PREFIXES[scheduler] + name for name in _GIVEN[scheduler].split()}


def missing_variables(script: Script, known: Collection[str]) -> Iterator[Missing]:
    """Where each is first printed and first used, unless the script sets it or sees whether it is set."""
    if not is_shell(script.interpreter):
        return
    name = rf"{_PREFIXES[script.scheduler]}\w+"
    set_or_tested = rf'\b({name})=|\$\{{({name}):?[-+=]|(?:setenv |\$\?|-[nz] "?\$\{{?)({name})'
    skipped = {
        *known,
        *given_variables(script.scheduler),
        *map("".join, re.findall(set_or_tested, script.text)),
    }
    seen = set()
    for number, line in enumerate(script.text.split("\n"), 1):
        code = re.sub(r"(^|\s)#.*", "", line)
        is_printed = bool(re.fullmatch(r"\s*(echo|printf)\b[^;&|>]*", code))
        for found in re.findall(rf"\$\{{?({name})", code):
            if found not in skipped and (found, is_printed) not in seen:
                seen.add((found, is_printed))
                yield Missing(found, number, is_printed)
