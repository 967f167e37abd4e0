"""Rewrites the body of a job script for another scheduler, line for line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...model.errors import Fault
from ...model.plan import Plan
from ...model.script import Script
from .body import is_shell, scheduler_calls, shell_name
from .reader import DIALECTS

# Variables that mean the same: Slurm's, PBS's, and their other names, Grid Engine's among them.
_ALIKE = (
    "SLURM_JOB_ID PBS_JOBID SLURM_JOBID JOB_ID",
    "SLURM_JOB_NAME PBS_JOBNAME JOB_NAME",
    "SLURM_SUBMIT_DIR PBS_O_WORKDIR SGE_O_WORKDIR",
    "SLURM_SUBMIT_HOST PBS_O_HOST SGE_O_HOST",
    "SLURM_JOB_PARTITION PBS_QUEUE PBS_O_QUEUE QUEUE",
    "SLURM_ARRAY_TASK_ID PBS_ARRAY_INDEX PBS_ARRAYID SGE_TASK_ID",
    "SLURM_ARRAY_JOB_ID PBS_ARRAY_ID",
    "SLURM_CPUS_PER_TASK NCPUS",
)
_OF_EACH = {
    "slurm": r"SLURM_\w+",
    "pbs": r"PBS_\w+|NCPUS",
    "grid-engine": r"SGE_\w+|JOB_ID|JOB_NAME|QUEUE|NSLOTS|NHOSTS|PE_HOSTFILE",
}
_LISTING = re.compile(r'\bscontrol show hostnames?(?: +"?\$\{?SLURM_(?:JOB_)?NODELIST\}?"?)?(?= *[|)`>;\n])')
_RANK = re.compile(r"\$SLURM_PROCID\b|\$\{SLURM_PROCID\}")


class Body(NamedTuple):
    text: str
    # What must be set before it, as the shell's words.
    variables: dict[str, str]
    faults: list[Fault]


def is_csh(script: Script) -> bool:
    return shell_name(script.interpreter).endswith("csh")


def mpiexec(processes: int) -> str:
    return f'mpiexec -n {processes} -machinefile "$PBS_NODEFILE"'


def without_directives(text: str) -> list[str | None]:
    """The script's lines, with None for each directive that a scheduler would read."""
    lines: list[str | None] = [*text.split("\n")]
    for line in (line for each in DIALECTS.values() for line in each.SYNTAX.lines(text) if not line.unread):
        lines[line.number - 1 : line.last] = [None] * (line.last - line.number + 1)
    return lines


def rewritten(script: Script, to: str, plan: Plan) -> Body:
    """The text with the other scheduler's variables and commands in place of its own."""
    if script.scheduler == to:
        return Body(script.text, {}, [])
    text = _without_slurm_commands(script, plan) if script.scheduler == "slurm" else script.text
    names = {name: group.split()[to == "pbs"] for group in _ALIKE for name in group.split()}
    known = _derived(plan, to) if is_shell(script.interpreter) else {}
    if to == "slurm" and (ncpus := _ncpus(plan)) != plan.shape.cpus_per_process:
        del names["NCPUS"]
        known["NCPUS"] = str(ncpus)
    variables, faults = dict[str, str](), list[Fault]()
    mention = re.compile(rf"(\$\{{?\??)?\b({_OF_EACH[script.scheduler]})\b(?!=)")
    assigned = {first or second for first, second in re.findall(r"\b(\w+)=|\bsetenv +(\w+)", text)}

    def renamed(number: int, line: str) -> str:
        def name_there(found: re.Match[str]) -> str:
            sign, name = found[1] or "", found[2]
            # PBS's ids are not numbers, and cannot be reckoned with.
            is_number = names.get(name) == "PBS_JOBID" and "((" in line
            if name in known and (is_number or name not in names):
                variables[name] = known[name]
            elif name in names and (sign or "_" in name):
                return sign + names[name]
            elif name not in assigned and (sign or "_" in name):
                cause = f"{DIALECTS[to].SYNTAX.title} has no such variable"
                faults.append(Fault(element=name, line=number, cause=cause, mend="rewrite the line"))
            return found[0]

        return line if line.lstrip().startswith("#") else mention.sub(name_there, line)

    text = "\n".join(renamed(*each) for each in enumerate(text.split("\n"), 1))
    # Slurm makes no folder for a job, and a script that sets TMPDIR before it reads it needs none.
    if to == "slurm" and (first := re.search(r"(?m)^[^#\n]*?(\$\{?)?\bTMPDIR\b", text)) and first[1]:
        variables["TMPDIR"] = '"`mktemp -d`"'
    return Body(text, variables, [*faults, *_calls_left(script, text)])


