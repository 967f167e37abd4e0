"""The Python API."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from datetime import timedelta
from itertools import chain
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Self, Unpack

from ..model.errors import Fault, Unreachable, refusal
from ..model.report import Report
from ..model.status import State, Status
from ..transports.base import Transport
from .acting import acting
from .actions import cleaning, control, events, resizing
from .actions.logs import read_log
from .destination import Destination
from .directory import Directory, Found, ask, by_tracker, in_order, survey
from .options import PlanOptions, Stream, SubmitOptions, Submittable, check_stream
from .scope import EVERYTHING
from .sending import workspace
from .storage.intent import Intent
from .storage.store import Store
from .submission import Submission
from .tracking.verdict import unasked
from .tracking.waiting import watch

if TYPE_CHECKING:
    from ..compile.compiler import Compiler
    from .arrays.sweep_preparing import PreparedSweep
    from .flows.preparing import PreparedFlow
    from .sending.preparing import Prepared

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
        self._store = Store(home)
        self._directory = Directory(self._store)
        self._destination = Destination(backend, site, self._directory)
        self._scope, self._is_view = EVERYTHING, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Releases connections, unless it was `scoped` from a client that still uses them. Jobs go on."""
        if not self._is_view:
            self._directory.close()

    def scoped(
        self,
        owner: str | EllipsisType = ...,
        *,
        labels: Mapping[str, str] | None = None,
        token: str | Callable[[], str] | None = None,
        user: str | None = None,
    ) -> Self:
        """A client whose submissions bear this owner and these labels, and which sees no others.

        It has keys of its own, and shares this one's connections, so make one for each request.
        With a `token` it calls slurmrestd as the token's user or, if the token may, as `user`.
        """
        # Else a portal that lost track of its user would act on everyone's jobs.
        if owner is None:
            raise refusal("the owner is None", "give one, or leave it out to see every owner's submissions")
        if owner is ... and not labels and token is None and user is None:
            raise refusal("the scope has neither an owner nor a label", "give one, or use the client itself")
        view = copy(self)
        view._scope = self._scope.narrowed(None if owner is ... else owner, labels or {})
        view._is_view = True
        if token is not None or user is not None:
            view._directory, view._destination = acting(
                self._store, self._directory, self._destination, token, user
            )
        return view

    def explain(self, job: Submittable, **options: Unpack[PlanOptions]) -> Report:
        """What would become of each element. Submits nothing, and needs no scheduler."""
        return self._prepare(job, offline=True, **options).report()

    def check(self, job: Submittable, **options: Unpack[PlanOptions]) -> str:
        """Asks the scheduler whether the job could ever run, and submits nothing.

        Returns the answer, for people to read, or raises `Refused` or `Unreachable`.
        """
        return self._prepare(job, **options).check()

    def script(self, job: Submittable, **options: Unpack[PlanOptions]) -> str:
        """A script for the scheduler's own submit command, which runs with no store."""
        return self._prepare(job, offline=True, **options).script()

    def submit(
        self, job: Submittable, *, key: str | None = None, **options: Unpack[SubmitOptions]
    ) -> Submission:
        """Queues a job, a sweep or a flow. The same `key` again returns the same submission."""
        return self._submit(self._prepare(job, key=key, **options))

    def submit_many(
        self,
        documents: Iterable[Submittable],
        keys: Iterable[str | None] | None = None,
        **options: Unpack[SubmitOptions],
    ) -> list[Submission]:
        """As `submit` for each, but like jobs go as arrays. If only some go in, raises `PartlySubmitted`."""
        from .arrays.many import submit_many

        submissions = submit_many(self, documents, keys, dict(options))
        _log.info("queued %d documents in one call", len(submissions))
        return submissions

    def submission(self, id: str) -> Submission:
        """A submission from the store, by its id or one of its jobs', whichever process made it."""
        return self._submission(self._directory.intent(id, self._scope))

    def status(self, *ids: str) -> list[Status]:
        """One status for each job. If the scheduler does not answer, raises `Unreachable`."""
        return ask(self._find(ids))

    def watch(self, *ids: str, timeout: float | None = None) -> Iterator[Status]:
        """Yields each job's status, and then each change, until all have ended or are `unknown`."""
        return _changes(self._find(ids), timeout)

    def wait(self, *ids: str, timeout: float | None = None) -> list[Status]:
        """The jobs' last statuses. After `timeout` seconds it raises `TimeoutError`, and the jobs go on."""
        jobs = self._find(ids)
        return in_order(_changes(jobs, timeout), jobs)

    def cancel(self, *ids: str) -> None:
        """A job that has ended keeps its ending."""
        for tracker, jobs in by_tracker(self._find(ids)).items():
            control.cancel(tracker, self._store, jobs)
            _log.info("asked to cancel %d jobs, from %s", len(jobs), jobs[0].id)

    def hold(self, *ids: str) -> None:
        for tracker, jobs in by_tracker(self._find(ids)).items():
            control.hold(tracker, jobs)

    def release(self, *ids: str) -> None:
        for tracker, jobs in by_tracker(self._find(ids)).items():
            control.release(tracker, jobs)

    def resize(
        self, id: str, *, nodes: int | None = None, processes: int | None = None, notice: float = 10
    ) -> None:
        """Resizes a waiting job, or shrinks a running malleable one `notice` seconds after telling it."""
        for tracker, job in self._find([id]):
            resizing.resize(tracker, job, nodes, processes, notice)

    def event(self, id: str, name: str) -> None:
        """Raises an event of the document's own. A job that waits hears of it when it starts."""
        events.raise_event(self._find([id]), name)

    def logs(self, id: str, *, stream: Stream = "stdout", follow: bool = False) -> Iterator[bytes]:
        """A job's output so far, in pieces; with `follow`, until the job ends. A sweep's members in turn."""
        check_stream(stream)
        return chain.from_iterable(self._logs([id], stream, follow).values())

    def files(self, id: str) -> dict[str, int]:
        """The size of each file in a submission's own directory, by name. Links are left out."""
        return workspace.list_files(*self._workspace(id))

    def fetch(self, id: str, name: str) -> Iterator[bytes]:
        """A file of a submission's own directory, in pieces. No link is followed."""
        return workspace.read_file(*self._workspace(id), name)

    def jobs(self) -> list[Status]:
        """Every job in the store, oldest first. Those whose scheduler does not answer are `unknown`."""
        return survey(self._directory.everything(self._scope), self._store)

    def clean(self, *ids: str, older_than: timedelta | None = None, force: bool = False) -> list[str]:
        """Forgets ended jobs, by default all, and removes their folders. Returns their ids.

        Files that a document named stay. `force` also takes jobs whose state is unknown.
        """
        jobs = self._find(ids) if ids else self._directory.everything(self._scope)
        return cleaning.clean(jobs, self._store, named=bool(ids), older_than=older_than, force=force)

    def _prepare(
        self, job: Submittable, *, offline: bool = False, **options: Any
    ) -> Prepared | PreparedSweep | PreparedFlow:
        from .ordering import make_order, prepare

        order = make_order(job, self._scope, **options)
        return prepare(order, self._compiler, self._store, self._directory, offline)

    def _submit(self, prepared: Prepared | PreparedSweep | PreparedFlow) -> Submission:
        intent = prepared.submit()
        _log.info("queued as %s", intent.id)
        warnings = () if prepared.earlier else prepared.report().warnings
        return self._submission(intent, warnings)

    def _submission(self, intent: Intent, warnings: tuple[Fault, ...] = ()) -> Submission:
        return Submission(
            intent.id, intent.ids(), warnings, intent.scope.owner, dict(intent.scope.labels), self
        )

    def _workspace(self, id: str) -> tuple[Transport, str]:
        intent = self._directory.intent(id, self._scope)
        return self._directory.tracker_for(intent).backend.transport, intent.folder

    def _logs(self, ids: Sequence[str], stream: str, follow: bool) -> dict[str, Iterator[bytes]]:
        return {job.id: read_log(tracker, job, stream, follow) for tracker, job in self._find(ids)}

    def _job_ids(self, *ids: str) -> list[str]:
        return [job.id for _, job in self._find(ids)]

    def _as_submitted(self, id: str) -> list[Status]:
        """For the command line, which must print an id even if the scheduler answers no query."""
        try:
            return self.status(id)
        except Unreachable as error:
            receipts = [(job, self._store.receipt(job)) for _, job in self._find([id])]
            return [
                unasked(job, native, State.PENDING if native else State.UNKNOWN, str(error))
                for job, native in receipts
            ]

    def _find(self, ids: Sequence[str]) -> list[Found]:
        """Every call by id comes through here, so that none reaches outside the scope."""
        return self._directory.find(ids, self._scope)

    @property
    def _compiler(self) -> Compiler:
        return self._destination.compiler()


def _changes(jobs: Sequence[Found], timeout: float | None) -> Iterator[Status]:
    return (status for changes in watch(by_tracker(jobs), timeout) for status in changes)
