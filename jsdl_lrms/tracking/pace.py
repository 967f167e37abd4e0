"""What all the waits for one scheduler's jobs share, so that together they cost little."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..store.task import Task

LONGEST_INTERVAL = 30.0
# After a first few at once, waits ask once a second at most, and less often for very many jobs.
_SECONDS_A_QUERY, _BURST_SECONDS, _JOBS_A_SECOND = 1.0, 10.0, 1000
# While no job ends, 10,000 are asked for only at the longest interval.
_QUIET_SECONDS_A_JOB = LONGEST_INTERVAL / 10_000
# Work is counted in looks for a file that is not there. This much in each poll is about 2% of a core.
_WORK_A_POLL, _WORK_A_WAIT, _WORK_A_STARTED_JOB = 300, 10, 6


class Pace:
    def __init__(self) -> None:
        # Never held during a query, so that a wait can begin or end at any time.
        self._lock = threading.Lock()
        self._waits: dict[object, tuple[Sequence[Task], int]] = {}
        self._jobs = self._work = 0
        self._paid_until = float("-inf")

    @contextmanager
    def including(self, wait: object, jobs: Sequence[Task]) -> Iterator[None]:
        self.update(wait, jobs, started=0)
        try:
            yield
        finally:
            self.update(wait, (), started=0)

    def update(self, wait: object, jobs: Sequence[Task], started: int) -> None:
        """Says which jobs a wait still follows, and how many of them have started."""
        work = _WORK_A_WAIT + _WORK_A_STARTED_JOB * started if jobs else 0
        with self._lock:
            if not self._waits:
                self._paid_until = float("-inf")
            jobs_before, work_before = self._waits.pop(wait, ((), 0))
            self._jobs += len(jobs) - len(jobs_before)
            self._work += work - work_before
            if jobs:
                self._waits[wait] = jobs, work

    def watched(self) -> list[Task]:
        with self._lock:
            return [job for jobs, _ in self._waits.values() for job in jobs]

    def count_query(self) -> None:
        now, price = time.monotonic(), max(_SECONDS_A_QUERY, self._jobs / _JOBS_A_SECOND)
        owed = min(max(self._paid_until - now, 0), _BURST_SECONDS)
        self._paid_until = now + owed + min(price, LONGEST_INTERVAL)

    def allows_query(self) -> bool:
        return self._paid_until - time.monotonic() <= _BURST_SECONDS

    def quiet_interval(self) -> float:
        """The least time between two queries that no file has prompted."""
        return min(self._jobs * _QUIET_SECONDS_A_JOB, LONGEST_INTERVAL)

    def pause(self, poll_interval: float) -> float:
        """The time between two looks at a wait's folders."""
        return min(poll_interval * max(1, self._work / _WORK_A_POLL), LONGEST_INTERVAL)
