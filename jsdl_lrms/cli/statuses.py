"""Showing statuses, once or as they change."""

import json
import shlex
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from itertools import islice

import click

from ..client.client import Client
from ..client.submission import Submission
from ..compile.drawing import tree
from ..model.errors import Refused
from ..model.findings import shown
from ..model.flow_order import flow_name
from ..model.status import LIVE, Reason, State, Status
from ..store.task import Statuses
from ..tracking.rollup import has_passed
from .tables import aligned
from .terminal import NOT_FINISHED, UNKNOWN, tell

_HEADINGS = ("ID", "NAME", "NATIVE", "STATE", "SIZE", "MESSAGE")
_MAX_LIVE_ROWS = _MAX_MEMBER_ROWS = 20
_MAX_BRANCHES = 200
_LINES_A_WRITE = 500
_AMISS = (State.FAILED, State.UNKNOWN)
# A sweep is shown in the first of these that any member is in.
_BY_WEIGHT = ("running", "suspended", "pending", "held", "unknown", "failed", "cancelled", "finished")

# Some statuses, in their order, each with the number of jobs that it stands for.
Sample = Counter[Status]


def print_statuses(client: Client, statuses: Sequence[Status], as_json: bool, err: bool = False) -> Sample:
    """A sweep is one row of counts in a table, followed by a few of its members."""
    sample = sampled(statuses)
    if as_json:
        lines: Iterator[str] = (json.dumps(status.as_dict()) for status in statuses)
    else:
        lines = iter(_table(sample, partial(submission_of, client)) if statuses else ())
    while some := list(islice(lines, _LINES_A_WRITE)):
        click.echo("\n".join(some), err=err)
    return sample


def sampled(statuses: Sequence[Status]) -> Sample:
    """Returns the first statuses of each kind, which are all that a table could show."""
    kinds = defaultdict[object, list[int]](list)
    for place, it in enumerate(statuses.shared() if isinstance(statuses, Statuses) else statuses):
        stage = place if it.id == it.submission else it.id.rpartition(".")[0]
        needless = it.reason is Reason.NOT_NEEDED and it.name
        kinds[stage, it.state, it.reason, it.outcome, it.replaced_by, needless, bool(it.history)].append(
            place
        )
    counts = dict[int, int]()
    for places in kinds.values():
        *first, last = places[:_MAX_BRANCHES]
        counts |= dict.fromkeys(first, 1) | {last: len(places) - len(first)}
    return Counter({statuses[place]: counts[place] for place in sorted(counts)})


def exit_status(client: Client, statuses: Sequence[Status], timeout: int | None = None) -> int:
    """A job that was replaced counts as the one in its place does, which is waited for if need be."""
    counted = [_in_the_end(client, status, timeout) for status in statuses]
    if any(status.state is State.UNKNOWN for status in counted):
        return UNKNOWN
    return (
        0 if all(has_passed(each) or each.reason is Reason.NOT_NEEDED for each in counted) else NOT_FINISHED
    )


def waited_for(client: Client, ids: Sequence[str], timeout: int | None = None) -> list[Status]:
    """Shows the changes on stderr, and returns each job's last status."""
    order, changes = client.job_ids(*ids), client.watch(*ids, timeout=timeout)
    latest = _live(client, changes) if sys.stderr.isatty() else _line_by_line(changes)
    return [latest[id] for id in order]


def state_of(status: Status) -> str:
    return f"{status.state} ({status.reason})" if status.reason else status.state


def summed_up(members: Sample, whole: Submission | None) -> tuple[str | None, str]:
    """The name and the state of a sweep or, if `whole` is one, of a flow."""
    states = {status.state for status in members}
    state = next(state for state in _BY_WEIGHT if state in states)
    if not (whole and whole.flow):
        return next(iter(members)).name, state
    has_finished = members.total() == len(whole.jobs) and _has_finished(members)
    return whole.flow.name or "flow", "finished" if has_finished else state


def submission_of(client: Client, id: str) -> Submission | None:
    """The submission of a job, if it is still in the store."""
    with suppress(Refused):
        return client.submission(id)
    return None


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


