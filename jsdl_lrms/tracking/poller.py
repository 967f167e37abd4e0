"""Asks one scheduler about many jobs at once, and reads their files."""

import threading
import time
from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

from ..backends.base import Backend
from ..frozen import replace
from ..model.errors import JsdlError, Unreachable
from ..model.status import ENDED, WAITING
from ..model.tracking import Handle, NativeId
from ..store.journal import Journal
from ..store.task import Task, by_unit, scheduled, workers_of
from .answers import Answer, Look
from .job_files import NO_FILES, JobFiles, paths_of, read_job_files
from .pace import Pace
from .worker_logs import WorkerLogs
from .workers import Members, files_of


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
        # By the id of an array's first worker, as which they all count.
        self._successors: dict[str, list[str]] = {}
        self._logs, self._logs_lock = WeakKeyDictionary[Journal, dict[str, WorkerLogs]](), threading.Lock()

    def look(self, tasks: Sequence[Task], since: float) -> dict[str, Look]:
        """By id, from answers that the scheduler gave at the monotonic time `since` or later."""
        alone, in_workers = (
            [it for it in tasks if not it.unit.workers],
            [it for it in tasks if it.unit.workers],
        )
        # One query serves them all.
        self.ask(tasks if in_workers else (), since)
        looks = self._look(alone, since)
        looks |= self._look(
            [task for task in alone if self.is_outrun(task, looks[task.id])], time.monotonic()
        )
        for members in by_unit(in_workers):
            looks |= self._look_in_workers(members, since)
        return looks

    def ask(self, tasks: Sequence[Task], since: float) -> list[Answer]:
        """As `look`, with no look at the files. For the members of workers, it answers for the workers."""
        tasks = scheduled(tasks)
        since = time.monotonic() if self.backend.queries_are_free else since
        with self._lock:
            if any(task.id not in self._answers or self._answers[task.id].asked < since for task in tasks):
                watched = (each for job in self.pace.watched() for each in job.with_transfers())
                others = {task.id: task for task in scheduled(it for it in watched if not it.stored)}
                self._query(list((others | {task.id: task for task in tasks}).values()))
            return [self._answers[task.id] for task in tasks]

    def files(self, tasks: Sequence[Task]) -> list[JobFiles]:
        folders = [task.folder for task in tasks if not task.unit.workers]
        with_events = {task.folder for task in tasks if task.unit.limits}
        read = iter(read_job_files(self.backend.transport, folders, with_events))
        logs = {it[0].unit.tag: self._logs_with(it) for it in by_unit(it for it in tasks if it.unit.workers)}
        return [
            files_of(logs[task.unit.tag].run(task.index or 0)) if task.unit.workers else next(read)
            for task in tasks
        ]

    def logs(self, member: Task) -> WorkerLogs:
        """Returns the logs of a member's workers, as they are now."""
        with self._logs_lock:
            known, unit = self._logs.setdefault(member.journal, {}), member.unit
            if unit.key not in known:
                known[unit.key] = WorkerLogs(self.backend, unit.folder, len(unit.members or ()))
            known[unit.key].refresh()
            if successors := known[unit.key].successors:
                self._successors[workers_of(member)[0].id] = list(successors)
            return known[unit.key]

    def handle(self, task: Task, files: JobFiles | None = None) -> Handle:
        """The job as the back end knows it: by the id of the copy that runs, or else of its receipt."""
        if task.unit.workers and files and files.claim:
            task = workers_of(task)[int(files.claim["worker"])]
        native = self.receipt(task)
        if claimant := files.claim.get("job") if files else self._claimants.get(task.id):
            native = NativeId(claimant, native.cluster if native else None)
        created = task.journal.record.created
        return Handle(
            tag=task.tag, folder=task.folder, submitted=created, native=native, index=task.native_index
        )

    def receipt(self, task: Task) -> NativeId | None:
        native = task.journal.progress.receipts.get(task.unit.key)
        index = None if task.unit.workers else task.native_index
        return native if native is None or index is None else self.backend.member_id(native, index)

    def is_outrun(self, task: Task, look: Look) -> bool:
        """Whether the job came to light only after the question, so that silence does not mean it is gone."""
        if look.files is NO_FILES or task.unit.workers:
            return False
        native, claimant = self.handle(task, look.files).native, look.files.claim.get("job")
        is_listed = any(not claimant or each.native.id in (claimant, "") for each in look.answer.copies)
        return native != look.answer.about and not is_listed

    def expire(self, tasks: Iterable[Task]) -> None:
        """Makes the next look ask again, after a command that has changed these jobs."""
        with self._lock:
            for task in scheduled(tasks):
                if answer := self._answers.get(task.id):
                    self._answers[task.id] = replace(answer, asked=float("-inf"))

    def forget(self, ids: Iterable[str]) -> None:
        with self._lock:
            for id in ids:
                self._answers.pop(id, None)
                self._claimants.pop(id, None)
                self._successors.pop(id, None)

    def _logs_with(self, members: Sequence[Task]) -> WorkerLogs:
        """Logs that have the records of these members. Those of ended members need not be read again."""
        logs = self._logs.get(members[0].journal, {}).get(members[0].unit.key)
        if logs and all(
            it.stored and (not it.stored.status.started or logs.has_record(it.index or 0)) for it in members
        ):
            return logs
        return self.logs(members[0])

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

    def _look_in_workers(self, tasks: Sequence[Task], since: float) -> dict[str, Look]:
        """For members of one unit."""
        first, lag = tasks[0], self.backend.site.file_lag
        for _ in range(2):
            members = Members(
                self.ask([first], since), self.logs(first), self.receipt(first), time.time() - lag
            )
            looks = {task.id: members.look(task.id, task.index or 0) for task in tasks}
            if not members.is_outrun:
                break
            since = time.monotonic()
        return looks

    def _query(self, tasks: Sequence[Task]) -> None:
        handles = [self.handle(task) for task in tasks]
        # A scheduler may tell of a job that has ended only if it is asked for it by id.
        successors = [
            replace(handle, native=NativeId(id))
            for task, handle in zip(tasks, handles, strict=True)
            for id in self._successors.get(task.id, ())
        ]
        asked = time.monotonic()
        if not self.backend.queries_are_free:
            self.pace.count_query()
        try:
            found = self.backend.query(handles + successors)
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
