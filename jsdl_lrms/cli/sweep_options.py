"""The options that make a sweep of the job of `new` or `run`."""

from collections.abc import Mapping
from typing import Any

import click

from ..model.columns import names_in_braces
from ..model.errors import refusal
from ..model.job import Job
from ..model.script import array_indices
from ..model.sweep import Sweep
from ..model.table import Table
from .options import Parsed
from .terminal import tell


def _indices(text: str) -> range | list[int]:
    if "%" in text:
        raise ValueError("give the number after % as --max-running")
    return array_indices(text)


SWEEP_OPTIONS = [
    click.Option(
        ["--table"],
        type=click.File("rb"),
        metavar="FILE",
        help="A member for each row of this CSV or TSV file; {column} is its value.",
    ),
    click.Option(
        ["-a", "--array"],
        type=Parsed("indices", _indices),
        help="A member for each of these numbers, which is {index}: 1-100, 0-20:5 or 1,4,9.",
    ),
]


def swept(job: Job, values: Mapping[str, Any]) -> Job | Sweep:
    """The sweep that the values of `SWEEP_OPTIONS` ask for; with none of them, the job."""
    file, indices = values["table"], values["array"]
    if file and indices:
        raise refusal("--table and --array each give the members", "use one of them")
    if indices:
        return Sweep(job, indices if isinstance(indices, range) else ({"index": each} for each in indices))
    if not file:
        return job
    from ..formats.table import read_table

    table = read_table(file, getattr(file, "name", "<stdin>"), names_in_braces(job))
    _warn_of_seconds(table, str(job.resources.wall_time))
    return Sweep(job, table)


def _warn_of_seconds(table: Table, wall_time: str) -> None:
    """Says how a plain number is read, since sbatch would take it for minutes."""
    for name, times in table.columns.items():
        if wall_time == f"{{{name}}}" and any(each.strip().isdecimal() for each in times):
            tell(f"warning: the plain numbers of {name} are read as seconds; for minutes, write {wall_time}m")
