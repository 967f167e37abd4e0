"""The Python API."""

from __future__ import annotations

import json
import logging
import os
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Self

from ..model.errors import Fault, Refused, Unreachable, refusal
from ..model.job import Job
from ..model.overrides import Overrides
from ..model.report import Report
from ..model.site import Site
from ..model.status import ENDED, LIVE, State, Status
from . import connecting, control, resizing
from .intent import Intent, StoredJob, access_of
from .logs import read_log
from .store import Store
from .tracker import Tracker
from .verdict import unasked
from .waiting import watch

if TYPE_CHECKING:
    from .compiler import Compiler

_log = logging.getLogger(__name__)
# Callers that ask for a state in a loop do not become a loop of queries.
_LEAST_QUERY_INTERVAL = 0.5


@dataclass(frozen=True)
class Submission:
    """What one call of `submit` queued. `jobs` are the ids of its jobs."""

    id: str
    jobs: tuple[str, ...]
    warnings: tuple[Fault, ...] = field(compare=False)
    _client: Client = field(repr=False, compare=False)

    def status(self) -> list[Status]:
        return self._client.status(self.id)

    def wait(self, timeout: float | None = None) -> list[Status]:
        return self._client.wait(self.id, timeout=timeout)

    def cancel(self) -> None:
        self._client.cancel(self.id)


class Client:
    """Submits jobs to one site, and follows any job in the store, wherever it was sent."""

    def __init__(
        self,
        backend: str | None = None,
        *,
        site: str | os.PathLike[str] | None = None,
        home: str | os.PathLike[str] | None = None,
    ) -> None:
        self._backend_name, self._site_name = backend, site
        self._store = Store(home)
        self._trackers: dict[str, Tracker] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Releases connections. Jobs go on."""
        for tracker in self._trackers.values():
            tracker.backend.transport.close()

    def explain(
        self,
        job: Job,
        *,
        strict: bool = False,
        queue: str | None = None,
        account: str | None = None,
        wall_time: int | None = None,
    ) -> Report:
        """What would become of each element. Submits nothing, and needs no scheduler."""
        overrides = Overrides(queue=queue, account=account, wall_time=wall_time)
        return self._compiler.plan(job, overrides, strict=strict, offline=True).report

    def script(
        self,
        job: Job,
        *,
        strict: bool = False,
        queue: str | None = None,
        account: str | None = None,
        wall_time: int | None = None,
    ) -> str:
        """A script for the scheduler's own submit command, which runs with no store."""
        overrides = Overrides(queue=queue, account=account, wall_time=wall_time)
        planned = self._compiler.plan(job, overrides, strict=strict, offline=True)
        return self._compiler.script(planned.accepted(), None)

    def submit(
        self,
        job: Job,
        *,
        key: str | None = None,
        strict: bool = False,
        queue: str | None = None,
        account: str | None = None,
        wall_time: int | None = None,
        inherit_env: bool = False,
    ) -> Submission:
        """Queues a job. The same `key` again returns the same submission, and queues nothing."""
        from .submitting import Order, Submitter

        overrides = Overrides(queue=queue, account=account, wall_time=wall_time)
        order = Order(job=job, overrides=overrides, key=key, strict=strict, inherit_env=inherit_env)
        intent, warnings = Submitter(self._compiler, self._store, self._tracker_for).submit(order)
        return Submission(intent.id, tuple(job.id for job in intent.jobs), warnings, self)

    def status(self, *ids: str) -> list[Status]:
        """One status for each job. If the scheduler does not answer, raises `Unreachable`."""
        jobs = self._find(ids)
        statuses = [
            status
            for tracker, its_jobs in _by_tracker(jobs).items()
            for status in tracker.statuses(its_jobs, _LEAST_QUERY_INTERVAL)
        ]
        return _in_order(statuses, jobs)

    def watch(self, *ids: str, timeout: float | None = None) -> Iterator[Status]:
        """Yields each job's status, and then each change, until all have ended or are `unknown`."""
        return (status for changes in watch(_by_tracker(self._find(ids)), timeout) for status in changes)

    def wait(self, *ids: str, timeout: float | None = None) -> list[Status]:
        """The jobs' last statuses. After `timeout` seconds it raises `TimeoutError`, and the jobs go on."""
        return _in_order(self.watch(*ids, timeout=timeout), self._find(ids))

    def cancel(self, *ids: str) -> None:
        """A job that has ended keeps its ending."""
        for tracker, jobs in _by_tracker(self._find(ids)).items():
            control.cancel(tracker, self._store, jobs)

    def hold(self, *ids: str) -> None:
        for tracker, jobs in _by_tracker(self._find(ids)).items():
            control.hold(tracker, jobs)

    def release(self, *ids: str) -> None:
        for tracker, jobs in _by_tracker(self._find(ids)).items():
            control.release(tracker, jobs)

    def resize(
        self, id: str, *, nodes: int | None = None, processes: int | None = None, notice: float = 10
    ) -> None:
        """Resizes a waiting job, or shrinks a running malleable one `notice` seconds after telling it."""
        for tracker, job in self._find([id]):
            resizing.resize(tracker, job, nodes, processes, notice)

    def logs(
        self, id: str, *, stream: Literal["stdout", "stderr", "scheduler"] = "stdout", follow: bool = False
    ) -> Iterator[bytes]:
        """A job's output so far, in pieces; with `follow`, until the job ends."""
        if stream not in ("stdout", "stderr", "scheduler"):
            raise refusal(f"there is no stream {stream!r}", "use stdout, stderr or scheduler")
        ((tracker, job),) = self._find([id])
        return read_log(tracker, job, stream, follow)

    def jobs(self) -> list[Status]:
        """Every job in the store, oldest first. Those whose scheduler does not answer are `unknown`."""
        return _survey(self._everything(), self._store)

    def clean(self, *ids: str, older_than: timedelta | None = None, force: bool = False) -> list[str]:
        """Forgets ended jobs, by default all, and removes their folders. Returns their ids.

        Files that a document named stay. `force` also takes jobs whose state is unknown.
        """
        jobs = self._find(ids) if ids else self._everything()
        statuses = _survey(jobs, self._store)
        removable = ENDED | {State.UNKNOWN} if force else ENDED
        if ids and (kept := [status for status in statuses if status.state not in removable]):
            raise Refused(*map(_not_ended, kept))
        chosen = {
            status.id for status in statuses if status.state in removable and _is_older(status, older_than)
        }
        for tracker, job in jobs:
            if job.id in chosen and (intent := self._store.find(job.submission)):
                tracker.backend.transport.remove(job.folder)
                self._store.remove(intent)
        return [status.id for status in statuses if status.id in chosen]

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

    @cached_property
    def _compiler(self) -> Compiler:
        # Imported here, so that asking for a state loads neither lxml nor Jinja.
        from ..sites.loading import load_site
        from .compiler import Compiler

        site = connecting.settled(load_site(self._site_name, self._backend_name), self._backend_name)
        backend = connecting.open_backend(site, self._tracker(site).backend.transport)
        return Compiler(backend)

    def _tracker(self, site: Site) -> Tracker:
        key = json.dumps(access_of(site), sort_keys=True)
        with self._lock:
            if key not in self._trackers:
                self._trackers[key] = Tracker(connecting.open_backend(site), self._store)
            return self._trackers[key]

    def _tracker_for(self, intent: Intent) -> Tracker:
        return self._tracker(Site(**intent.access))

    def _find(self, ids: Sequence[str]) -> list[tuple[Tracker, StoredJob]]:
        intents = {id: self._store.find(id) for id in ids}
        if missing := [id for id, intent in intents.items() if intent is None]:
            mend = "`jsdl list` shows the ids"
            raise Refused(
                *(Fault(cause=f"there is no job {id} in {self._store.home}", mend=mend) for id in missing)
            )
        return [
            (self._tracker_for(intent), job) for intent in intents.values() if intent for job in intent.jobs
        ]

    def _everything(self) -> list[tuple[Tracker, StoredJob]]:
        jobs = []
        for id in self._store.ids():
            try:
                jobs += self._find([id]) if self._store.find(id) else []
            except (Refused, Unreachable) as error:
                _log.warning("%s is left out: %s", id, error)
        return sorted(jobs, key=lambda found: found[1].created)


