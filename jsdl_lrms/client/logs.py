"""Reading a job's output, also while it grows."""

import logging
import time
from collections.abc import Generator, Iterator
from contextlib import closing

from ..model.errors import Unreachable
from ..store.task import Task
from ..tracking.tracker import Tracker
from ..tracking.waiting import steps

_log = logging.getLogger(__name__)
_CHUNK = 2**20


def read_log(tracker: Tracker, job: Task, stream: str, follow: bool) -> Iterator[bytes]:
    with closing(log_steps(tracker, job, stream, follow)) as each_step:
        for pieces, pause in each_step:
            yield from pieces
            time.sleep(pause)


def log_steps(
    tracker: Tracker, job: Task, stream: str, follow: bool
) -> Generator[tuple[list[bytes], float], None, None]:
    """Yields what is new, and the seconds to pause before the next step."""
    tail = _Tail(tracker, job, stream)
    for _, pause in steps({tracker: [job]}, None) if follow else ():
        try:
            yield from (([piece], 0) for piece in tail.news())
        except Unreachable as error:
            _log.debug("%s; trying again", error)
        yield [], pause
    yield from (([piece], 0) for piece in tail.news())


class _Tail:
    def __init__(self, tracker: Tracker, job: Task, stream: str) -> None:
        self._tracker, self._job, self._stream = tracker, job, stream
        self._offset = 0

    def news(self) -> Iterator[bytes]:
        """What was added since the last call."""
        path = self._path()
        while path:
            data, size = self._tracker.backend.transport.read_part(path, self._offset, _CHUNK)
            if size < self._offset:
                # A job that is run again starts its output afresh.
                self._offset = 0
                continue
            self._offset += len(data)
            if data:
                yield data
            if not data or self._offset >= size:
                return

    def _path(self) -> str | None:
        tracker, job = self._tracker, self._job
        if self._stream == "scheduler":
            return tracker.backend.log_path(tracker.poller.handle(job, tracker.poller.files([job])[0]))
        # A link, where the document names a file.
        return f"{job.folder}/{self._stream}"
