"""Weighs what the scheduler says against what the job wrote. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from ..frozen import replace
from ..model.status import ENDED, WAITING, Reason, State, Status
from ..model.tracking import NativeId, SchedulerStatus
from ..store.task import Task
from .job_files import Fields, JobFiles, moment, number

_CANNOT_WRITE_FOLDER, _STARTED_BEFORE = 73, 75
_MAX_BYTE_DIGITS = 16
CLOCK_SKEW = timedelta(seconds=5)
# What a script may record as its reason, and be cancelled rather than failed.
_CANCELLING = (Reason.EVENT, Reason.DEPENDENCY, Reason.NOT_NEEDED)
# The scheduler's verdict of a failure can only be a consequence of these.
_EXACT = (Reason.TIME_LIMIT, Reason.SETUP, Reason.DEADLINE, Reason.WAITING_TIME)
_ONLY_LOGGED = (Reason.OUT_OF_MEMORY, Reason.TIME_LIMIT, Reason.NODE_FAILURE, Reason.PREEMPTED)
_FOLDER_HINT = (
    "if the nodes cannot write in the job's folder, "
    "set job_folders in the site profile, or JSDL_LRMS_HOME, to a place that they share"
)


@dataclass(frozen=True, kw_only=True)
class Evidence:
    native: NativeId | None
    files: JobFiles
    listed: SchedulerStatus | None
    # What the scheduler left in the log of a job that it has forgotten, or that a signal killed.
    recalled: SchedulerStatus | None = None
    cancelled_here: bool = False
    # Files may still be on their way, or a requeue: the job ended, or was last seen, only just now.
    recent: bool = False


def own_copy(
    copies: Sequence[SchedulerStatus], files: JobFiles, receipt: NativeId | None, *, has_retries: bool
) -> SchedulerStatus | None:
    """Of the copies that bear a job's tag, the one that made the claim; before that, any that may yet."""
    if claimant := files.claim.get("job"):
        return next((each for each in copies if each.native.id in (claimant, "")), None)
    first = next((each for each in copies if each.native == receipt), None)
    # Its retries must not pass for a job that was deleted. A timer deletes one once it has run its handlers.
    if has_retries and first and first.state is State.CANCELLED and not files.handled:
        return first
    return max(copies, key=lambda each: (each.state not in ENDED, each is first), default=None)


def unasked(job: Task, native: NativeId | None, state: State, message: str = "") -> Status:
    """Returns a status with only what the store knows."""
    return Status(
        id=job.id,
        submission=job.submission,
        name=job.name,
        native_id=native.id if native else None,
        state=state,
        message=message,
        submitted=job.journal.record.created.replace(microsecond=0),
        parameters=job.parameters,
        owner=job.journal.record.scope.owner,
        queue=job.unit.asked.queue if job.unit.asked else None,
        account=job.unit.asked.account if job.unit.asked else None,
    )


def judge(job: Task, evidence: Evidence) -> Status:
    """Returns the job's status as if no other job bore on it."""
    return with_handlers(_weighed(job, evidence), evidence.files)


def with_handlers(status: Status, files: JobFiles) -> Status:
    """With its history, and with what a handler in the script or in a control job made of its ending."""
    if files.history:
        attempt = max(status.attempt or 0, files.history[-1].attempt) if status.started else status.attempt
        status = replace(status, history=files.history, attempt=attempt)
    word = files.record if files.record.get("outcome") else files.handled
    outcome = word.get("outcome")
    # A job that was to continue in another is still at its time limit, until that one starts.
    if outcome in (None, "", "continued") or status.state not in ENDED or status.reason is Reason.USER:
        return status
    if outcome == "replaced":
        return replace(status, outcome=outcome, replaced_by=word.get("replaced_by"))
    message = word.get("message", "")
    return replace(status, state=State.CANCELLED, reason=Reason.EVENT, outcome=outcome, message=message)


