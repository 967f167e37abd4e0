"""Showing statuses, once or as they change."""

import json
import shlex
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import click

from ..client.client import Client
from ..client.submission import Submission
from ..compile.drawing import tree
from ..model.errors import Refused
from ..model.findings import shown
from ..model.flow_order import flow_name
from ..model.status import LIVE, Reason, State, Status
from ..tracking.rollup import has_passed
from .tables import aligned
from .terminal import NOT_FINISHED, UNKNOWN, tell

_HEADINGS = ("ID", "NAME", "NATIVE", "STATE", "SIZE", "MESSAGE")
_MAX_LIVE_ROWS = _MAX_MEMBER_ROWS = 20
_MAX_BRANCHES = 200
# A sweep is shown in the first of these that any member is in.
_BY_WEIGHT = ("running", "suspended", "pending", "held", "unknown", "failed", "cancelled", "finished")


def print_statuses(statuses: Sequence[Status], as_json: bool, err: bool = False) -> None:
    """A sweep is one row of counts in a table, followed by a few of its members."""
    lines = [json.dumps(status.as_dict()) for status in statuses] if as_json else _table(statuses)
    for line in lines if statuses else ():
        click.echo(line, err=err)


def exit_status(client: Client, statuses: Sequence[Status], timeout: int | None = None) -> int:
    """A job that was replaced counts as the one in its place does, which is waited for if need be."""
    counted = [_in_the_end(client, status, timeout) for status in statuses]
    if any(status.state is State.UNKNOWN for status in counted):
        return UNKNOWN
    return (
        0 if all(has_passed(each) or each.reason is Reason.NOT_NEEDED for each in counted) else NOT_FINISHED
    )


def followed(changes: Iterator[Status]) -> dict[str, Status]:
    """Shows the changes on stderr, and returns each job's last status."""
    return _live(changes) if sys.stderr.isatty() else _line_by_line(changes)


def state_of(status: Status) -> str:
    return f"{status.state} ({status.reason})" if status.reason else status.state


def by_submission(statuses: Iterable[Status]) -> dict[str, list[Status]]:
    submissions = defaultdict(list)
    for status in statuses:
        submissions[status.submission].append(status)
    return submissions


def summed_up(members: Sequence[Status], whole: Submission | None) -> tuple[str | None, str]:
    """The name and the state of a sweep or, if `whole` is one, of a flow."""
    states = {status.state for status in members}
    state = next(state for state in _BY_WEIGHT if state in states)
    if not (whole and whole.flow):
        return members[0].name, state
    has_finished = len(members) == len(whole.jobs) and _has_finished(members)
    return whole.flow.name or "flow", "finished" if has_finished else state


def parameters_of(status: Status) -> str:
    """A member's values, as NAME=VALUE."""
    return " ".join(f"{name}={shlex.quote(shown(value))}" for name, value in status.parameters.items())


def _in_the_end(client: Client, status: Status, timeout: int | None) -> Status:
    if not status.replaced_by:
        return status
    others = client.status(status.submission)
    id = next(each.id for each in others if flow_name(each.name or "") == status.replaced_by)
    fallback = _in_the_end(client, client.wait(id, timeout=timeout)[0], timeout)
    return status if fallback.reason is Reason.NOT_NEEDED else fallback


def _table(statuses: Iterable[Status], members: bool = True) -> list[str]:
    rows, unlisted = [], 0
    for own in by_submission(statuses).values():
        whole = submission_of(own) if len(own) > 1 else None
        rows.append(_summary(own, whole) if len(own) > 1 else _row(own[0]))
        if members and len(own) > 1 and (branches := _branches(own, whole)):
            rows += branches
        elif members and len(own) > 1:
            amiss = [status for status in own if status.state in (State.FAILED, State.UNKNOWN)]
            rows += map(_row, own if len(own) <= _MAX_MEMBER_ROWS else amiss[:_MAX_MEMBER_ROWS])
            unlisted += len(amiss[_MAX_MEMBER_ROWS:])
    more = f"... and {unlisted:,} more that failed or are unknown; --json lists every job"
    return aligned([_HEADINGS, *rows]) + [more] * bool(unlisted)


