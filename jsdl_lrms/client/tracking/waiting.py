"""Waiting for jobs: a look at their folders is cheap and frequent, a query of the scheduler is not."""

import logging
import random
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing

from ...model.errors import Unreachable
from ...model.status import LIVE, WAITING, Status
from ...model.tracking import SchedulerStatus
from ..storage.intent import StoredJob
from .folder import JobFiles
from .pace import LONGEST_INTERVAL
from .tracker import Tracker

_log = logging.getLogger(__name__)
_FIRST_INTERVAL, _GROWTH = 0.1, 1.5
Watched = Mapping[Tracker, Sequence[StoredJob]]


class _Watch:
    """One caller's wait for the jobs of one scheduler."""

    def __init__(self, tracker: Tracker, jobs: Sequence[StoredJob]) -> None:
        self.tracker, self.jobs = tracker, list(jobs)
        # Of the jobs that have started.
        self._traces: dict[str, JobFiles] = {}
        self._statuses: dict[str, Status] = {}
        # Of the jobs whose status stands until the scheduler says something else of them.
        self._parked: dict[str, Sequence[SchedulerStatus]] = {}
        self._interval, self._due = 5 * _FIRST_INTERVAL, 0.0
        # How old an answer may be when the next is due; and since when one is wanted, if one is.
        self._max_age = 0.0
        self._wanted: float | None = time.monotonic()
        self._failing_since: float | None = None
        # A job's waiting time or deadline passes with no file to show for it.
        self._overdue = float("inf")

    def changes(self, is_last: bool) -> list[Status]:
        try:
            return self._look(is_last)
        except Unreachable as error:
            now = time.monotonic()
            if self._failing_since is None:
                self._failing_since = now
                _log.warning("%s; trying again", error)
            if now - self._failing_since >= self.tracker.backend.site.patience:
                raise
            self._back_off(now)
            return []

    def _look(self, is_last: bool) -> list[Status]:
        tracker = self.tracker
        if self._failing_since is not None and time.monotonic() < self._due:
            return []
        self._read_folders()
        now = time.monotonic()
        if now > self._overdue:
            self._wanted, self._overdue = now, float("inf")
        if self._wanted is None and now < self._due:
            return []
        since = now - self._max_age if self._wanted is None else self._wanted
        # No wait times out without having asked once.
        if tracker.last_asked <= since and not (
            tracker.pace.allows_query() or (is_last and not self._statuses)
        ):
            return []
        changed = [status for status in self._ask(since) if status != self._statuses.get(status.id)]
        self._statuses |= {status.id: status for status in changed}
        self.jobs = [job for job in self.jobs if self._statuses[job.id].state in LIVE]
        self._traces = {job.id: self._traces[job.id] for job in self.jobs if job.id in self._traces}
        tracker.pace.update(self, self.jobs, len(self._traces))
        self._wanted = self._failing_since = None
        self._overdue = tracker.next_overdue(self.jobs, since)
        self._back_off(tracker.last_asked if tracker.last_asked >= since else now)
        return changed

    def _read_folders(self) -> None:
        # All else that a job writes comes after its claim.
        silent = [job for job in self.jobs if job.id not in self._traces]
        claims = self.tracker.backend.transport.read([f"{job.folder}/claim" for job in silent])
        started = [job for job in self.jobs if job.id in self._traces]
        started += [job for job, claim in zip(silent, claims, strict=True) if claim is not None]
        for job, traces in zip(started, self.tracker.traces(started), strict=True):
            before, self._traces[job.id] = self._traces.get(job.id), traces
            if traces != before:
                self._wanted = time.monotonic()
                if traces.record and traces.record != (before and before.record):
                    # The scheduler's word is due any moment.
                    self._interval = _FIRST_INTERVAL

    def _ask(self, since: float) -> list[Status]:
        """The statuses that may have changed, by an answer from `since` or later."""
        parked = [job for job in self.jobs if job.id in self._parked and job.id not in self._traces]
        said = self.tracker.listed(parked, time.monotonic() - since)
        self._parked = {id: sightings for id, sightings in said.items() if sightings == self._parked[id]}
        jobs = [job for job in self.jobs if job.id not in self._parked]
        statuses = self.tracker.statuses(jobs, time.monotonic() - since)
        for job, status in zip(jobs, statuses, strict=True):
            if status.state in WAITING and (sightings := self.tracker.sole_grounds(job, status)):
                self._parked[job.id] = sightings
        return statuses

    def _back_off(self, asked: float) -> None:
        is_ending = any(traces.record for traces in self._traces.values())
        self._max_age = max(self._interval, 0 if is_ending else self.tracker.pace.quiet_interval())
        self._due = asked + self._max_age * random.uniform(1, 1.2)
        self._interval = min(self._interval * _GROWTH, LONGEST_INTERVAL)


def steps(jobs: Watched, timeout: float | None) -> Generator[tuple[list[Status], float], None, None]:
    """After each look, yields what changed and the seconds to pause before the next, until no job is live."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    watches = [_Watch(tracker, its_jobs) for tracker, its_jobs in jobs.items()]
    with ExitStack() as stack:
        for each in watches:
            stack.enter_context(each.tracker.pace.including(each, each.jobs))
        while watches:
            is_last = time.monotonic() >= deadline
            changes = [status for each in watches for status in each.changes(is_last)]
            watches = [each for each in watches if each.jobs]
            pauses = (
                each.tracker.pace.pause(each.tracker.backend.transport.poll_interval) for each in watches
            )
            yield changes, max(0, min(min(pauses, default=0), deadline - time.monotonic()))
            if watches and is_last:
                waiting = sum(len(each.jobs) for each in watches)
                raise TimeoutError(f"{waiting} of the jobs had not ended after {timeout:g} s")


def watch(jobs: Watched, timeout: float | None) -> Iterator[list[Status]]:
    """Yields what changed, which may be nothing, after each look, until no job is live."""
    with closing(steps(jobs, timeout)) as looks:
        for changes, pause in looks:
            yield changes
            time.sleep(pause)
