"""Asks one scheduler about many jobs at once, and reads their files."""

import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ..backends.base import Backend
from ..model.errors import JsdlError, Unreachable
from ..model.status import ENDED, WAITING
from ..model.tracking import Handle, NativeId, SchedulerStatus
from ..store.task import Task
from .job_files import NO_FILES, JobFiles, paths_of, read_job_files
from .pace import Pace


@dataclass(frozen=True)
class Answer:
    """What the scheduler last said of a job."""

    asked: float
    # The id that the job was known by when the question was put.
    about: NativeId | None
    # All that bears its tag: duplicates and retries too.
    copies: Sequence[SchedulerStatus]
    # By the wall clock: when the job was last known to be alive.
    alive: float

    @property
    def live(self) -> list[SchedulerStatus]:
        """The copies that a command can be sent to."""
        return [each for each in self.copies if each.state not in ENDED and each.native.id]


@dataclass(frozen=True)
class Look:
    """An answer, and the job's files as they were after it."""

    answer: Answer
    files: JobFiles


class Poller:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        # Its jobs are in every query, so that callers who wait side by side share the answers.
        self.pace = Pace()
        # When the last query that was answered was put.
        self.last_asked = float("-inf")
        self._lock = threading.Lock()
        self._answers: dict[str, Answer] = {}
        self._claimants: dict[str, str] = {}

    def look(self, tasks: Sequence[Task], since: float) -> dict[str, Look]:
        """By id, from answers that the scheduler gave at the monotonic time `since` or later."""
        looks = self._look(tasks, since)
        outrun = [task for task in tasks if self.is_outrun(task, looks[task.id])]
        return looks | self._look(outrun, time.monotonic())

    def ask(self, tasks: Sequence[Task], since: float) -> list[Answer]:
        """As `look`, with no look at the files."""
        since = time.monotonic() if self.backend.queries_are_free else since
        with self._lock:
            if any(task.id not in self._answers or self._answers[task.id].asked < since for task in tasks):
                watched = (each for job in self.pace.watched() for each in job.with_transfers())
                others = {task.id: task for task in watched if not task.ending}
                self._query(list((others | {task.id: task for task in tasks}).values()))
            return [self._answers[task.id] for task in tasks]

    def files(self, tasks: Sequence[Task]) -> list[JobFiles]:
        with_events = {task.folder for task in tasks if task.unit.limits}
        return read_job_files(self.backend.transport, [task.folder for task in tasks], with_events)

    def handle(self, task: Task, files: JobFiles | None = None) -> Handle:
        """The job as the back end knows it: by the id of the copy that runs, or else of its receipt."""
        native = self.receipt(task)
        if claimant := files.claim.get("job") if files else self._claimants.get(task.id):
            native = NativeId(claimant, native.cluster if native else None)
        created = task.journal.record.created
        return Handle(
            tag=task.tag, folder=task.folder, submitted=created, native=native, index=task.native_index
        )

    def receipt(self, task: Task) -> NativeId | None:
        native = task.journal.progress.receipts.get(task.unit.key)
        index = task.native_index
        return native if native is None or index is None else self.backend.member_id(native, index)

    def is_outrun(self, task: Task, look: Look) -> bool:
        """Whether the job came to light only after the question, so that silence does not mean it is gone."""
        if look.files is NO_FILES:
            return False
        native, claimant = self.handle(task, look.files).native, look.files.claim.get("job")
        is_listed = any(not claimant or each.native.id in (claimant, "") for each in look.answer.copies)
        return native != look.answer.about and not is_listed

    def expire(self, tasks: Iterable[Task]) -> None:
        """Makes the next look ask again, after a command that has changed these jobs."""
        with self._lock:
            for task in tasks:
                if answer := self._answers.get(task.id):
                    self._answers[task.id] = replace(answer, asked=float("-inf"))

    def forget(self, ids: Iterable[str]) -> None:
        with self._lock:
            for id in ids:
                self._answers.pop(id, None)
                self._claimants.pop(id, None)

    def _look(self, tasks: Sequence[Task], since: float) -> dict[str, Look]:
        answers = dict(zip([task.id for task in tasks], self.ask(tasks, since), strict=True))
        # After the query: a job that the scheduler calls ended has by then written all that it will.
        started = [task for task in tasks if not _only_waits(task, answers[task.id])]
        files = dict(zip([task.id for task in started], self.files(started), strict=True))
        if late := [task for task in started if not (answers[task.id].live or files[task.id].record)]:
            # A shared file system may remember that it did not find these files while the job ran.
            self.backend.transport.forget_absence([path for task in late for path in paths_of(task.folder)])
            files.update(zip([task.id for task in late], self.files(late), strict=True))
        self._claimants.update({id: each.claim["job"] for id, each in files.items() if "job" in each.claim})
        return {id: Look(answer, files.get(id, NO_FILES)) for id, answer in answers.items()}

    def _query(self, tasks: Sequence[Task]) -> None:
        handles = [self.handle(task) for task in tasks]
        asked = time.monotonic()
        if not self.backend.queries_are_free:
            self.pace.count_query()
        try:
            found = self.backend.query(handles)
        except JsdlError:
            raise
        except Exception as error:
            # A faulty back end spoils only its own jobs.
            raise Unreachable(f"the back end {self.backend.site.backend} failed: {error!r}") from error
        for task, handle in zip(tasks, handles, strict=True):
            copies, before = found.get(handle.tag, ()), self._answers.get(task.id)
            alive = before.alive if before else handle.submitted.timestamp()
            if any(each.state not in ENDED for each in copies):
                alive = time.time()
            self._answers[task.id] = Answer(asked, handle.native, copies, alive)
        self.last_asked = asked


def _only_waits(task: Task, answer: Answer) -> bool:
    """Whether the job is surely still in the queue, with nothing in its folder that bears on its status."""
    unit, copies = task.unit, answer.copies
    # A timer may have run a job's handlers, and a requeued job has a history.
    has_files = unit.limits and (unit.rerunnable or not unit.members)
    return (
        all(each.state in WAITING for each in copies)
        and any(each.native == answer.about for each in copies)
        and not has_files
        and not task.journal.progress.may_arrive(unit)
    )
