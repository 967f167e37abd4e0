"""Follows the jobs of one scheduler, with one query for all of them."""

import logging
import threading
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ...backends.base import Backend
from ...model.errors import JsdlError, Unreachable
from ...model.status import ENDED, Reason, State, Status
from ...model.tracking import Handle, NativeId, SchedulerStatus
from ..arrays.unsent import unsent_statuses
from ..flows.tracking import flow_statuses
from ..sending.uploads import remove_credentials
from ..storage.intent import StoredJob
from ..storage.store import Store
from .folder import JobFiles, read_traces
from .lateness import dequeue, expiry_of, if_late
from .pace import Pace
from .transfer_jobs import overall, with_parts
from .verdict import Evidence, judge, own_sighting, unasked

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Answer:
    asked: float
    # The id that the job was known by when the question was put.
    about: NativeId | None
    sightings: Sequence[SchedulerStatus]
    # By the wall clock: when the job was last known to be alive.
    alive: float


class Tracker:
    def __init__(self, backend: Backend, store: Store) -> None:
        self.backend, self._store = backend, store
        self._lock = threading.Lock()
        # Its jobs are in every query, so that callers who wait side by side share the answers.
        self.pace = Pace()
        # When the last query that was answered was put.
        self.last_asked = float("-inf")
        self._receipts: dict[str, NativeId] = {}
        self._answers: dict[str, _Answer] = {}
        self._claimants: dict[str, str] = {}
        self._overdue: dict[str, float] = {}

    def traces(self, jobs: Sequence[StoredJob]) -> list[JobFiles]:
        with_events = {job.folder for job in jobs if job.terms}
        return read_traces(self.backend.transport, [job.folder for job in jobs], with_events)

    def statuses(self, jobs: Sequence[StoredJob], max_age: float = 0) -> list[Status]:
        """From an answer of the scheduler's that is at most `max_age` seconds old."""
        oldest = time.monotonic() - max_age
        found = flow_statuses(self, self._store, [job for job in jobs if job.in_flow], max_age)
        alone = [job for job in jobs if not job.in_flow]
        found |= {each.id: each for each in self.own_statuses(alone, time.monotonic() - oldest)}
        return [found[job.id] for job in jobs]

    def own_statuses(self, jobs: Sequence[StoredJob], max_age: float) -> list[Status]:
        """As if no job had others before it. So the ending of one that is in a flow is not stored."""
        oldest = time.monotonic() - max_age
        finals = {job.id: final for job in jobs if (final := self._store.final(job))}
        # Another process may have stored them.
        if known := [id for id in finals if id in self._answers]:
            self._drop(known)
        finals |= unsent_statuses(self._store, [job for job in jobs if job.id not in finals])
        open_jobs = [job for job in jobs if job.id not in finals]
        if open_jobs:
            looks = self._sure_looks(open_jobs, time.monotonic() - oldest)
            finals |= {
                job.id: self._weigh(job, *looks[job.id], time.monotonic() - oldest) for job in open_jobs
            }
            dequeue(self.backend, ((finals[job.id], looks[job.id][0].sightings) for job in open_jobs))
            self._clear_arrays([job for job in open_jobs if finals[job.id].state in ENDED])
        return [finals[job.id] for job in jobs]

    def sightings(self, jobs: Sequence[StoredJob]) -> list[Sequence[SchedulerStatus]]:
        """All that the scheduler has under each job's tag now, twins included."""
        looks = self._sure_looks(jobs, 0)
        return [looks[job.id][0].sightings for job in jobs]

    def listed(self, jobs: Sequence[StoredJob], max_age: float) -> dict[str, Sequence[SchedulerStatus]]:
        """What the scheduler says of each job, with no look at its folder."""
        answers = self._ask(jobs, max_age)
        return {job.id: answer.sightings for job, answer in zip(jobs, answers, strict=True)}

    def sole_grounds(self, job: StoredJob, status: Status) -> Sequence[SchedulerStatus]:
        """The scheduler's last words on a waiting job, if its status rests on nothing else."""
        answer = self._answers.get(job.id)
        sightings = answer.sightings if answer and not (job.terms or job.transfer_jobs or job.in_flow) else ()
        said = [(each.state, each.message) for each in sightings]
        return sightings if said == [(status.state, status.message)] else ()

    def next_overdue(self, jobs: Sequence[StoredJob], since: float) -> float:
        """When, after `since`, the first of these that still waits will be too late to start."""
        moments = (self._overdue.get(job.id, since) for job in jobs)
        return min((moment for moment in moments if moment > since), default=float("inf"))

    def forget_answers(self, jobs: Sequence[StoredJob]) -> None:
        """For after a command that changes the jobs."""
        with self._lock:
            for job in with_parts(jobs):
                if answer := self._answers.get(job.id):
                    self._answers[job.id] = replace(answer, asked=float("-inf"))

    def handle(self, job: StoredJob, traces: JobFiles | None = None) -> Handle:
        native = self._receipt(job)
        if claimant := traces.claim.get("job") if traces else self._claimants.get(job.id):
            native = NativeId(claimant, native.cluster if native else None)
        index = job.index if job.array else None
        return Handle(tag=job.tag, folder=job.folder, submitted=job.created, native=native, index=index)

    def _receipt(self, job: StoredJob) -> NativeId | None:
        native = self._receipts.get(job.id)
        if native is None and (native := self._store.receipt(job)):
            self._receipts[job.id] = native = (
                self.backend.member_id(native, job.index) if job.array else native
            )
        return native

    def _sure_looks(self, jobs: Sequence[StoredJob], max_age: float) -> dict[str, tuple[_Answer, JobFiles]]:
        looks = self._look(jobs, max_age)
        outrun = [job for job in jobs if self._is_outrun(job, *looks[job.id])]
        return looks | (self._look(outrun, 0) if outrun else {})

    def _look(self, jobs: Sequence[StoredJob], max_age: float) -> dict[str, tuple[_Answer, JobFiles]]:
        answers = self._ask(jobs, max_age)
        # After the query: a job that the scheduler calls ended has by then written all that it will.
        looks = dict(zip([job.id for job in jobs], zip(answers, self.traces(jobs), strict=True), strict=True))
        self._claimants.update(
            {id: each.claim["job"] for id, (_, each) in looks.items() if "job" in each.claim}
        )
        return looks

    def _is_outrun(self, job: StoredJob, answer: _Answer, traces: JobFiles) -> bool:
        """Silence about a job means that it is gone only if it was known to exist before the question."""
        native = self.handle(job, traces).native
        return native != answer.about and own_sighting(answer.sightings, traces, native) is None

    def _ask(self, jobs: Sequence[StoredJob], max_age: float) -> list[_Answer]:
        oldest = time.monotonic() - (0 if self.backend.queries_are_free else max_age)
        with self._lock:
            if any(job.id not in self._answers or self._answers[job.id].asked < oldest for job in jobs):
                own = {job.id: job for job in jobs}
                others = {job.id: job for job in with_parts(self.pace.watched()) if job.id not in own}
                self._query([*own.values(), *filter(self._may_be_open, others.values())])
            return [self._answers[job.id] for job in jobs]

    def _may_be_open(self, job: StoredJob) -> bool:
        return job.id in self._answers or not self._store.final(job)

    def _query(self, jobs: Sequence[StoredJob]) -> None:
        handles = [self.handle(job) for job in jobs]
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
        for job, handle in zip(jobs, handles, strict=True):
            sightings, before = found.get(job.tag, ()), self._answers.get(job.id)
            alive = before.alive if before else job.created.timestamp()
            if any(sighting.state not in ENDED for sighting in sightings):
                alive = time.time()
            self._answers[job.id] = _Answer(asked, handle.native, sightings, alive)
        self.last_asked = asked

    def _weigh(self, job: StoredJob, answer: _Answer, traces: JobFiles, max_age: float) -> Status:
        handle = self.handle(job, traces)
        sighting = own_sighting(answer.sightings, traces, handle.native)
        if handle.native is None and sighting and sighting.native.id:
            # On a full disk, its tag will find it again.
            with suppress(Unreachable):
                self._store.save_receipt(job, sighting.array or sighting.native)
        is_explained = sighting and sighting.reason is not Reason.SIGNAL
        recalled = None if is_explained else self.backend.recall(handle)
        last_sign = max(answer.alive, sighting.ended.timestamp() if sighting and sighting.ended else 0)
        evidence = Evidence(
            native=sighting.native if sighting and sighting.native.id else handle.native,
            traces=traces,
            sighting=sighting,
            recalled=recalled,
            cancelled_here=self._store.was_cancelled(job),
            recent=time.time() - last_sign < self.backend.site.file_lag,
        )
        status = judge(job, evidence)
        if expiry := expiry_of(self.backend.transport, job, traces):
            overdue = self._overdue[job.id] = time.monotonic() + expiry.seconds_left()
            status = if_late(status, evidence, expiry, is_past=answer.asked >= overdue)
        else:
            self._overdue.pop(job.id, None)
        if status.state in ENDED and self._is_outrun(job, answer, traces):
            return replace(unasked(job, handle.native, State.RUNNING), message="it is ending")
        if job.transfer_jobs:
            status = overall(self, self._store, job, status, max_age)
        return self.keep(job, status) if status.state in ENDED and not job.in_flow else status

    def _clear_arrays(self, ended: Sequence[StoredJob]) -> None:
        """An array's credentials go with its last member."""
        for job in {job.array: job for job in ended if job.array and job.has_credentials}.values():
            with suppress(Unreachable):
                intent = self._store.find(job.submission)
                for array in intent.arrays if intent else ():
                    if array.job.id == job.array and all(map(self._store.final, array.jobs())):
                        remove_credentials(self.backend.transport, array.job.folder)

    def _drop(self, ended: Collection[str]) -> None:
        with self._lock:
            for id in ended:
                for known in (self._answers, self._claimants, self._receipts, self._overdue):
                    known.pop(id, None)

    def keep(self, job: StoredJob, status: Status) -> Status:
        self._drop([job.id])
        try:
            for each in with_parts([job]) if job.has_credentials and not job.array else ():
                remove_credentials(self.backend.transport, each.folder)
            return self._store.save_final(job, status)
        except Unreachable as error:
            # A full disk must not hide how a job ended.
            _log.warning("%s", error)
            return status
