"""jsdl list."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice

import click

from ..client.client import Client
from ..model.status import ENDED, LIVE, State, Status
from ..model.units import format_duration
from . import options
from .statuses import (
    by_state,
    counted,
    job_count,
    print_statuses,
    sampled,
    state_of,
    submission_of,
    summed_up,
)
from .tables import aligned, screen_width, shortened
from .terminal import Command, plain, tell

_RECENT, _MAX_RECENT = timedelta(days=7), 20
_HEADINGS = ("ID", "NAME", "NATIVE", "STATE", "AGE", "ELAPSED")
_SHORTEST_NAME, _LONGEST_COUNTS = 8, 30
_GROUPS = {"live": LIVE, "ended": ENDED}


@click.command("list", cls=Command)
@click.option(
    "--state",
    "states",
    type=click.Choice([*_GROUPS, *map(str, State)]),
    multiple=True,
    help="Only jobs in this state; repeatable.",
)
@click.option("--since", type=options.AGE, help="Only jobs that had not ended this long ago: 2d.")
@click.option("--name", metavar="GLOB", help="Only jobs or flows of this name: 'train*'.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the newest N lines.")
@click.option("--all", "is_all", is_flag=True, help="Every job in the store.")
@options.as_json
def list_jobs(
    states: Sequence[str],
    since: timedelta | None,
    name: str | None,
    limit: int | None,
    is_all: bool,
    as_json: bool,
) -> None:
    """Show live and recent jobs, oldest first.

    A sweep or a flow is one line. With no option, the table has the live jobs and the last 20 that ended
    within a week. Any option, --json too, chooses among all jobs.
    """
    is_brief = not (states or since or name or limit or is_all or as_json)
    wanted = [state for each in states for state in _GROUPS.get(each, [each])] or None
    with Client() as client:
        since = _RECENT if is_brief else since
        statuses = client.lazy_jobs(
            state=wanted, since=since, name=name, limit=limit if as_json else None, newest_first=True
        )
        if as_json:
            print_statuses(client, statuses[::-1], as_json)
            return
        groups = list(islice(statuses.by_submission(), limit))
        over = [own for own in groups if all(each.state in ENDED for each in own.shared())]
        hidden = set(over[_MAX_RECENT:] if is_brief else ())
        shown = [own[::-1] for own in groups[::-1] if own not in hidden]
        for line in _table([_row(client, own) for own in shown]) if shown else ():
            click.echo(line)
        for message in {each.message: None for each in statuses.shared() if each.state is State.UNKNOWN}:
            tell(f"unknown: {message}")
        oldest = client.jobs(limit=1) if is_brief else []
        if hidden or (oldest and oldest[0].submission not in {own[0].submission for own in shown}):
            tell("older jobs are left out; `jsdl list --all` shows them")


def _row(client: Client, own: Sequence[Status]) -> list[str]:
    first = own[0]
    name, native, state = first.name, (first.native_id or "-").partition(".")[0], state_of(first)
    if first.id != first.submission:
        whole, sample = submission_of(client, first.id), sampled(own)
        name, overall = summed_up(sample, whole)
        native, state = "-", _counts(by_state(sample), overall)
        if whole and len(own) < len(whole.jobs):
            # Or the members that a filter chose would pass for the whole.
            state += f" of {len(whole.jobs):,}"
        elif all(status.state is State.FINISHED for status in sample):
            state = f"{job_count(len(own))} finished"
    age = _rough(datetime.now(UTC) - first.submitted, units=1)
    return [first.submission, plain(name or ""), native, state, age, _elapsed(own)]


def _elapsed(own: Sequence[Status]) -> str:
    """From the first start to the last end."""
    first, last = math.inf, -math.inf
    for status in own:
        if status.started and (elapsed := status.elapsed) is not None:
            start = status.started.timestamp()
            first, last = min(first, start), max(last, start + elapsed)
    return _rough(timedelta(seconds=last - first), units=2) if first <= last else "-"


def _counts(counts: Counter[State], overall: str) -> str:
    """Of many states, only the one that matters most, and the failures."""
    if len(text := counted(counts)) <= _LONGEST_COUNTS:
        return text
    return counted(Counter({state: counts[state] for state in (State(overall), State.FAILED)})) + ", ..."


def _table(rows: Sequence[list[str]]) -> list[str]:
    """Names are cut to the room that the other columns leave."""
    widths = [max(map(len, column)) + 2 for column in zip(_HEADINGS, *rows, strict=True)]
    room = max(_SHORTEST_NAME, screen_width() - sum(widths) + widths[1])
    return aligned([_HEADINGS, *([id, shortened(name, room), *rest] for id, name, *rest in rows)])


def _rough(span: timedelta, units: int) -> str:
    """In its largest units, as 3d or 2h5m."""
    seconds = max(0, int(span.total_seconds()))
    step = [size for size in (86400, 3600, 60, 1, 1) if size <= max(seconds, 1)][units - 1]
    return format_duration(seconds - seconds % step)
