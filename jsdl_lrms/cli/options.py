"""Options and kinds of value that several commands take."""

import sys
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, TypeVar

import click

from ..frozen import replace
from ..model.errors import Refused
from ..model.flow import Flow
from ..model.job import Job
from ..model.sweep import Sweep
from ..model.units import parse_counts, parse_duration, parse_size
from . import completion
from .terminal import tell

F = TypeVar("F", bound=Callable[..., Any])


class Parsed(click.ParamType[Any]):
    def __init__(self, name: str, parse: Callable[[str], object]) -> None:
        self.name, self._parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> object:
        try:
            return self._parse(str(value))
        except ValueError as error:
            self.fail(str(error), param, ctx)


def _parse_long_duration(text: str) -> int:
    """Says how a plain number was read, since sbatch would take it for minutes."""
    seconds = parse_duration(text)
    if seconds and text.strip().isdecimal():
        tell(f"warning: the time {seconds} is read as seconds; for minutes, write {seconds}m")
    return seconds


DURATION = Parsed("time", parse_duration)
LONG_DURATION = Parsed("time", _parse_long_duration)
AGE = Parsed("time", lambda text: timedelta(seconds=min(_parse_long_duration(text), 10**10)))
SIZE = Parsed("size", parse_size)
COUNTS = Parsed("count", parse_counts)

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object a line.")
backend = click.option(
    "--backend",
    metavar="NAME",
    shell_complete=completion.backends,
    help="The scheduler; by default the site's, or the one on PATH.",
)
site = click.option(
    "--site",
    metavar="NAME|FILE",
    shell_complete=completion.sites,
    help="The site profile; see `jsdl site list`.",
)
ignore = click.option(
    "--ignore", metavar="ELEMENT", multiple=True, help="Pass over this element or directive; repeatable."
)
ids = click.argument("ids", metavar="ID...", nargs=-1, required=True, shell_complete=completion.ids)


def planning(command: F) -> F:
    """The options that decide how a document is read and planned."""
    for option in reversed(
        [
            backend,
            site,
            click.option("--strict", is_flag=True, help="Refuse deviations, and what cannot be checked."),
            ignore,
            click.option("--queue", metavar="NAME", help="In place of the document's queue."),
            click.option("--account", metavar="NAME", help="In place of the document's project."),
            click.option(
                "--walltime",
                "wall_time",
                type=LONG_DURATION,
                help="In place of the document's wall time: 90m, 2h, 1:30:00.",
            ),
            click.option("--memory", type=SIZE, help="On each node, in place of the document's memory: 4G."),
            click.option(
                "--time-policy",
                type=click.Choice(["worst", "backfill"]),
                help="Ask for the worst execution time, or accept less to start sooner.",
            ),
            click.option(
                "--max-running",
                type=click.IntRange(min=1),
                metavar="N",
                help="Run at most so many members of a sweep or an array at once.",
            ),
            click.option(
                "--workers",
                type=click.IntRange(min=1),
                metavar="N",
                help="Run the members of a sweep inside at most so many scheduler jobs.",
            ),
            click.option(
                "--slots",
                type=click.IntRange(min=1),
                metavar="N",
                help="Run so many members at a time in each worker.",
            ),
        ]
    ):
        command = option(command)
    return command


def read_job(
    file: str, strict: bool, ignore: Sequence[str], arguments: Sequence[str] = ()
) -> Job | Sweep | Flow:
    """With its faults still in it, so that they are reported together with the planner's."""
    from ..formats.jsdl.document import MAX_BYTES_WITH_VALUES
    from ..formats.loading import file_bytes, read

    content = sys.stdin.buffer.read(MAX_BYTES_WITH_VALUES + 1) if file == "-" else file_bytes(file)
    return read(content, "<stdin>" if file == "-" else file, arguments, strict=strict, ignore=ignore)


def in_file(refused: Refused, file: str) -> Refused:
    """A scheduler's refusal, which does not know what document it is about."""
    name = "<stdin>" if file == "-" else file
    return Refused(*(replace(fault, file=fault.file or name) for fault in refused.faults))