def _weighed(job: Task, evidence: Evidence) -> Status:
    listed, size = _last_word(job, evidence), evidence.files.size
    record = _of_this_attempt(evidence.files.record, listed)
    status = replace(
        unasked(job, evidence.native, State.UNKNOWN), native_state=listed.native_state if listed else None
    )
    if listed and listed.state in WAITING:
        attempt = listed.attempt if listed.attempt != 1 else None
        return replace(status, state=listed.state, message=listed.message, attempt=attempt)
    status = replace(
        status,
        started=moment(size, "started"),
        attempt=number(size, "attempt"),
        nodes=number(size, "nodes"),
        processes=number(size, "processes"),
        threads=number(size, "threads"),
        peak_memory=(listed and listed.peak_memory)
        or number(record, "peak_memory", _MAX_BYTE_DIGITS)
        or None,
    )
    if listed is None:
        return _forgotten(status, record, evidence)
    if listed.state not in ENDED:
        return replace(
            status, state=listed.state, message=listed.message, started=status.started or listed.started
        )
    return _ended(job, status, listed, record, evidence)


def _last_word(job: Task, evidence: Evidence) -> SchedulerStatus | None:
    listed, recalled = evidence.listed, evidence.recalled
    if listed and listed.state is State.CANCELLED and not listed.reason and evidence.cancelled_here:
        listed = replace(listed, reason=Reason.USER, message="")
    if (
        listed
        and recalled
        and recalled.reason
        and (recalled.reason in _ONLY_LOGGED or listed.state is State.CANCELLED)
    ):
        # Some schedulers tell only in the log why they stopped it.
        return replace(
            listed, state=recalled.state, reason=recalled.reason, message=recalled.message or listed.message
        )
    if listed:
        # Accounting does not count attempts, and may not have heard of the last.
        began = moment(evidence.files.size, "started") if job.unit.rerunnable and not listed.attempt else None
        if began and listed.ended and began - listed.ended > CLOCK_SKEW:
            message = "the scheduler's accounting knows only of an earlier attempt"
            return replace(listed, state=State.UNKNOWN, reason=None, message=message)
        return listed
    if recalled and job.unit.rerunnable and evidence.cancelled_here:
        return replace(recalled, state=State.CANCELLED, reason=Reason.USER, message="", native_state="")
    if recalled and recalled.state not in ENDED:
        message = "it was requeued, and the scheduler has forgotten it; it was lost or cancelled as it waited"
        return replace(recalled, state=State.UNKNOWN, message=message)
    if recalled and recalled.reason is Reason.USER and not (evidence.files.record or evidence.cancelled_here):
        # A scheduler that has lost a job kills it in the same words, and leaves it no time for a record.
        return replace(recalled, reason=None, message="the scheduler killed it, and has forgotten why")
    return recalled


def _of_this_attempt(record: Fields, listed: SchedulerStatus | None) -> Fields:
    stale = listed and listed.attempt and (number(record, "attempt") or 0) < listed.attempt
    return {} if stale else record


def _ended(job: Task, status: Status, listed: SchedulerStatus, record: Fields, evidence: Evidence) -> Status:
    unsettled = replace(status, state=State.RUNNING, message="it is ending")
    status = replace(status, ended=moment(record, "ended") or listed.ended)
    # The log that tells why may still be on its way.
    if listed.state is State.CANCELLED and not listed.reason and listed.started and evidence.recent:
        return unsettled
    if listed.reason or listed.state is State.CANCELLED:
        if (
            job.unit.rerunnable
            and evidence.recent
            and listed.reason in (Reason.NODE_FAILURE, Reason.PREEMPTED)
        ):
            return unsettled
        return _by_adverse_verdict(status, listed, record, started=bool(evidence.files.claim))
    if (
        (job.unit.members or (listed.attempt or 1) > 1)
        and listed.exit_code == _STARTED_BEFORE
        and record.get("reason", "") in ("", Reason.SIGNAL)
        and evidence.files.claim
    ):
        return unsettled if evidence.recent and not record else _started_again(status, record)
    if record:
        by_record = _by_record(status, record)
        if by_record.state is State.FINISHED and listed.state is not State.FINISHED:
            message = f"the application exited 0, but the scheduler reports {listed.native_state}"
            return replace(by_record, state=State.FAILED, reason=Reason.EXIT_CODE, message=message)
        return replace(by_record, message="; ".join(filter(None, [by_record.message, listed.message])))
    if evidence.recent:
        return unsettled
    return _with_no_record(job, status, listed, evidence)


