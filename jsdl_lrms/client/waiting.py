"""Waiting for jobs: a look at their folders is cheap and frequent, a query of the scheduler is not."""

import logging
import random
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack

from ..model.errors import Unreachable
from ..model.status import LIVE, Status
from .folder import Fields, Traces
from .intent import StoredJob
from .tracker import Tracker

_log = logging.getLogger(__name__)
_FIRST_INTERVAL, _LONGEST_INTERVAL, _GROWTH = 0.1, 30.0, 1.5
# However many jobs change, a wait asks once a second on average, after a first few queries at once.
_SECONDS_A_QUERY, _BURST = 1.0, 10
# Looking at many folders takes time; this keeps it to a small part of a core.
_REST_PER_WORK = 20


class _Watch:
    """One caller's wait for the jobs of one scheduler."""

    def __init__(self, tracker: Tracker, jobs: Sequence[StoredJob]) -> None:
        self.tracker, self.jobs = tracker, list(jobs)
        self._traces: list[Traces] | None = None
        self._statuses: dict[str, Status] = {}
        self._interval, self._due = 5 * _FIRST_INTERVAL, 0.0
        self._paid_until = 0.0
        self._failing_since: float | None = None

    def changes(self) -> list[Status]:
        try:
            return self._look()
        except Unreachable as error:
            now = time.monotonic()
            if self._failing_since is None:
                self._failing_since = now
                _log.warning("%s; trying again", error)
            if now - self._failing_since >= self.tracker.backend.site.patience:
                raise
            self._back_off()
            return []

    def _look(self) -> list[Status]:
        now = time.monotonic()
        resting = self._failing_since is not None and now < self._due
        if resting or self._paid_until - now > _BURST * _SECONDS_A_QUERY:
            return []
        traces = self.tracker.traces(self.jobs)
        news = traces != self._traces
        if not news and now < self._due:
            return []
        if _records(traces) != _records(self._traces or ()):
            # The scheduler's word is due any moment.
            self._interval = _FIRST_INTERVAL
        self._traces, self._paid_until = traces, max(self._paid_until, now) + _SECONDS_A_QUERY
        max_age = (_FIRST_INTERVAL if news else self._interval) / 2
        statuses = self.tracker.statuses(self.jobs, max_age)
        self._failing_since = None
        self._back_off()
        changed = [status for status in statuses if status != self._statuses.get(status.id)]
        self._statuses = {status.id: status for status in statuses}
        live = [status.state in LIVE for status in statuses]
        self.jobs = [job for job, keep in zip(self.jobs, live, strict=True) if keep]
        self._traces = [each for each, keep in zip(traces, live, strict=True) if keep]
        return changed

    def _back_off(self) -> None:
        self._due = time.monotonic() + self._interval * random.uniform(1, 1.2)
        self._interval = min(self._interval * _GROWTH, _LONGEST_INTERVAL)


def _records(traces: Sequence[Traces]) -> list[Fields]:
    return [each.record for each in traces if each.record]


def watch(jobs: Mapping[Tracker, Sequence[StoredJob]], timeout: float | None) -> Iterator[list[Status]]:
    """Yields what changed, which may be nothing, after each look, until no job is live."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    watches = [_Watch(tracker, its_jobs) for tracker, its_jobs in jobs.items()]
    with ExitStack() as stack:
        for each in watches:
            stack.enter_context(each.tracker.watching(each.jobs))
        while watches:
            began = time.thread_time()
            changes = [status for each in watches for status in each.changes()]
            work = time.thread_time() - began
            yield changes
            watches = [each for each in watches if each.jobs]
            if watches:
                if (left := deadline - time.monotonic()) <= 0:
                    waiting = sum(len(each.jobs) for each in watches)
                    raise TimeoutError(f"{waiting} of the jobs had not ended after {timeout:g} s")
                pause = min(each.tracker.backend.transport.poll_interval for each in watches)
                time.sleep(min(left, max(pause, work * _REST_PER_WORK)))
