"""The Python API."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from datetime import datetime, timedelta
from itertools import chain
from pathlib import Path
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Self, Unpack

from ..backends.base import Backend
from ..model.errors import Fault, Unreachable, refusal
from ..model.report import Report
from ..model.status import ENDED, State, Status
from ..store.journal import Journal
from ..store.task import Statuses, Task, jobs_named
from ..submit.job_folders import job_folders
from ..tracking.verdict import unasked
from ..tracking.waiting import watch
from ..transports.base import Transport
from . import control, events, files
from .clean import clean
from .context import Context, in_order
from .details import Details, QueueStatus, details_of, queues_of
from .feed import Changes, changes
from .listing import States, list_jobs
from .logs import log_steps, read_logs
from .options import PlanOptions, Stream, SubmitOptions, Submittable
from .resize import resize
from .submission import Submission

if TYPE_CHECKING:
    from .prepared import PreparedSubmission

_log = logging.getLogger(__name__)


class Client:
    """Submits jobs to one site, and follows any job in the store, wherever it was sent. Thread-safe."""

    def __init__(
        self,
        backend: str | None = None,
        *,
        site: str | os.PathLike[str] | None = None,
        home: str | os.PathLike[str] | None = None,
    ) -> None:
        self.context = Context(backend, site, home)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def home(self) -> Path:
        """The store's folder."""
        return self.context.store.home

    @property
    def backend(self) -> Backend:
        """The back end of the site that jobs are submitted to."""
        return self.context.compiler().backend

    @property
    def job_folders(self) -> str:
        """The folder on the cluster that holds the folders of new jobs."""
        return job_folders(self.backend, self.home)

    def close(self) -> None:
        """Releases connections, unless it was `scoped` from a client that still uses them. Jobs go on."""
        if not self.context.is_view:
            self.context.schedulers.close()

    def scoped(
        self,
        owner: str | EllipsisType = ...,
        *,
        labels: Mapping[str, str] | None = None,
        token: str | Callable[[], str] | None = None,
        user: str | None = None,
    ) -> Self:
        """Returns a client whose submissions bear this owner and these labels, and which sees no others.

        It has keys of its own, and shares this one's connections, so make one for each request.
        With a `token` it calls slurmrestd as the token's user or, if the token may, as `user`.
        """
        # Else a portal that lost track of its user would act on everyone's jobs.
        if owner is None:
            raise refusal("the owner is None", "give one, or leave it out to see every owner's submissions")
        if owner is ... and not labels and token is None and user is None:
            raise refusal("the scope has neither an owner nor a label", "give one, or use the client itself")
        view = copy(self)
        view.context = self.context.narrowed(None if owner is ... else owner, labels or {})
        if token is not None or user is not None:
            view.context = view.context.with_token(token, user)
        return view

    def prepare(
        self,
        job: Submittable,
        *,
        key: str | None = None,
        offline: bool = False,
        **options: Unpack[SubmitOptions],
    ) -> PreparedSubmission:
        """Returns the job ready to be explained, checked or submitted, so that it is planned only once.

        With `offline`, a scheduler that cannot be asked for its nodes is no error.
        """
        # Imported here, so that asking for a state loads neither lxml nor Jinja.
        from .prepared import PreparedSubmission, make_request

        request = make_request(self.context, job, key=key, **options)
        return PreparedSubmission(self.context, request, self._describe, offline=offline)

    def explain(self, job: Submittable, **options: Unpack[PlanOptions]) -> Report:
        """Returns what would become of each element. Submits nothing, and needs no scheduler."""
        return self.prepare(job, offline=True, **options).report()

    def check(self, job: Submittable, **options: Unpack[PlanOptions]) -> str:
        """Asks the scheduler whether the job could ever run, and submits nothing.

        Returns the answer, for people to read, or raises `Refused` or `Unreachable`.
        """
        return self.prepare(job, **options).check()

    def script(self, job: Submittable, **options: Unpack[PlanOptions]) -> str:
        """Returns a script for the scheduler's own submit command, which runs with no store."""
        prepared = self.prepare(job, offline=True, **options)
        scripts = list(prepared.scripts())
        if len(scripts) > 1 and not prepared.drawing():
            raise refusal("the sweep needs more than one script", "`jsdl submit --dry-run` prints them all")
        return "".join(scripts)

    def submit(
        self, job: Submittable, *, key: str | None = None, **options: Unpack[SubmitOptions]
    ) -> Submission:
        """Queues a job, a sweep or a flow. The same `key` again returns the same submission."""
        return self.prepare(job, key=key, **options).submit()

    def submit_many(
        self,
        documents: Iterable[Submittable],
        keys: Iterable[str | None] | None = None,
        **options: Unpack[SubmitOptions],
    ) -> list[Submission]:
        """Queues each document, like jobs as arrays. If only some go in, raises `PartlySubmitted`."""
        from .many import submit_many

        submissions = submit_many(self.context, self._describe, documents, keys, dict(options))
        _log.info("queued %d documents in one call", len(submissions))
        return submissions

    def resubmit(
        self,
        *ids: str,
        failed: bool = False,
        document: Submittable | None = None,
        key: str | None = None,
        **options: Unpack[SubmitOptions],
    ) -> Submission:
        """Queues an ended submission again, or some of its jobs; with `failed`, those that did not finish.

        They keep their numbers, directory and options, but for those given here. `document` takes the place
        of what the store kept. Unless the client names a site, they go where they went before.
        """
        from .prepared import PreparedSubmission
        from .resubmit import request_again

        context, request = request_again(self.context, ids, failed, document, {"key": key, **options})
        return PreparedSubmission(context, request, self._describe, offline=False).submit()

    def submission(self, id: str) -> Submission:
        """Returns a submission from the store, by its id or one of its jobs', whichever process made it."""
        first, is_member = self._submission_of(id)
        return self._describe(first.journal, first.id if is_member else first.journal.record.id, ())

    def job_ids(self, *ids: str) -> list[str]:
        """Returns the ids of the jobs that these ids stand for. The scheduler is not asked."""
        return [job.id for job in self.context.find(ids)]

    def status(self, *ids: str) -> list[Status]:
        """Returns a status for each job. If the scheduler does not answer, raises `Unreachable`."""
        return list(self.lazy_status(*ids))

    def lazy_status(self, *ids: str) -> Statuses:
        """As `status`, but a sequence that makes each status as it is read, which suits a large sweep."""
        jobs = self.context.find(ids)
        statuses = self.context.statuses(jobs)
        self.context.remove_late_arrivals(near=jobs)
        return statuses

    def details(self, *ids: str) -> list[Details]:
        """Returns each job's status, with what was submitted and from where."""
        jobs = self.context.find(ids)
        return list(map(details_of, jobs, self.context.statuses(jobs, may_be_unknown=True)))

    def queues(self) -> list[QueueStatus]:
        """Returns the site's queues, with their limits and their load."""
        return queues_of(self.backend)

    def stored_status(self, *ids: str) -> list[Status]:
        """Returns what the store alone knows: each job's ending, or else whether it is known to be queued."""
        natives = ((job, self.context.tracker_of(job).poller.receipt(job)) for job in self.context.find(ids))
        return [job.ending or unasked(job, it, State.PENDING if it else State.UNKNOWN) for job, it in natives]

    def watch(self, *ids: str, timeout: float | None = None) -> Iterator[Status]:
        """Yields each job's status, and then each change, until all have ended or are `unknown`."""
        return self._changes(self.context.find(ids), timeout)

    def wait(self, *ids: str, timeout: float | None = None) -> list[Status]:
        """Returns the jobs' last statuses. At the `timeout` it raises `TimeoutError`, and they go on."""
        jobs = self.context.find(ids)
        return in_order(self._changes(jobs, timeout), jobs)

    def cancel(self, *ids: str) -> None:
        """Cancels jobs, and what can no longer run without them. A job that has ended keeps its ending."""
        found = self.context.find(ids)
        for tracker, jobs in self.context.by_tracker(found).items():
            control.cancel(tracker, self.context.store, jobs)
            _log.info("asked to cancel %d jobs, from %s", len(jobs), jobs[0].id)
        self.context.remove_late_arrivals(near=found)

    def cancel_all(self) -> list[str]:
        """Cancels every job that has not ended, and returns their ids.

        If a scheduler does not answer, it raises `Unreachable` once the jobs of the others are cancelled.
        """
        jobs = [job for job in self.context.everything(ended_before=float("inf")) if not job.stored]
        cancelled, errors = [], []
        for own in self.context.by_tracker(jobs).values():
            try:
                ids = [each.id for each in self.context.statuses(own) if each.state not in ENDED]
                self.cancel(*ids)
                cancelled += ids
            except Unreachable as error:
                errors.append(error)
        if errors:
            errors[0].add_note(f"{len(cancelled):,} of the other jobs were cancelled")
            raise errors[0]
        return cancelled

    def is_stuck(self, id: str) -> bool:
        """Returns whether the scheduler says of all these jobs that they can never start as things stand."""
        jobs = self.context.find([id])
        return control.is_stuck(self.context.tracker_of(jobs[0]), jobs)

    def hold(self, *ids: str) -> None:
        """Keeps waiting jobs from starting."""
        for tracker, jobs in self.context.by_tracker(self.context.find(ids)).items():
            control.hold(tracker, jobs)

    def release(self, *ids: str) -> None:
        """Lets held jobs start."""
        for tracker, jobs in self.context.by_tracker(self.context.find(ids)).items():
            control.release(tracker, jobs)

    def resize(
        self, id: str, *, nodes: int | None = None, processes: int | None = None, notice: float = 10
    ) -> None:
        """Resizes a waiting job, or shrinks a running malleable one `notice` seconds after telling it."""
        for job in self.context.find([id]):
            resize(self.context.tracker_of(job), job, nodes, processes, notice)

    def event(self, id: str, name: str) -> None:
        """Raises an event of the document's own. A job that waits hears of it when it starts."""
        events.raise_event(self.context, self.context.find([id]), name)

    def logs(
        self,
        id: str,
        *,
        stream: Stream = "stdout",
        follow: bool = False,
        offset: int = 0,
        tail: int | None = None,
    ) -> Iterator[bytes]:
        """Yields a job's output so far, in pieces; with `follow`, until it ends. Members come in turn.

        It starts at the byte `offset` of one job's output, or at the last `tail` lines of each job's.
        """
        return read_logs(log_steps(self.context, id, stream, follow, offset, tail))

    def files(self, id: str) -> dict[str, int]:
        """Returns the size of each file in a submission's own directory, by name. Links are left out."""
        return files.list_files(*self._workspace(id))

    def fetch(self, id: str, name: str, *, offset: int = 0, length: int | None = None) -> Iterator[bytes]:
        """Yields a file of a submission's own directory, in pieces. No link is followed.

        It starts at the byte `offset`, and gives at most `length` bytes.
        """
        return files.read_file(*self._workspace(id), name, offset, length)

    def jobs(
        self,
        *,
        state: States | None = None,
        since: datetime | timedelta | None = None,
        name: str | None = None,
        limit: int | None = None,
        after: str | None = None,
        newest_first: bool = False,
    ) -> list[Status]:
        """Returns the jobs in the store, oldest first. Those of a silent scheduler are `unknown`.

        `state` is one state or several. `since`, a datetime or timedelta, leaves out jobs that ended before.
        `name` is a pattern such as `run-*`. For the next page, give the id of a page's last job as `after`.
        """
        return list(
            self.lazy_jobs(
                state=state, since=since, name=name, limit=limit, after=after, newest_first=newest_first
            )
        )

    def lazy_jobs(self, /, **choices: Any) -> Statuses:
        """As `jobs`, but a sequence like that of `lazy_status`."""
        statuses = list_jobs(self.context, **choices)
        self.context.remove_late_arrivals()
        return statuses

    def changes(self, cursor: str | None = None) -> Changes:
        """Returns the jobs whose state has changed since a cursor, and the next cursor. It does not wait.

        With no cursor it returns no statuses, and the cursor of the present. A cursor works in any process.
        """
        return changes(self.context, cursor)

    def clean(self, *ids: str, older_than: timedelta | None = None, force: bool = False) -> list[str]:
        """Forgets ended jobs, by default all, and removes their folders. Returns their ids.

        Files that a document named stay. With neither ids nor `older_than`, a timedelta, so does each job
        whose folder has the only copy of its output. `force` takes those too, and jobs whose state is
        unknown, and results whose stage-out failed.
        """
        if not isinstance(older_than, timedelta | None):
            raise TypeError(f"older_than is a timedelta, not {type(older_than).__name__}")
        jobs = self.context.find(ids) if ids else self.context.everything()
        self.context.remove_late_arrivals(near=jobs if ids else None)
        return clean(self.context, jobs, named=bool(ids), older_than=older_than, force=force)

    def _describe(self, journal: Journal, id: str, warnings: tuple[Fault, ...]) -> Submission:
        record = journal.record
        jobs = (
            tuple(job.id for job in jobs_named(journal, id, with_cleaned=True)) if id == record.id else (id,)
        )
        return Submission(
            id, jobs, warnings, record.scope.owner, dict(record.scope.labels), record.outline, self
        )

    def _changes(self, jobs: Sequence[Task], timeout: float | None) -> Iterator[Status]:
        return chain.from_iterable(watch(self.context.by_tracker(jobs), timeout))

    def _submission_of(self, id: str) -> tuple[Task, bool]:
        """The first job that an id stands for, and whether it stands for one member of a batch."""
        first, *others = self.context.find([id])
        return first, first.journal.record.is_batch and not others and id != first.journal.record.id

    def _workspace(self, id: str) -> tuple[Transport, str]:
        first, is_member = self._submission_of(id)
        folder = first.folder if is_member else first.journal.record.folder
        return self.context.tracker_of(first).backend.transport, folder
