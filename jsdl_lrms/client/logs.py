"""Reading a job's output, also while it grows."""

import logging
import time
from collections.abc import Generator, Iterator
from contextlib import closing

from ..model.errors import Unreachable, refusal
from ..store.task import Task
from ..tracking.job_files import replaced_output
from ..tracking.tracker import Tracker
from ..tracking.waiting import steps
from .context import Context
from .options import check_stream

_log = logging.getLogger(__name__)
_CHUNK = 2**20


# What is new, and the seconds to pause before the next step.
Steps = Generator[tuple[list[bytes], float], None, None]


def read_logs(each_step: Steps) -> Iterator[bytes]:
    with closing(each_step):
        for pieces, pause in each_step:
            yield from pieces
            time.sleep(pause)


def log_steps(context: Context, id: str, stream: str, follow: bool, offset: int, lines: int | None) -> Steps:
    """Refuses at once, and not at the first step."""
    check_stream(stream)
    jobs = context.find([id])
    if offset < 0 or (lines or 0) < 0:
        raise refusal("an offset or a number of lines cannot be negative")
    if offset and (lines is not None or len(jobs) > 1):
        raise refusal("an offset is into the whole output of one job", "give one job's id, and no tail")

    def in_turn() -> Steps:
        for job in jobs:
            tracker = context.tracker_of(job)
            _refuse_if_replaced(tracker, job, stream)
            tail = _Tail(tracker, job, stream, offset)
            if lines is not None:
                tail.skip_to_last(lines)
            yield from _steps(tracker, job, tail, follow)
            job.journal.refresh()
            if job.is_gone and not follow:
                raise context.not_found([job.id])
            if job.is_gone:
                # Whoever follows a job still wants its ending.
                _log.warning("%s was cleaned meanwhile, so the end of its %s may be missing", job.id, stream)

    return in_turn()


def _refuse_if_replaced(tracker: Tracker, job: Task, stream: str) -> None:
    """A file that the document named may hold another job's output by now."""
    if stream == "scheduler" or tracker.backend.site.remote_home:
        return
    files = tracker.poller.files([job])[0]
    if how := replaced_output(tracker.backend, job.stream_path(stream), files, stream):
        raise refusal(
            f"the {stream} of {job.id} is no longer there: {how}", "give each job a file of its own"
        )


def _steps(tracker: Tracker, job: Task, tail: "_Tail", follow: bool) -> Steps:
    for _, pause in steps({tracker: [job]}, None) if follow else ():
        try:
            yield from (([piece], 0) for piece in tail.news())
        except Unreachable as error:
            _log.debug("%s; trying again", error)
        yield [], pause
    yield from (([piece], 0) for piece in tail.news())


class _Tail:
    def __init__(self, tracker: Tracker, job: Task, stream: str, offset: int) -> None:
        self._tracker, self._job, self._stream = tracker, job, stream
        self._offset, self._size = offset, 0

    def skip_to_last(self, lines: int) -> None:
        """Moves to the start of the last lines, reading no more of the file than those."""
        if not (path := self._path()):
            return
        read_part = self._tracker.backend.transport.read_part
        self._offset = read_part(path, 0, 1)[1]
        # The last byte ends the last line, whatever it is.
        end = self._offset - 1
        while lines and end >= 0:
            start = max(0, end - _CHUNK)
            head, *rest = read_part(path, start, end - start + 1)[0][: end - start].rsplit(b"\n", lines)
            lines -= len(rest)
            self._offset, end = start if lines else start + len(head) + 1, start or -1

    def news(self) -> Iterator[bytes]:
        """What was added since the last call."""
        path = self._path()
        while path:
            data, size = self._tracker.backend.transport.read_part(path, self._offset, _CHUNK)
            has_shrunk, self._size = size < self._size, size
            if has_shrunk:
                # The application may have emptied it.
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
        if not self._size:
            # A shared file system may remember that they were not there yet.
            tracker.backend.transport.forget_absence([job.folder, job.stream_path(self._stream)])
        return job.stream_path(self._stream)