def _by_tracker(jobs: Iterable[tuple[Tracker, StoredJob]]) -> dict[Tracker, list[StoredJob]]:
    groups = defaultdict(list)
    for tracker, job in jobs:
        groups[tracker].append(job)
    return groups


def _in_order(statuses: Iterable[Status], jobs: Iterable[tuple[Tracker, StoredJob]]) -> list[Status]:
    latest = {status.id: status for status in statuses}
    return [latest[job.id] for _, job in jobs]


def _survey(jobs: Sequence[tuple[Tracker, StoredJob]], store: Store) -> list[Status]:
    statuses = []
    for tracker, its_jobs in _by_tracker(jobs).items():
        try:
            statuses += tracker.statuses(its_jobs, _LEAST_QUERY_INTERVAL)
        except Unreachable as error:
            statuses += [
                store.final(job) or unasked(job, store.receipt(job), State.UNKNOWN, str(error))
                for job in its_jobs
            ]
    return _in_order(statuses, jobs)


def _is_older(status: Status, age: timedelta | None) -> bool:
    return age is None or datetime.now(UTC) - (status.ended or status.submitted) >= age


def _not_ended(status: Status) -> Fault:
    mend = "cancel it first" if status.state in LIVE else "if it surely is gone, add --force"
    return Fault(cause=f"{status.id} is {status.state}, and only jobs that have ended are cleaned", mend=mend)
