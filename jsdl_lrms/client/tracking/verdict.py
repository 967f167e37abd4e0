"""Weighs what the scheduler says against what the job wrote. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from ...model.status import ENDED, WAITING, Reason, State, Status
from ...model.tracking import NativeId, SchedulerStatus
from ..storage.intent import StoredJob
from .folder import Fields, JobFiles, moment, number

_CANNOT_WRITE_FOLDER, _STARTED_BEFORE = 73, 75
_MAX_BYTE_DIGITS = 16
CLOCK_SKEW = timedelta(seconds=5)
# What a script may record as its reason, and be cancelled rather than failed.
_CANCELLING = (Reason.EVENT, Reason.DEPENDENCY, Reason.NOT_NEEDED)
# The scheduler's verdict of a failure can only be a consequence of these.
_EXACT = (Reason.TIME_LIMIT, Reason.SETUP, Reason.DEADLINE, Reason.WAITING_TIME)
_FOLDER_HINT = (
    "if the nodes cannot write in the job's folder, "
    "set job_folders in the site profile, or JSDL_LRMS_HOME, to a place that they share"
)


@dataclass(frozen=True, kw_only=True)
class Evidence:
    native: NativeId | None
    traces: JobFiles
    sighting: SchedulerStatus | None
    # What the scheduler left in the log of a job that it has forgotten, or that a signal killed.
    recalled: SchedulerStatus | None = None
    cancelled_here: bool = False
    # Files may still be on their way, or a requeue: the job ended, or was last seen, only just now.
    recent: bool = False


def own_sighting(
    sightings: Sequence[SchedulerStatus], traces: JobFiles, receipt: NativeId | None
) -> SchedulerStatus | None:
    """Of twins, the job is the one that made the claim; before that, any that may yet make it."""
    if claimant := traces.claim.get("job"):
        return next((sighting for sighting in sightings if sighting.native.id in (claimant, "")), None)
    return max(sightings, key=lambda each: (each.state not in ENDED, each.native == receipt), default=None)


def unasked(job: StoredJob, native: NativeId | None, state: State, message: str = "") -> Status:
    """A status with only what the store knows."""
    return Status(
        id=job.id,
        submission=job.submitted_as,
        name=job.name,
        native_id=native.id if native else None,
        state=state,
        message=message,
        submitted=job.created.replace(microsecond=0),
    )


def judge(job: StoredJob, evidence: Evidence) -> Status:
    return with_handlers(_weighed(job, evidence), evidence.traces)


def with_handlers(status: Status, traces: JobFiles) -> Status:
    """With its history, and with what a handler in the script or in a gate made of its ending."""
    if traces.history:
        attempt = max(status.attempt or 0, traces.history[-1].attempt) if status.started else status.attempt
        status = replace(status, history=traces.history, attempt=attempt)
    word = traces.record if traces.record.get("outcome") else traces.handled
    outcome = word.get("outcome")
    if not outcome or status.state not in ENDED or status.reason is Reason.USER:
        return status
    if outcome == "replaced":
        return replace(status, outcome=outcome, replaced_by=word.get("replaced_by"))
    message = word.get("message", "")
    return replace(status, state=State.CANCELLED, reason=Reason.EVENT, outcome=outcome, message=message)


def _weighed(job: StoredJob, evidence: Evidence) -> Status:
    sighting, size = _last_word(job, evidence), evidence.traces.size
    record = _of_this_attempt(evidence.traces.record, sighting)
    status = replace(
        unasked(job, evidence.native, State.UNKNOWN), native_state=sighting.native_state if sighting else None
    )
    if sighting and sighting.state in WAITING:
        attempt = sighting.attempt if sighting.attempt != 1 else None
        return replace(status, state=sighting.state, message=sighting.message, attempt=attempt)
    status = replace(
        status,
        started=moment(size, "started"),
        attempt=number(size, "attempt"),
        nodes=number(size, "nodes"),
        processes=number(size, "processes"),
        threads=number(size, "threads"),
        peak_memory=(sighting and sighting.peak_memory)
        or number(record, "peak_memory", _MAX_BYTE_DIGITS)
        or None,
    )
    if sighting is None:
        return _forgotten(status, record, evidence)
    if sighting.state not in ENDED:
        return replace(
            status, state=sighting.state, message=sighting.message, started=status.started or sighting.started
        )
    return _ended(job, status, sighting, record, evidence)


def _last_word(job: StoredJob, evidence: Evidence) -> SchedulerStatus | None:
    sighting, recalled = evidence.sighting, evidence.recalled
    if sighting and recalled and recalled.reason is Reason.OUT_OF_MEMORY:
        # Without cgroups, only the log tells that Slurm sent the signal, and why.
        return replace(sighting, reason=recalled.reason, message=recalled.message)
    if sighting:
        # Accounting does not count attempts, and may not have heard of the last.
        began = moment(evidence.traces.size, "started") if job.rerunnable and not sighting.attempt else None
        if began and sighting.ended and began - sighting.ended > CLOCK_SKEW:
            message = "the scheduler's accounting knows only of an earlier attempt"
            return replace(sighting, state=State.UNKNOWN, reason=None, message=message)
        return sighting
    if recalled and job.rerunnable and evidence.cancelled_here:
        return replace(recalled, state=State.CANCELLED, reason=Reason.USER, message="", native_state="")
    if recalled and recalled.state not in ENDED:
        message = "it was requeued, and the scheduler has forgotten it; it was lost or cancelled as it waited"
        return replace(recalled, state=State.UNKNOWN, message=message)
    return recalled


def _of_this_attempt(record: Fields, sighting: SchedulerStatus | None) -> Fields:
    stale = sighting and sighting.attempt and (number(record, "attempt") or 0) < sighting.attempt
    return {} if stale else record


def _ended(
    job: StoredJob, status: Status, sighting: SchedulerStatus, record: Fields, evidence: Evidence
) -> Status:
    unsettled = replace(status, state=State.RUNNING, message="it is ending")
    status = replace(status, ended=moment(record, "ended") or sighting.ended)
    if sighting.reason:
        if job.rerunnable and evidence.recent and sighting.reason in (Reason.NODE_FAILURE, Reason.PREEMPTED):
            return unsettled
        return _by_adverse_verdict(status, sighting, record, started=bool(evidence.traces.claim))
    if (
        job.array
        and sighting.exit_code == _STARTED_BEFORE
        and not record.get("reason")
        and evidence.traces.claim
    ):
        message = "the scheduler broke it off to run it again, and it is not Rerunnable"
        return (
            unsettled
            if evidence.recent and not record
            else replace(status, state=State.FAILED, reason=Reason.SIGNAL, message=message)
        )
    if record:
        by_record = _by_record(status, record)
        if by_record.state is State.FINISHED and sighting.state is not State.FINISHED:
            message = f"the application exited 0, but the scheduler reports {sighting.native_state}"
            return replace(by_record, state=State.FAILED, reason=Reason.EXIT_CODE, message=message)
        return by_record
    if evidence.recent:
        return unsettled
    if sighting.exit_code == _CANNOT_WRITE_FOLDER and not evidence.traces.claim:
        return replace(
            status, state=State.FAILED, reason=Reason.SETUP, message=f"it never started; {_FOLDER_HINT}"
        )
    if sighting.state is State.FINISHED and job.array and not evidence.traces.claim:
        # PBS gives exit status 0 to a member that was deleted before it ran.
        return _forgotten(status, record, evidence)
    if sighting.state is State.FINISHED:
        return replace(
            status,
            state=State.FINISHED,
            exit_code=0,
            message="it left no record; this is the scheduler's word",
        )
    reason = Reason.EXIT_CODE if evidence.traces.claim else Reason.SETUP
    message = f"the job script exited {sighting.exit_code}, and left no record"
    return replace(status, state=State.FAILED, reason=reason, exit_code=sighting.exit_code, message=message)


def _by_adverse_verdict(
    status: Status, sighting: SchedulerStatus, record: Fields, *, started: bool
) -> Status:
    """It outranks exit 0, unless the record has the more exact cause."""
    if sighting.state is State.FAILED and record.get("reason") in _EXACT:
        return _by_record(status, record)
    remarks = [sighting.message, "" if started else "it never started"]
    remarks += [_FOLDER_HINT] if sighting.reason is Reason.SETUP and not started else []
    return replace(
        status,
        state=sighting.state,
        reason=sighting.reason,
        message="; ".join(filter(None, remarks)),
        exit_code=number(record, "exit_code"),
    )


def _by_record(status: Status, record: Fields) -> Status:
    exit_code, message = number(record, "exit_code"), record.get("message", "")
    status = replace(status, exit_code=exit_code, message=message, ended=moment(record, "ended"))
    if record.get("reason") in set(Reason):
        reason = Reason(record["reason"])
        return replace(
            status, state=State.CANCELLED if reason in _CANCELLING else State.FAILED, reason=reason
        )
    if exit_code == 0 and record.get("reason") == "":
        return replace(status, state=State.FINISHED)
    return replace(status, state=State.UNKNOWN, message="its record cannot be read")


def _forgotten(status: Status, record: Fields, evidence: Evidence) -> Status:
    if (reason := evidence.traces.handled.get("reason")) in set(Reason):
        ended = moment(record, "ended") or next((each.time for each in evidence.traces.history[::-1]), None)
        return replace(
            status,
            state=State.FAILED,
            reason=Reason(reason or ""),
            message="as its gate job saw",
            ended=ended,
        )
    may_yet_show = evidence.recent and evidence.traces.claim and not record
    stopped = not record or record.get("reason") == Reason.SIGNAL
    if evidence.cancelled_here and stopped and not may_yet_show:
        return replace(status, state=State.CANCELLED, reason=Reason.USER, ended=moment(record, "ended"))
    if record:
        return _by_record(status, record)
    if evidence.native is None:
        return replace(status, message="the scheduler's reply was lost, and it lists no such job")
    if evidence.recent:
        state = State.RUNNING if evidence.traces.claim else State.PENDING
        return replace(status, state=state, message="the scheduler does not list it; waiting for its record")
    began = "after it started" if evidence.traces.claim else "before it started"
    return replace(
        status,
        message=f"the scheduler has forgotten it, and it left no record; it was lost or cancelled {began}",
    )
