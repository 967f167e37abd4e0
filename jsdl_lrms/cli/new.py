"""jsdl new."""

from collections.abc import Sequence
from typing import Any

import click

from ..model.errors import refusal
from ..model.job import Application, Job, Level, Parallel, Resources, Spmd
from ..model.ranges import Range
from ..model.vocabulary import VARIATION_PREFIX
from .options import COUNTS, DURATION, SIZE
from .terminal import Command

_VARIATIONS = {
    "mpi": "MPI",
    "openmpi": "OpenMPI",
    "mpich": "MPICH2",
    "intelmpi": "IntelMPI",
    "mvapich2": "MVAPICH2",
}


@click.command(cls=Command, context_settings={"allow_interspersed_args": False})
@click.argument("command", metavar="-- COMMAND [ARGUMENT]...", nargs=-1, required=True)
@click.option("--name", metavar="NAME", help="The job's name.")
@click.option("--nodes", type=COUNTS, help="How many nodes: 4, or a range such as 2-8, 4- or 1,2,4.")
@click.option("--processes", type=COUNTS, help="MPI processes in all; a count or a range.")
@click.option(
    "--processes-per-node", type=click.IntRange(min=1), metavar="N", help="MPI processes on each node."
)
@click.option("--threads", type=COUNTS, help="Threads of each process; a count or a range.")
@click.option("--mpi", metavar="NAME", help="MPI (any, the default), OpenMPI, MPICH, or another launcher.")
@click.option("--cpus-per-node", type=COUNTS, help="CPUs on each node; by default one for each thread.")
@click.option("--memory", type=SIZE, help="Memory on each node: 512M, 4G.")
@click.option("--gpus", type=click.IntRange(min=1), metavar="N", help="GPUs on each node.")
@click.option("--exclusive", is_flag=True, help="Share the nodes with no other job.")
@click.option("--walltime", type=DURATION, help="The time limit: 90m, 2h, 1:30:00.")
@click.option("--queue", metavar="NAME", help="The queue, or partition.")
@click.option("--account", metavar="NAME", help="The account to charge.")
@click.option("--module", "modules", metavar="NAME", multiple=True, help="Load this module; repeatable.")
@click.option(
    "--env", "variables", metavar="NAME=VALUE", multiple=True, help="Set this variable; repeatable."
)
@click.option("--directory", "working_directory", metavar="PATH", help="The working directory.")
@click.option("--input", metavar="PATH", help="The file for standard input.")
@click.option("--output", metavar="PATH", help="The file for standard output.")
@click.option("--error", metavar="PATH", help="The file for standard error.")
def new(command: Sequence[str], variables: Sequence[str], **given: Any) -> None:
    """Print a JSDL document for a command.

    With --processes, --processes-per-node or --mpi, the command is an MPI program. Otherwise it starts once.
    """
    from ..formats.jsdl.writer import dumps

    if malformed := [text for text in variables if "=" not in text]:
        raise refusal(f"--env {malformed[0]} has no value", "write NAME=VALUE")
    for option in ("nodes", "processes", "threads", "cpus_per_node"):
        if given[option] and 0 in given[option]:
            raise refusal(f"--{option.replace('_', '-')} must be at least 1")
    spmd, parallel = _launch(given["processes"], given["processes_per_node"], given["threads"], given["mpi"])
    application = Application(
        executable=command[0],
        arguments=command[1:],
        environment=dict(text.split("=", 1) for text in variables),
        spmd=spmd,
        parallel=parallel,
        **{field: given[field] for field in ("working_directory", "input", "output", "error")},
    )
    resources = Resources(
        total_resource_count=given["nodes"],
        individual_cpu_count=given["cpus_per_node"],
        individual_physical_memory=None if given["memory"] is None else Range.at_least(given["memory"]),
        individual_gpu_count=given["gpus"],
        exclusive_execution=given["exclusive"] or None,
        wall_time=given["walltime"],
        queue=given["queue"],
        modules=given["modules"],
    )
    projects = [given["account"]] if given["account"] else []
    job = Job(name=given["name"], projects=projects, application=application, resources=resources)
    click.echo(dumps(job).encode(), nl=False)


def _launch(
    processes: Range | None, per_node: int | None, threads: Range | None, mpi: str | None
) -> tuple[Spmd | None, Parallel | None]:
    """SPMD where it can say it, since more systems read that; ranges need parallel levels."""
    if not (processes or per_node or mpi):
        return None, Parallel(type="openmp", levels=[Level(parallelism=threads)]) if threads else None
    name = mpi or "MPI"
    spmd = Spmd(
        variation=VARIATION_PREFIX + _VARIATIONS[name.lower()] if name.lower() in _VARIATIONS else name,
        processes=_single(processes),
        processes_per_host=per_node,
        threads=_single(threads),
    )
    if all(counts is None or _single(counts) is not None for counts in (processes, threads)):
        return spmd, None
    levels = [Level(parallelism=processes), *([Level(parallelism=threads)] if threads else [])]
    return spmd if per_node or mpi else None, Parallel(type="mpi_openmp" if threads else "mpi", levels=levels)


def _single(counts: Range | None) -> int | None:
    is_single = counts and len(counts.intervals) == 1 and counts.intervals[0].is_point
    return int(counts.intervals[0].low) if counts and is_single else None