def _started_again(status: Status, record: Fields) -> Status:
    """For a job that is not Rerunnable. A scheduler tells a job to stop, unless its node is lost."""
    reason, how = (Reason.PREEMPTED, "stopped it") if record else (Reason.NODE_FAILURE, "lost it")
    message = f"the scheduler {how} and started it again, and it is not Rerunnable"
    return replace(status, state=State.FAILED, reason=reason, message=message)


def _with_no_record(job: Task, status: Status, listed: SchedulerStatus, evidence: Evidence) -> Status:
    """The lack of a file is no cause, so only the script's exit status can give one."""
    started = bool(evidence.files.claim)
    if not started and (evidence.cancelled_here or (listed.state is State.FINISHED and job.unit.members)):
        # Some schedulers give exit status 0 to a member that was deleted before it ran.
        return _forgotten(status, {}, evidence)
    if listed.state is State.FINISHED:
        message = "it left no record; this is the scheduler's word"
        return replace(status, state=State.FINISHED, exit_code=0, message=message)
    if listed.exit_code == _CANNOT_WRITE_FOLDER and not started:
        message = f"it never started; {_FOLDER_HINT}"
        return replace(status, state=State.FAILED, reason=Reason.SETUP, message=message)
    if listed.exit_code is None:
        return replace(status, state=State.FAILED, message=listed.message)
    remarks = [listed.message, f"the job script exited {listed.exit_code}, and no record says why"]
    return replace(status, message="; ".join(filter(None, remarks)))


def _by_adverse_verdict(status: Status, listed: SchedulerStatus, record: Fields, *, started: bool) -> Status:
    """The scheduler's verdict outranks exit 0, unless the record has the more exact cause."""
    if listed.state is State.FAILED and record.get("reason") in _EXACT:
        return _by_record(status, record)
    remarks = [listed.message, "" if started else "it never started"]
    remarks += [_FOLDER_HINT] if listed.reason is Reason.SETUP and listed.started and not started else []
    return replace(
        status,
        state=listed.state,
        reason=listed.reason,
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
    if (reason := evidence.files.handled.get("reason")) in set(Reason):
        ended = moment(record, "ended") or next((each.time for each in evidence.files.history[::-1]), None)
        return replace(
            status,
            state=State.FAILED,
            reason=Reason(reason or ""),
            message="as its control job saw",
            ended=ended,
        )
    may_yet_show = evidence.recent and evidence.files.claim and not record
    stopped = not record or record.get("reason") == Reason.SIGNAL
    if evidence.cancelled_here and stopped and not may_yet_show:
        message = "" if evidence.files.claim else "it never started"
        return replace(
            status, state=State.CANCELLED, reason=Reason.USER, message=message, ended=moment(record, "ended")
        )
    if record:
        return _by_record(status, record)
    if evidence.native is None:
        return replace(status, message="the scheduler's reply was lost, and it lists no such job")
    if evidence.recent:
        state = State.RUNNING if evidence.files.claim else State.PENDING
        return replace(status, state=state, message="the scheduler does not list it; waiting for its record")
    began = "after it started" if evidence.files.claim else "before it started"
    return replace(
        status,
        message=f"the scheduler has forgotten it, and it left no record; it was lost or cancelled {began}",
    )
