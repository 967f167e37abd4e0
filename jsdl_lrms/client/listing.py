"""Choosing jobs from the store, a page at a time."""

import logging
from collections.abc import Collection, Iterator
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase
from itertools import islice

from ..model.errors import refusal
from ..model.status import ENDED, LIVE, State
from ..store.alike import Alike
from ..store.index import Listed
from ..store.task import Statuses, Task, jobs_named
from .context import Context

_log = logging.getLogger(__name__)

States = State | str | Collection[State | str]

# So that a search for a few matches among many jobs does not ask the scheduler about each by itself.
_LEAST_BATCH = 200


def list_jobs(
    context: Context,
    *,
    state: States | None = None,
    since: datetime | timedelta | None = None,
    name: str | None = None,
    limit: int | None = None,
    after: str | None = None,
    newest_first: bool = False,
) -> Statuses:
    if limit is not None and limit < 1:
        raise refusal(f"the limit {limit} is less than 1")
    states, start = _states(state), _moment(since)

    def is_wanted(job: Task, shared: Alike) -> bool:
        status = shared.status
        is_old = start and status.state in ENDED and (shared.ended(job.id) or status.submitted) < start
        return status.state in states and not is_old

    ended_before = float("inf") if states.isdisjoint(ENDED) else start.timestamp() if start else None
    jobs = (
        job
        for job in _jobs_after(context, after, ended_before, newest_first)
        if (not (stored := job.stored) or is_wanted(job, stored))
        and (name is None or any(fnmatchcase(each, name) for each in job.names))
    )
    found, size, doubtful = dict[Task, Alike](), limit, 0
    while (limit is None or len(found) < limit) and (batch := list(islice(jobs, size))):
        latest = dict(zip(batch, context.glance(batch), strict=True))
        found |= {job: shared for job, shared in latest.items() if is_wanted(job, shared)}
        doubtful += sum(each.status.state is State.UNKNOWN for each in latest.values())
        size = size and max(size, _LEAST_BATCH)
    if doubtful and State.UNKNOWN not in states and states & LIVE:
        _log.warning("jobs that are left out since their state is unknown: %d", doubtful)
    return Statuses(list(found), list(found.values()))[:limit]


def _jobs_after(
    context: Context, after: str | None, ended_before: float | None, newest_first: bool
) -> Iterator[Task]:
    start = None if after is None else _place_of(context, after)
    for journal in context.journals(start, ended_before=ended_before, newest_first=newest_first):
        jobs = jobs_named(journal, journal.record.id, with_cleaned=True)[:: -1 if newest_first else 1]
        if after and start and journal.record.id == start.id:
            passed = {job.id for job in jobs_named(journal, after, with_cleaned=True)}
            places = (place for place, job in enumerate(jobs, 1) if job.id in passed)
            jobs = jobs[max(places, default=len(jobs)) :]
        yield from (job for job in jobs if job.id not in journal.progress.cleaned)


def _place_of(context: Context, id: str) -> Listed:
    """Of a job's submission, even if that has been cleaned since the page before."""
    submission = id.partition(".")[0]
    if journal := context.open(submission):
        return Listed.of(journal.record)
    for listed in context.store.index.walk(context.scope.owner):
        if listed.id == submission:
            return listed
    raise context.not_found([id])


def _states(state: States | None) -> set[State]:
    names = list(State) if state is None else [state] if isinstance(state, str) else state
    if wrong := [name for name in names if name not in set(State)]:
        raise refusal(f"there is no state {wrong[0]!r}", f"use one of {', '.join(State)}")
    return set(map(State, names))


def _moment(since: datetime | timedelta | None) -> datetime | None:
    """In whole seconds, as the times of a status are."""
    if since is None:
        return None
    if not isinstance(since, datetime | timedelta):
        raise TypeError(f"since is a datetime or a timedelta, not {type(since).__name__}")
    moment = datetime.now(UTC) - since if isinstance(since, timedelta) else since.astimezone(UTC)
    return moment.replace(microsecond=0)