def _table(sample: Sample, find: Callable[[str], Submission | None], members: bool = True) -> list[str]:
    rows, unlisted = [], 0
    for own in _grouped(sample, lambda status: status.submission).values():
        first, *others = own
        is_sweep = first.parameters and first.id.rpartition(".")[0] == first.submission
        whole = find(first.id) if others and not is_sweep else None
        rows.append(_summary(own, whole) if others else _row(first))
        if members and others and (branches := _branches(own, whole)):
            rows += branches
        elif members and others:
            amiss = [status for status in own if status.state in _AMISS]
            rows += map(_row, own if len(own) <= _MAX_MEMBER_ROWS else amiss[:_MAX_MEMBER_ROWS])
            unlisted += sum(own[status] for status in amiss[_MAX_MEMBER_ROWS:])
    more = f"... and {unlisted:,} more that failed or are unknown; --json lists every job"
    return aligned([_HEADINGS, *rows]) + [more] * bool(unlisted)


def _grouped(sample: Sample, key: Callable[[Status], str]) -> dict[str, Sample]:
    groups = defaultdict[str, Sample](Counter)
    for status, count in sample.items():
        groups[key(status)][status] = count
    return groups


def _branches(own: Sample, whole: Submission | None) -> list[tuple[str, ...]]:
    """A flow as a tree. Empty for a sweep, for part of a flow, and for one that would not fit on screens."""
    if not (
        whole and whole.flow and own.total() == len(whole.jobs) and len(whole.flow.names) <= _MAX_BRANCHES
    ):
        return []
    stages = _grouped(own, lambda status: ".".join(status.id.split(".")[:2]))

    def row(text: str, id: str) -> tuple[str, ...]:
        first = next(iter(stages[id]))
        return id, text, *(_row(first) if first.id == id else _summary(stages[id], None))[2:]

    lines = tree(whole.flow)
    ids = [f"{whole.id}.{number}" for number in whole.flow.numbers or range(len(whole.flow.names))]
    amiss = [it for it in own if it.id not in stages and it.state in _AMISS]
    rows = [("", text, "", "", "", "") if at is None else row(text, ids[at]) for text, at in lines]
    return [*rows, *map(_row, amiss[:_MAX_MEMBER_ROWS])]


def _row(status: Status) -> tuple[str, ...]:
    name, native = (status.name or "")[:40], status.native_id or "-"
    message = "; ".join(filter(None, [parameters_of(status), status.message]))
    return status.id, name, native, state_of(status), _size(status), message


def _summary(members: Sample, whole: Submission | None) -> tuple[str, ...]:
    id, (name, state) = next(iter(members)).submission, summed_up(members, whole)
    return id, (name or "")[:40], "-", state, job_count(members.total()), counted(by_state(members))


def _has_finished(members: Sample) -> bool:
    """Of a whole flow, in which a job that ran in another's place speaks for itself."""
    needless = {flow_name(each.name or "") for each in members if each.reason is Reason.NOT_NEEDED}
    return all(
        has_passed(each) or each.reason is Reason.NOT_NEEDED or each.replaced_by not in {None, *needless}
        for each in members
    )


def job_count(count: int) -> str:
    return "1 job" if count == 1 else f"{count:,} jobs"


def by_state(sample: Sample) -> Counter[State]:
    counts = Counter[State]()
    for status, count in sample.items():
        counts[status.state] += count
    return counts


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


def _live(client: Client, changes: Iterator[Status]) -> dict[str, Status]:
    from rich.console import Console, Group
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.spinner import Spinner
    from rich.text import Text

    latest: dict[str, Status] = {}
    spinner = Spinner("dots", "waiting; Ctrl-C leaves the jobs running")

    find, changed = cache(partial(submission_of, client)), 0

    # Drawn anew only after a change, since it takes a pass over all the jobs.
    @lru_cache(1)
    def picture(_: int) -> Group:
        sample = sampled(list(latest.values()))
        lines = _table(sample, find, members=False) if sample else []
        if rest := lines[_MAX_LIVE_ROWS + 1 :]:
            lines[_MAX_LIVE_ROWS + 1 :] = [f"... and {len(rest):,} more"]
        if (total := sample.total()) < 2:
            return Group(*map(Text, lines), spinner)
        ended = sum(count for status, count in sample.items() if status.state not in LIVE)
        bar = ProgressBar(total=total, completed=ended, width=40)
        return Group(*map(Text, lines), bar, Text(f" {ended:,} of {total:,} ended"), spinner)

    console = Console(stderr=True)
    with Live(
        get_renderable=lambda: picture(changed), console=console, transient=True, redirect_stdout=False
    ):
        for status in changes:
            latest[status.id] = status
            changed += 1
    return latest
