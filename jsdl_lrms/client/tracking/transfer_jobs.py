"""Following a job and its transfer jobs as one. sending/chaining.py submits them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from ...flows.endings import is_lost
from ...model.status import ENDED, LIVE, WAITING, Reason, State, Status
from ..storage.intent import StoredJob
from ..storage.store import Store

if TYPE_CHECKING:
    from .tracker import Tracker

# In the job's folder once the scheduler has all the jobs. Until then the first is held, so none can run.
CHAINED = "chained"
# No caller takes as many time-outs to submit them.
_PATIENCE = 20


def parts_of(job: StoredJob) -> dict[str, StoredJob]:
    """By side. Each is tracked like any job, but is in no intent, and so in no list."""
    return {
        side: replace(
            job,
            id=f"{job.id}{side}",
            folder=f"{job.folder}/{job.tag}{side}",
            rerunnable=False,
            sizes=None,
            transfer_jobs="",
            terms=None,
            in_flow=False,
        )
        for side in job.transfer_jobs.split()
    }


def with_parts(jobs: Iterable[StoredJob]) -> list[StoredJob]:
    """Last to first, so that cancelling one does not start the next."""
    chains = ((parts.get("out"), job, parts.get("in")) for job in jobs for parts in [parts_of(job)])
    return [each for chain in chains for each in chain if each]


def withdraw(tracker: Tracker, jobs: Sequence[StoredJob]) -> None:
    """Cancels what the scheduler has of them, last to first, so that cancelling one starts no other."""
    seen = [each for found in tracker.sightings(with_parts(jobs[::-1])) for each in found] if jobs else []
    if natives := [each.native for each in seen if each.state not in ENDED and each.native.id]:
        tracker.backend.cancel(natives)
        tracker.forget_answers(jobs)


def overall(tracker: Tracker, store: Store, job: StoredJob, own: Status, max_age: float) -> Status:
    """`own` is the status of the application's job alone."""
    if own.native_id is None:
        return own
    # The scheduler may forget how it ended while the last transfer job still waits.
    alone = replace(job, id=f"{job.id}run")
    own = store.final(alone) or (store.save_final(alone, own) if own.state in ENDED else own)
    parts = parts_of(job)
    statuses = dict(zip(parts, tracker.statuses(list(parts.values()), max_age), strict=True))
    status = combined(own, statuses)
    # PBS holds for ever a job whose predecessor was deleted before it ran.
    is_over = status.state in ENDED and any(each.state in LIVE for each in (own, *statuses.values()))
    if is_over or _was_cut_short(tracker, job, statuses.get("in", own)):
        withdraw(tracker, [job])
    return status


def combined(own: Status, parts: Mapping[str, Status]) -> Status:
    """Pure."""
    before, after = parts.get("in"), parts.get("out")
    if before and before.state is not State.FINISHED and not own.started:
        if before.state in ENDED or is_lost(before):
            return _stopped_by(before, own, Reason.STAGE_IN)
        if own.reason is Reason.DEPENDENCY:
            return replace(own, state=State.PENDING, reason=None, ended=None, message="stage-in is ending")
        if own.state in WAITING:
            held = State.HELD in (own.state, before.state)
            return replace(own, state=State.HELD if held else State.PENDING, message=_doing("in", before))
    has_passed = own.state is State.FINISHED or own.outcome == "completed"
    # A job that was cancelled, or never ran, has left nothing to send.
    if not after or not (has_passed or own.state is State.FAILED) or own.exit_code is None:
        return own
    if after.state is State.FINISHED:
        return replace(own, ended=after.ended)
    own = replace(own, outcome=None) if has_passed else own
    if after.state in LIVE:
        return replace(own, state=State.RUNNING, reason=None, ended=None, message=_doing("out", after))
    if after.state is State.UNKNOWN:
        return replace(own, state=State.UNKNOWN, reason=None, message=_doing("out", after))
    stopped = _stopped_by(after, own, Reason.STAGE_OUT)
    return stopped if has_passed else replace(own, message=f"{own.message}; {stopped.message}")


def _stopped_by(part: Status, own: Status, reason: Reason) -> Status:
    message = f"the {reason} job {part.native_id}: {part.message or part.state}"
    status = replace(own, state=State.FAILED, reason=reason, message=message, ended=part.ended)
    return replace(status, state=part.state, reason=part.reason) if part.reason is Reason.USER else status


def _doing(side: str, part: Status) -> str:
    return f"its stage-{side} job is {part.state}{part.message and ': '}{part.message}"


def _was_cut_short(tracker: Tracker, job: StoredJob, first: Status) -> bool:
    age = (datetime.now(UTC) - job.created).total_seconds()
    return (
        first.state is State.HELD
        and not job.in_flow
        and age > _PATIENCE * tracker.backend.site.command_timeout
        and tracker.backend.transport.read([f"{job.folder}/{CHAINED}"]) == [None]
    )