def _ncpus(plan: Plan) -> int:
    """PBS's NCPUS, which is `ompthreads` or else all the CPUs of a chunk, however many tasks share them."""
    return (plan.tasks and (plan.tasks.threads or plan.tasks.cpus_per_node)) or 1


def _without_slurm_commands(script: Script, plan: Plan) -> str:
    if not is_shell(script.interpreter):
        return script.text
    processes, parts, at = plan.shape.least_processes, [], 0
    for call in scheduler_calls(script.text, "slurm"):
        if call.words[0] == "srun" and not call.obstacle and call.starts[0] >= at:
            last = len(call.srun_options)
            parts += [script.text[at : call.starts[0]], mpiexec(processes) if processes > 1 else "env"]
            parts += ["\\\n" * script.text.count("\n", call.starts[0], call.starts[last])]
            at = call.starts[last] + len(call.words[last])
    text = _LISTING.sub("uniq $PBS_NODEFILE", "".join([*parts, script.text[at:]]))
    text = re.sub(r"(?m)^([ \t]*)env (?=[\w./$])(?!\w+=)", r"\1", text)
    return text if is_csh(script) else _RANK.sub("${PMI_RANK:-${PMIX_RANK:-0}}", text)


def _calls_left(script: Script, text: str) -> Iterator[Fault]:
    for call in (
        scheduler_calls(text, "slurm") if script.scheduler == "slurm" and is_shell(script.interpreter) else ()
    ):
        if not call.obstacle:
            yield Fault(
                element=call.name, line=call.line, cause="PBS has no such command", mend="rewrite the line"
            )


def _derived(plan: Plan, to: str) -> dict[str, str]:
    """The variables that the other scheduler lacks, and whose values are known or take one command."""
    shape = plan.requested_shape
    nodes = "$SLURM_JOB_NUM_NODES" if to == "slurm" else '"`sort -u $PBS_NODEFILE | wc -l`"'
    nodes = str(shape.nodes.least) if plan.tasks and plan.tasks.nodes and shape.nodes else nodes
    groups = {
        "SLURM_JOB_NUM_NODES SLURM_NNODES PBS_NUM_NODES NHOSTS": nodes,
        "SLURM_NTASKS SLURM_NPROCS PBS_NP": str(shape.least_processes),
        "SLURM_NTASKS_PER_NODE PBS_NUM_PPN": str(shape.usual_crowd),
        "SLURM_CPUS_ON_NODE": str(shape.least_cpus_on_a_node),
        "SLURM_GPUS_ON_NODE SLURM_GPUS_PER_NODE": str(plan.amounts.gpus_per_node or 0),
        "SLURM_JOB_NODELIST SLURM_NODELIST": '"`uniq $PBS_NODEFILE | paste -sd,`"',
        "SLURM_TASKS_PER_NODE": f"'{shape.usual_crowd}(x{nodes})'" if nodes.isdigit() else "",
        "SLURM_JOB_ID SLURM_JOBID JOB_ID": "\"`echo $PBS_JOBID | grep -o '^[0-9]*'`\"",
        "NSLOTS": str(shape.total_cpus),
        "PBS_ENVIRONMENT": "PBS_BATCH",
        "PBS_O_HOME": "$HOME",
        "PBS_NODEFILE": '"`mktemp`"; srun /usr/bin/printenv SLURMD_NODENAME | sort > $PBS_NODEFILE',
    }
    return {name: value for names, value in groups.items() for name in names.split() if value}
