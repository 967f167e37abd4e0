"""Forgetting jobs that have ended."""

import logging
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

from ..model.errors import Fault, Refused, refusal
from ..model.status import ENDED, LIVE, Reason, State, Status
from ..store.alike import Alike
from ..store.journal import Journal
from ..store.lease import new_lease
from ..store.progress import Entry
from ..store.task import Task, by_journal
from ..tracking.recovery import is_rolled_back
from .context import Context
from .control import followers_of
from .only_copies import with_logs, with_results, with_unsent

_log = logging.getLogger(__name__)


def clean(
    context: Context, jobs: Sequence[Task], *, named: bool, older_than: timedelta | None, force: bool
) -> list[str]:
    """Returns the ids of those removed. A job that cannot be is passed over, unless the caller `named` it."""
    shared = context.shared_statuses(jobs, may_be_unknown=True)
    removable = ENDED | {State.UNKNOWN} if force else ENDED
    # One speaks for the members that stand as it does.
    if named and (kept := {it: job for job, it in shared.items() if it.status.state not in removable}):
        raise Refused(*(_not_ended(job.status(it)) for it, job in kept.items()))
    chosen = {
        job.id
        for job, it in shared.items()
        if it.status.state in removable and _is_older(job, it, older_than)
    }
    if not force:
        ends = ((job.id, it.status) for job, it in shared.items() if job.id in chosen)
        failed = {id: status.reason for id, status in ends if status.state is State.FAILED}
        chosen -= _unsent(context, [job for job in jobs if job.id in failed], failed, named=named)
    if not (named or force) and older_than is None:
        chosen -= _unread(context, [job for job in jobs if job.id in chosen])
    for journal, taken in by_journal(job for job in jobs if job.id in chosen).items():
        if not _remove(context, journal, taken, named=named):
            chosen -= {job.id for job in taken}
    context.store.remove_old_endings()
    return [job.id for job in jobs if job.id in chosen]


def _unsent(
    context: Context, jobs: Sequence[Task], reasons: Mapping[str, Reason | None], *, named: bool
) -> set[str]:
    """Of failed jobs, those that must stay since a result that they did not send is in their folder."""
    kept = set[str]()
    for tracker, own in context.by_tracker(jobs).items():
        # A run that failed keeps its own reason, also if its stage-out failed too.
        unsent = with_unsent(tracker.backend, own)
        own = [job for job in own if job.id in unsent or reasons[job.id] is Reason.STAGE_OUT]
        kept |= with_results(tracker.backend, own)
    if kept:
        cause = f"the stage-out of {_some(kept)} failed, and only the job's folder has the result"
        _declined(named, cause, "copy it from there, and then add --force")
        _log.warning("%s; it stays until you add --force", cause)
    return kept


def _unread(context: Context, jobs: Sequence[Task]) -> set[str]:
    kept = set[str]()
    for tracker, own in context.by_tracker(jobs).items():
        kept |= with_logs(tracker.backend, own) | with_results(tracker.backend, own)
    if kept:
        told = (
            f"kept {len(kept):,} job{'s' * (len(kept) > 1)} with output that is nowhere else ({_some(kept)})"
        )
        _log.warning("%s; to remove such jobs, give their ids or --older-than 0s", told)
    return kept


def _some(ids: set[str]) -> str:
    return min(ids) + f" and {len(ids) - 1:,} more" * (len(ids) > 1)


def _remove(context: Context, journal: Journal, jobs: Sequence[Task], *, named: bool) -> bool:
    """Removes these jobs of one submission, or returns False."""
    record, tracker = journal.record, context.tracker_of(jobs[0])
    transport, is_whole = tracker.backend.transport, len(jobs) + len(journal.progress.cleaned) >= record.size
    if is_rolled_back(record, journal.progress):
        # Nothing of it has run, so its keys are free again.
        with new_lease(0) as lease:
            return is_whole and tracker.repairs.discard(journal, lease)
    if not is_whole and record.outline:
        return _declined(named, "the jobs of a flow are cleaned together", f"clean {record.id}")
    # Their statuses cancel those that must not run, while the records still say so.
    followers = followers_of(context.store, [journal])
    statuses = context.statuses(followers, may_be_unknown=True)
    waiting = [job for job, status in zip(followers, statuses, strict=True) if status.state in LIVE]
    # A follower's script takes a submission that is wholly gone for one that finished, but not for a sender.
    if is_whole and all(job.stored for job in jobs):
        waiting = [job for job in waiting if job.unit.overwrites]
    if waiting:
        cause = f"{waiting[0].id} follows {record.id}, and may yet read its records"
        return _declined(named, cause, "wait for that job, or cancel it")
    if is_whole:
        # A transport is quick with one wide folder.
        for unit in record.units:
            if len(unit.members or ()) > 1:
                transport.remove(unit.folder)
        transport.remove(record.folder)
        context.store.remove(journal)
        return True
    # Unless they are named, a sweep's members stay until all can go.
    if not (named or record.is_batch):
        return False
    if any(unit.is_control for unit in record.units):
        return _declined(named, "a control job reads the records of this sweep", f"clean {record.id}")
    journal.add(Entry(cleaned=tuple(job.id for job in jobs)))
    # Without its claim, a late copy of a member would run.
    sure = (job for job in jobs if not journal.progress.may_arrive(job.unit))
    # The lines of a worker's members go only with the whole submission.
    for task in (task for job in sure if not job.unit.workers for task in job.with_transfers()):
        transport.remove(task.folder)
    return True


def _declined(named: bool, cause: str, mend: str) -> bool:
    if named:
        raise refusal(cause, mend)
    return False


def _is_older(job: Task, shared: Alike, age: timedelta | None) -> bool:
    return age is None or datetime.now(UTC) - (shared.ended(job.id) or shared.status.submitted) >= age


def _not_ended(status: Status) -> Fault:
    mend = "cancel it first" if status.state in LIVE else "if it surely is gone, add --force"
    return Fault(cause=f"{status.id} is {status.state}, and only jobs that have ended are cleaned", mend=mend)
