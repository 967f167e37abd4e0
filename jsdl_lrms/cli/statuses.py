"""Showing statuses, once or as they change."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence

import click

from ..model.status import State, Status
from .terminal import NOT_FINISHED, UNKNOWN, plain, tell

_HEADINGS = ("ID", "NAME", "NATIVE", "STATE", "SIZE", "MESSAGE")
_MOST_LIVE_ROWS = 20


def print_statuses(statuses: Sequence[Status], as_json: bool, err: bool = False) -> None:
    lines = [json.dumps(status.as_dict()) for status in statuses] if as_json else _table(statuses)
    for line in lines if statuses else ():
        click.echo(line, err=err)


def exit_status(statuses: Sequence[Status]) -> int:
    states = {status.state for status in statuses}
    return UNKNOWN if State.UNKNOWN in states else NOT_FINISHED if states - {State.FINISHED} else 0


def followed(changes: Iterator[Status]) -> dict[str, Status]:
    """Shows the changes on stderr, and returns each job's last status."""
    return _live(changes) if sys.stderr.isatty() else _line_by_line(changes)


def state_of(status: Status) -> str:
    return f"{status.state} ({status.reason})" if status.reason else status.state


def aligned(rows: Iterable[Sequence[object]]) -> list[str]:
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def _table(statuses: Iterable[Status]) -> list[str]:
    rows = [
        (
            status.id,
            (status.name or "")[:40],
            status.native_id or "-",
            state_of(status),
            _size(status),
            status.message,
        )
        for status in statuses
    ]
    return aligned([_HEADINGS, *rows])


def _size(status: Status) -> str:
    return f"{status.nodes}n {status.processes}p {status.threads}t" if status.nodes else "-"


def _line_by_line(changes: Iterator[Status]) -> dict[str, Status]:
    latest: dict[str, Status] = {}
    for status in changes:
        before, latest[status.id] = latest.get(status.id), status
        news = before is None or (before.state, before.message) != (status.state, status.message)
        if news and status.state in (State.PENDING, State.HELD, State.SUSPENDED):
            tell(f"{status.id} is {status.state}: {status.message}")
    return latest


def _live(changes: Iterator[Status]) -> dict[str, Status]:
    from rich.console import Console, Group
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    latest: dict[str, Status] = {}
    spinner = Spinner("dots", "waiting; Ctrl-C leaves the jobs running")
    with Live(spinner, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        for status in changes:
            latest[status.id] = status
            lines = _table(list(latest.values())[:_MOST_LIVE_ROWS])
            display.update(Group(*map(Text, lines), spinner))
    return latest
