"""Exactly once, for any submission: the record comes first, and is looked up before a second try."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress

from ..backends.postponed import Postponed, TooManyJobs
from ..compile.queue_limit import in_fewer_jobs
from ..compile.request import SubmitRequest
from ..compile.scripts import UnitScripts
from ..compile.submission import PlannedSubmission
from ..compile.units import make_record
from ..frozen import replace
from ..model.errors import Fault, JsdlError, OutcomeUnknown, TryLater, Unreachable, refusal
from ..model.status import Reason
from ..sites.access import access_of
from ..store.journal import Journal
from ..store.lease import Lease, new_lease
from ..store.progress import Entry, Withdrawal
from ..store.record import Record, new_id
from ..store.store import Store
from ..tracking.recovery import Step, is_rolled_back
from ..tracking.repairs import CUT_SHORT, step_of
from ..tracking.tracker import Tracker
from .job_folders import job_folders
from .predecessors import Before, Find, look_back
from .sending import Overtaken, Sender
from .shared_files import take_files

_log = logging.getLogger(__name__)

_POLL = 0.05
# A unit's script is written, submitted and perhaps looked up, each under the site's time-out.
_TIMEOUTS_A_LEASE = 4

# Plans the request only when that is needed, since a repeated key needs no cluster.
Planner = Callable[[], PlannedSubmission]


class Submitter:
    def __init__(self, store: Store, tracker_for: Callable[[Record], Tracker], find: Find) -> None:
        self._store, self._tracker_for, self._find = store, tracker_for, find

    def earlier(self, request: SubmitRequest, plan: Planner) -> Journal | None:
        """Returns the submission that has the request's key, or None if the key is unused.

        Raises `Refused` if the key was used for another job, or for one that has been cleaned.
        `plan` is called only to learn which files the job uploads.
        """
        if request.key == "":
            raise refusal("the key is empty", "give one that names this job, or none")
        while request.key and (holder := self._store.key_holder(request.scope, request.key)):
            told, journal = f"the key {request.key!r} was used for", self._store.open(holder)
            key = journal and journal.record.by_key_name.get(request.key)
            if journal and key and key.id not in journal.progress.cleaned:
                if key.digest != request.digest_as(key.version):
                    raise refusal(f"{told} another job, {key.id}", "use a new key")
                if key.uploads and plan().uploads.whole not in ("", key.uploads):
                    raise refusal(f"{told} {key.id}, and a file that it uploads has changed", "use a new key")
                return journal
            # What is discarded loses its key first.
            if self._store.key_holder(request.scope, request.key) == holder:
                id = key.id if key else holder
                raise refusal(f"{told} {id}, which ran and has been cleaned", "use a new key")
        return None

    def resume(self, request: SubmitRequest, plan: Planner, plan_to_send: Planner | None) -> Journal | None:
        """As `earlier`, but first finishes that submission if its caller died, or else discards it.

        With no `plan_to_send`, units that are missing stay so.
        """
        while journal := self.earlier(request, plan):
            if step_of(journal) is Step.NONE:
                return journal
            repairs = self._tracker_for(journal.record).repairs
            step = repairs.recover(journal)
            if step is Step.WAIT:
                time.sleep(_POLL)
            elif step is Step.DISCARD:
                with new_lease(_lease_seconds(journal.record)) as lease:
                    repairs.discard(journal, lease)
            elif step is Step.SEND and (not plan_to_send or self._send_again(journal, plan_to_send())):
                return journal
        return None

    def submit(self, planned: PlannedSubmission) -> Journal | None:
        """Stores and queues a new submission. Returns None, with nothing kept, if it must be tried afresh.

        That is when another caller has taken one of its keys, or the scheduler removed it as it was queued.
        """
        planned.accept()
        told = planned.report.warnings
        while True:
            try:
                journal = self._submit(planned)
                break
            except TooManyJobs as refused:
                fewer = in_fewer_jobs(
                    planned.stages, planned.compiler, planned.request, planned.count_extra_jobs()
                )
                if fewer is None:
                    raise TryLater(*refused.faults) from None
                planned = replace(planned, stages=fewer)
        for warning in planned.report.warnings if journal else ():
            if warning not in told:
                _log.warning("%s", warning)
        return journal

    def _submit(self, planned: PlannedSubmission) -> Journal | None:
        backend = planned.compiler.backend
        before = look_back(planned.request, self._find, access_of(backend.site))
        folders = job_folders(backend, self._store.home)
        record = make_record(planned, new_id(), folders, before.waiting, offline=False)
        record = replace(record, follows_since=before.since)
        with new_lease(_lease_seconds(record)) as lease:
            journal = self._store.add(record, Entry(lease=lease))
            try:
                # A key must never name a submission that is not there, so it comes after the record.
                if not record.keys or self._store.bind_keys(journal):
                    take_files(self._store, planned, record, self._find)
                    return journal if self._run(journal, planned, before, lease) else None
            except BaseException as error:
                self._explain(error, journal, lease)
                raise
            self._abandon(journal, lease)
            return None

    def _send_again(self, journal: Journal, planned: PlannedSubmission) -> bool:
        """Goes on in the place of a caller that died. Returns False if another has come between."""
        planned.accept()
        if journal.record.access != access_of(planned.compiler.backend.site):
            raise refusal(
                f"the key {planned.request.key!r} was first tried on another site", "repeat it there"
            )
        requests = journal.progress.requests.total()
        with new_lease(_lease_seconds(journal.record)) as lease:

            def is_still_due() -> bool:
                return step_of(journal) is Step.SEND and journal.progress.requests.total() == requests

            if not journal.update(lambda _: Entry(lease=lease) if is_still_due() else None):
                return False
            try:
                return self._run(journal, planned, Before({}), lease)
            except BaseException as error:
                self._explain(error, journal, lease)
                raise

    def _run(self, journal: Journal, planned: PlannedSubmission, before: Before, lease: Lease) -> bool:
        """Sends what is missing, and commits an atomic submission. False if it must be tried afresh."""
        record, repairs = journal.record, self._tracker_for(journal.record).repairs
        if failed := before.failed:
            message = f"{failed.name} ({failed.id}), which it follows, did not finish"
            repairs.withdraw(journal, Withdrawal(Reason.DEPENDENCY, message))
            return True
        for earlier in filter(None, map(self._store.open, {it.submission for it in record.outside.values()})):
            earlier.add(Entry(followers=(record.id,)))
        try:
            scripts = UnitScripts(planned, record, before.waiting, planned.request.directory, self._record_of)
            Sender(journal, scripts, repairs, lease).send()
        except Overtaken:
            if journal.is_removed and record.atomic:
                repairs.clear_queue(journal)
            if not record.keys:
                raise Unreachable(
                    f"{record.id} was cancelled and cleaned as it was being submitted"
                ) from None
            return False
        if record.atomic and not journal.progress.withdrawn:
            repairs.commit(journal)
        if is_rolled_back(record, journal.progress):
            self._abandon(journal, lease)
            return False
        if record.atomic and journal.progress.committed:
            try:
                repairs.release(journal, is_sure=True)
            except JsdlError as error:
                # It is queued; to raise now would invite a second.
                _log.warning("%s; `jsdl status %s` releases it if it is still held", error, record.id)
                _end(journal, lease)
        elif record.atomic:
            # It was cancelled meanwhile, perhaps before the last unit was queued.
            repairs.clear_queue(journal)
        return True

    def _record_of(self, id: str) -> Record | None:
        journal = self._store.open(id, refresh=False)
        return journal.record if journal else None

    def _abandon(self, journal: Journal, lease: Lease, why: Withdrawal = CUT_SHORT) -> bool:
        """Withdraws what has not been let run. If that is all of it, removes it too, and returns True."""
        record, progress = journal.record, journal.progress
        repairs = self._tracker_for(record).repairs
        try:
            if record.atomic or not (record.keys and any(progress.requests.values())):
                repairs.withdraw(journal, why, clears_queue=False)
            return repairs.discard(journal, lease)
        except Unreachable:
            # The disk may be full. Nobody else decides for a caller whose lease lasts.
            is_own = progress.is_held_by(lease) and progress.is_being_submitted
            if not is_own or progress.committed or (not record.atomic and any(progress.requests.values())):
                return False
            with suppress(Unreachable):
                repairs.remove_unqueued(journal)
            return True

    def _explain(self, error: BaseException, journal: Journal, lease: Lease) -> None:
        """Clears up after an error, and raises another where it would mislead about what is queued."""
        record, progress = journal.record, journal.progress
        is_removed = self._abandon(journal, lease, Withdrawal(Reason.SETUP, f"it was never queued: {error}"))
        if not is_removed:
            _end(journal, lease)
        if not is_removed and record.atomic and progress.withdrawn:
            self._tracker_for(record).repairs.clear_queue(journal)
        if isinstance(error, Postponed) and is_removed:
            raise TryLater(Fault(cause=str(error), mend="try again later")) from None
        if isinstance(error, OutcomeUnknown) and is_removed:
            raise Unreachable(f"{error}; what was queued has been withdrawn") from None
        if is_removed or not isinstance(error, JsdlError):
            return
        if len(record.units) > 1 and not record.atomic:
            raise _partly_queued(error, journal) from None
        if isinstance(error, OutcomeUnknown) or progress.committed:
            raise _in_doubt(error, record.id, has_key=bool(record.keys)) from None


def _in_doubt(doubt: JsdlError, id: str, *, has_key: bool) -> OutcomeUnknown:
    advice = "repeat the call with the same key" if has_key else "do not submit it again before you know"
    return OutcomeUnknown(f"{doubt}; it may yet be queued as {id}, so {advice}", id)


def _partly_queued(error: JsdlError, journal: Journal) -> OutcomeUnknown:
    """What is queued may be running already, so it stays, and the caller is told."""
    record, progress = journal.record, journal.progress
    queued = sum(len(unit.members or ()) for unit in record.units if unit.key in progress.receipts)
    doubted = sum(
        len(it.members or ()) for it in record.units if progress.is_missing(it) and progress.may_arrive(it)
    )
    told = f"{queued:,} of the {record.size:,} members are queued as {record.id}, and go on"
    told += f"; {doubted:,} more may yet be" if doubted else ""
    advice = (
        "repeat the call with the same key to queue the rest" if record.keys else "the rest will never run"
    )
    return OutcomeUnknown(f"{error}; {told}; {advice}; `jsdl cancel {record.id}` stops all", record.id)


def _end(journal: Journal, lease: Lease) -> None:
    """Tells other hosts and processes not to wait for the lease to run out."""
    with suppress(Unreachable):
        journal.update(lambda now: Entry(lease=lease.lasting(-1)) if now.is_held_by(lease) else None)


def _lease_seconds(record: Record) -> float:
    return float(_TIMEOUTS_A_LEASE * record.access["command_timeout"])
