"""What the job script tells srun."""

import re
from collections.abc import Iterator

from ...model.errors import Unreachable
from ...model.launcher import Launcher
from ...model.plan import Plan
from ...script.quoting import Code, quote
from ...transports.base import Reply
from .sbatch import complaint

PLUGINS_COMMAND = ("srun", "--mpi=list")


def pmi_for(pmi: str, plugins: Reply, default: str) -> str | None:
    """Return the value of --mpi for a launcher's protocol, given the site's MpiDefault."""
    if plugins.code:
        raise Unreachable(f"srun failed: {complaint(plugins)}")
    # Cray's MPICH speaks a protocol of its own, and a site may have chosen one of several versions.
    if default.startswith(pmi) or (default, pmi) == ("cray_shasta", "pmi2"):
        return default
    lines = (line for line in (plugins.stdout + plugins.stderr).splitlines() if "error" not in line)
    return pmi if any(re.search(rf"\b{re.escape(pmi)}\b", line) for line in lines) else None


def srun_context(plan: Plan) -> dict[str, object]:
    def starter(launcher: Launcher) -> list[str]:
        return ["srun", "--quiet", Code(f"--mpi={quote(launcher.pmi)}"), Code("--input=0"), *_options(plan)]

    return {"starter": starter, "shrinks": _shrinks(plan)}


def _shrinks(plan: Plan) -> bool:
    # Only srun outlives the loss of a node: mpiexec would end the job.
    by_srun = all(launcher.pmi for launcher in plan.launch.launchers.values())
    return plan.launch.malleable_processes and plan.shape.moldable and by_srun


def _needs_hostfile(plan: Plan) -> bool:
    # srun drops --ntasks-per-node where the last node takes a remainder.
    return plan.shape.has_remainder or plan.shape.actual == "processes"


def _options(plan: Plan) -> Iterator[str]:
    shape, launch = plan.shape, plan.launch
    yield Code(
        '--ntasks="$JSDL_PROCESSES"'
        if shape.moldable or shape.actual
        else f"--ntasks={shape.least_processes}"
    )
    if _needs_hostfile(plan):
        yield Code('--distribution=arbitrary --nodelist="$jsdl_folder/hosts"')
    elif shape.nodes:
        used = min(shape.least_processes, shape.nodes.least)
        all_granted = shape.moldable and used == shape.nodes.least
        yield Code('--nodes="$JSDL_NODES"' if all_granted else f"--nodes={used}")
        if shape.per_node:
            yield Code(f"--ntasks-per-node={shape.per_node}")
    yield from _cpus(plan)
    if plan.amounts.gpus_per_process:
        kind = f"{plan.amounts.gpu_type}:" if plan.amounts.gpu_type else ""
        yield f"--gpus-per-task={kind}{plan.amounts.gpus_per_process}"
    # Ranks that leave with their nodes must not take the others with them.
    yield Code("--no-kill --kill-on-bad-exit=0" if _shrinks(plan) else "--kill-on-bad-exit=1")
    yield from launch.options


def _cpus(plan: Plan) -> Iterator[Code]:
    """Always said again: since 22.05 srun does not take --cpus-per-task from the job."""
    shape, binding = plan.shape, plan.launch.binding
    share = 1 if shape.actual == "processes" else shape.cpus_per_process
    if shape.actual == "threads" or not share:
        yield Code("--overcommit")
        # Left to itself, Slurm would bind all of a process's threads to one CPU.
        binding = binding or "none"
    else:
        varies = any(level.varies for level in shape.threads)
        count = f"JSDL_THREADS > {share} ? JSDL_THREADS : {share}" if varies else str(share)
        if asked := (plan.amounts.memory_per_cpu or 0) // 2**20:
            # Above MaxMemPerCPU, Slurm gives the memory as more CPUs with less each. A step must take them.
            given = f"${{SLURM_MEM_PER_CPU:-{asked}}}"
            count = f"{f'({count})' if varies else count} * (({asked - 1} + {given}) / {given})"
        yield Code(f"--cpus-per-task={count if count.isdecimal() else f'$(({count}))'}")
    if binding:
        yield Code(f"--cpu-bind={binding}")