def submission_of(own: Sequence[Status]) -> Submission | None:
    """The submission of these jobs, if it is still in the store."""
    with suppress(Refused), Client() as client:
        return client.submission(own[0].submission)
    return None


def _branches(own: Sequence[Status], whole: Submission | None) -> list[tuple[str, ...]]:
    """A flow as a tree. Empty for a sweep, for part of a flow, and for one that would not fit on screens."""
    if not (whole and whole.flow and len(own) == len(whole.jobs) and len(whole.flow.names) <= _MAX_BRANCHES):
        return []
    stages = defaultdict(list)
    for status in own:
        stages[".".join(status.id.split(".")[:2])].append(status)

    def row(text: str, id: str) -> tuple[str, ...]:
        return id, text, *(_row(stages[id][0]) if stages[id][0].id == id else _summary(stages[id], None))[2:]

    lines = tree(whole.flow)
    ids = [f"{whole.id}.{number}" for number in whole.flow.numbers or range(len(whole.flow.names))]
    amiss = [it for it in own if it.id not in stages and it.state in (State.FAILED, State.UNKNOWN)]
    rows = [("", text, "", "", "", "") if at is None else row(text, ids[at]) for text, at in lines]
    return [*rows, *map(_row, amiss[:_MAX_MEMBER_ROWS])]


def _row(status: Status) -> tuple[str, ...]:
    name, native = (status.name or "")[:40], status.native_id or "-"
    message = "; ".join(filter(None, [parameters_of(status), status.message]))
    return status.id, name, native, state_of(status), _size(status), message


def _summary(members: Sequence[Status], whole: Submission | None) -> tuple[str, ...]:
    (name, state), counts = summed_up(members, whole), Counter(status.state for status in members)
    return members[0].submission, (name or "")[:40], "-", state, job_count(len(members)), counted(counts)


def _has_finished(members: Sequence[Status]) -> bool:
    """Of a whole flow, in which a job that ran in another's place speaks for itself."""
    needless = {flow_name(each.name or "") for each in members if each.reason is Reason.NOT_NEEDED}
    return all(
        has_passed(each) or each.reason is Reason.NOT_NEEDED or each.replaced_by not in {None, *needless}
        for each in members
    )


def job_count(count: int) -> str:
    return "1 job" if count == 1 else f"{count:,} jobs"


def counted(counts: Counter[State]) -> str:
    return ", ".join(f"{counts[state]:,} {state}" for state in State if counts[state])


def _size(status: Status) -> str:
    return f"{status.nodes}n {status.processes}p {status.threads}t" if status.nodes else "-"


def _line_by_line(changes: Iterator[Status]) -> dict[str, Status]:
    latest: dict[str, Status] = {}
    told: set[tuple[str, State, str]] = set()
    for status in changes:
        before, latest[status.id] = latest.get(status.id), status
        news = before is None or (before.state, before.message) != (status.state, status.message)
        # The first member that waits for a reason speaks for the others.
        reason = (status.submission, status.state, status.message)
        if news and status.state in (State.PENDING, State.HELD, State.SUSPENDED) and reason not in told:
            tell(f"{status.id} is {status.state}: {status.message}")
            told |= {reason} if status.id != status.submission else set()
    return latest


def _live(changes: Iterator[Status]) -> dict[str, Status]:
    from rich.console import Console, Group
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.spinner import Spinner
    from rich.text import Text

    latest: dict[str, Status] = {}
    spinner = Spinner("dots", "waiting; Ctrl-C leaves the jobs running")

    def picture() -> Group:
        statuses = list(latest.values())
        lines = _table(statuses, members=False) if statuses else []
        if rest := lines[_MAX_LIVE_ROWS + 1 :]:
            lines[_MAX_LIVE_ROWS + 1 :] = [f"... and {len(rest):,} more"]
        if len(statuses) < 2:
            return Group(*map(Text, lines), spinner)
        ended = sum(status.state not in LIVE for status in statuses)
        bar = ProgressBar(total=len(statuses), completed=ended, width=40)
        return Group(*map(Text, lines), bar, Text(f" {ended:,} of {len(statuses):,} ended"), spinner)

    with Live(get_renderable=picture, console=Console(stderr=True), transient=True, redirect_stdout=False):
        for status in changes:
            latest[status.id] = status
    return latest
