"""Waiting for jobs: a look at their folders is cheap and frequent, a query of the scheduler is not."""

import logging
import random
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing

from ..model.errors import NotAuthenticated, Unreachable
from ..model.status import LIVE, WAITING, State, Status
from ..store.alike import Alike
from ..store.task import Task, by_unit
from .job_files import NO_FILES, JobFiles, claim_path
from .pace import LONGEST_INTERVAL
from .poller import Poller
from .tracker import Tracker

_log = logging.getLogger(__name__)
_FIRST_INTERVAL, _GROWTH = 0.1, 1.5
_SECONDS_A_LOG, _SECONDS_A_JOB = 0.5, 1e-4
Watched = Mapping[Tracker, Sequence[Task]]


class _Watch:
    """One caller's wait for the jobs of one scheduler."""

    def __init__(self, tracker: Tracker, jobs: Sequence[Task]) -> None:
        self.tracker, self.poller, self.jobs = tracker, tracker.poller, list(jobs)
        self._statuses: dict[str, Alike] = {}
        self._folders, self._logs = _Folders(tracker.poller, jobs), _Logs(tracker.poller, jobs)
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
        except NotAuthenticated:
            raise
        except Unreachable as error:
            now = time.monotonic()
            if self._failing_since is None:
                self._failing_since = now
                _log.warning("%s; trying again", error)
            if now - self._failing_since >= self.tracker.backend.site.patience:
                raise
            self._back_off(now)
            return []

    def why_not_ended(self) -> list[str]:
        """Returns a sentence on the first job, unless the scheduler has never answered."""
        known = [job.status(self._statuses[job.id]) for job in self.jobs[:1] if job.id in self._statuses]
        return [f"{it.id} is {it.state}{it.message and ': '}{it.message}" for it in known]

    def _look(self, is_last: bool) -> list[Status]:
        poller = self.poller
        if self._failing_since is not None and time.monotonic() < self._due:
            return []
        for files in self._folders.changes():
            self._wanted = time.monotonic()
            if files.record:
                # The scheduler's word is due any moment.
                self._interval = _FIRST_INTERVAL
        if self._wanted is None and self._logs.have_grown(len(self.jobs)):
            self._wanted, self._interval = time.monotonic(), 5 * _FIRST_INTERVAL
        now = time.monotonic()
        if now > self._overdue:
            self._wanted, self._overdue = now, float("inf")
        if self._wanted is None and now < self._due:
            return []
        since = now - self._max_age if self._wanted is None else self._wanted
        # No wait times out without having asked once.
        if poller.last_asked <= since and not (
            poller.pace.allows_query() or (is_last and not self._statuses)
        ):
            return []
        changed = self._take(self.tracker.shared_statuses(self.jobs, time.monotonic() - since))
        self._folders.follow(self.jobs, self._statuses)
        poller.pace.update(self, self.jobs, len(self._folders.started))
        self._wanted = self._failing_since = None
        self._overdue = self.tracker.next_overdue(self.jobs, since)
        self._back_off(poller.last_asked if poller.last_asked >= since else now)
        return changed

    def _take(self, statuses: Sequence[Alike]) -> list[Status]:
        """Returns those that have changed, and goes on with the live jobs."""
        changed, live = [], {}
        # What holds for one member of a pair of shared statuses holds for all.
        differs: dict[tuple[Alike | None, Alike], bool] = {}
        for job, now in zip(self.jobs, statuses, strict=True):
            before = self._statuses.get(job.id)
            if (before, now) not in differs:
                differs[before, now] = not before or job.status(before) != job.status(now)
            if differs[before, now]:
                changed.append(job.status(now))
            if now.status.state in LIVE:
                live[job.id] = now
        self.jobs, self._statuses = [job for job in self.jobs if job.id in live], live
        return changed

    def _back_off(self, asked: float) -> None:
        quiet = 0 if self._folders.has_record() else self.poller.pace.quiet_interval()
        self._max_age = max(self._interval, quiet)
        self._due = asked + self._max_age * random.uniform(1, 1.2)
        self._interval = min(self._interval * _GROWTH, LONGEST_INTERVAL)


class _Folders:
    """Watches the folders of the jobs that have started, and of only a few of those that wait."""

    def __init__(self, poller: Poller, jobs: Sequence[Task]) -> None:
        self._poller, self._looks = poller, 0
        # Those that have made their claim; those that run by the scheduler's word alone; and the rest.
        self.started: dict[str, Task] = {}
        self._starting: list[Task] = []
        self._waiting = [job for job in jobs if not job.unit.workers]
        self._files: dict[str, JobFiles] = {}

    def follow(self, jobs: Sequence[Task], statuses: Mapping[str, Alike]) -> None:
        self.started = {job.id: job for job in jobs if job.id in self.started}
        self._files = {id: files for id, files in self._files.items() if id in self.started}
        others = [job for job in jobs if job.id not in self.started and not job.unit.workers]
        self._starting = [job for job in others if statuses[job.id].status.state not in WAITING]
        waiting = (job for job in others if statuses[job.id].status.state in WAITING)
        self._waiting = sorted(waiting, key=lambda job: statuses[job.id].status.state is State.HELD)

    def changes(self) -> list[JobFiles]:
        """Returns the files of the jobs that have written something since the last call."""
        candidates = self._next_to_start()
        claims = self._poller.backend.transport.read([claim_path(job.folder) for job in candidates])
        self.started |= {job.id: job for job, claim in zip(candidates, claims, strict=True) if claim}
        read = zip(self.started, self._poller.files(list(self.started.values())), strict=True)
        changed = {id: files for id, files in read if files != self._files.get(id, NO_FILES)}
        self._files |= changed
        return list(changed.values())

    def has_record(self) -> bool:
        return any(files.record for files in self._files.values())

    def _next_to_start(self) -> list[Task]:
        """Jobs mostly start in their order, so the first is looked at each time, and the others in turn."""
        self._looks += 1
        turn = (
            [1 + self._looks // 2 % (len(self._waiting) - 1)]
            if self._waiting[1:2] and self._looks % 2
            else []
        )
        chosen = [*self._starting, *self._waiting[:1], *(self._waiting[at] for at in turn)]
        return [job for job in chosen if job.id not in self.started]


class _Logs:
    """Watches the logs of workers. A look at them takes a process, so it is less frequent."""

    def __init__(self, poller: Poller, jobs: Sequence[Task]) -> None:
        self._poller, self._size, self._due = poller, 0, 0.0
        self._members = [own[0] for own in by_unit(job for job in jobs if job.unit.workers)]

    def have_grown(self, jobs: int) -> bool:
        if time.monotonic() < self._due:
            return False
        before, self._size = self._size, sum(self._poller.logs(each).size for each in self._members)
        self._due = time.monotonic() + _SECONDS_A_LOG * len(self._members) + _SECONDS_A_JOB * jobs
        return self._size > before


def steps(jobs: Watched, timeout: float | None) -> Generator[tuple[list[Status], float], None, None]:
    """After each look, yields what changed and the seconds to pause before the next, until no job is live."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    watches = [_Watch(tracker, its_jobs) for tracker, its_jobs in jobs.items()]
    with ExitStack() as stack:
        for each in watches:
            stack.enter_context(each.poller.pace.including(each, each.jobs))
        while watches:
            is_last = time.monotonic() >= deadline
            changes = [status for each in watches for status in each.changes(is_last)]
            watches = [each for each in watches if each.jobs]
            pauses = (
                each.poller.pace.pause(each.tracker.backend.transport.poll_interval) for each in watches
            )
            yield changes, max(0, min(min(pauses, default=0), deadline - time.monotonic()))
            if watches and is_last:
                waiting = sum(len(each.jobs) for each in watches)
                told = f"{waiting} of the jobs had not ended after {timeout:g} s"
                raise TimeoutError("; ".join([told, *watches[0].why_not_ended()]))


def watch(jobs: Watched, timeout: float | None) -> Iterator[list[Status]]:
    """Yields what changed, which may be nothing, after each look, until no job is live."""
    with closing(steps(jobs, timeout)) as looks:
        for changes, pause in looks:
            yield changes
            time.sleep(pause)
