"""Jobs that did not start in time, and so wrote nothing: their limits and the clock tell their ending."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime

from ..frozen import replace
from ..model.status import WAITING, Reason, State, Status
from ..store.record import StartLimits
from ..store.task import Task
from ..transports.base import Transport
from .job_files import JobFiles, number, read_job_files
from .verdict import CLOCK_SKEW, Evidence, with_handlers

_BY_ANYONE = (Reason.USER, None)
_MESSAGES = {
    Reason.WAITING_TIME: "it did not start within its waiting time",
    Reason.DEADLINE: "it had not started by its deadline",
}


@dataclass(frozen=True, order=True)
class Expiry:
    """From this time on, the script refuses to start the application."""

    time: datetime
    reason: Reason
    # Whether the job's handlers have work to do even then.
    acts: bool

    def seconds_left(self) -> float:
        """Until it has passed by the nodes' clocks too."""
        return (self.time + CLOCK_SKEW).timestamp() - time.time()


def expiry_of(transport: Transport, job: Task, files: JobFiles) -> Expiry | None:
    """Returns when the job will be too late to start. None once it has started, or if it never will be."""
    if (limits := job.unit.limits) is None or files.claim:
        return None
    ready = _ready(transport, job, limits)
    seconds = {
        Reason.WAITING_TIME: limits.waiting and ready and ready + limits.waiting + 1,
        Reason.DEADLINE: limits.last_second,
    }
    times = {why: datetime.fromtimestamp(second, UTC) for why, second in seconds.items() if second}
    return min((Expiry(when, why, limits.acts_when_late) for why, when in times.items()), default=None)


def if_late(status: Status, evidence: Evidence, expiry: Expiry, *, is_past: bool) -> Status:
    """Returns the status in the light of the expiry. `is_past` is as of when the scheduler was asked."""
    message = _MESSAGES[expiry.reason]
    # In a flow, a control job may have run its handlers already.
    must_start = expiry.acts and not evidence.files.handled
    if evidence.listed and status.state in WAITING and is_past and must_start:
        return replace(status, message=f"{message}; it stays queued only to run its handlers")
    if status.reason is Reason.DEADLINE or (status.state is State.CANCELLED and status.reason in _BY_ANYONE):
        is_late = status.ended is not None and status.ended >= expiry.time
    elif evidence.listed:
        is_late = is_past and status.state in WAITING
    else:
        is_late = is_past and status.state is State.UNKNOWN and evidence.native is not None
    if not is_late:
        return status
    late = replace(status, state=State.FAILED, reason=expiry.reason, message=message, ended=expiry.time)
    return with_handlers(late, evidence.files)


def _ready(transport: Transport, job: Task, limits: StartLimits) -> int | None:
    """The second from which the waiting counts, once that is known."""
    ends = [number(each.record, "ended") for each in read_job_files(transport, limits.predecessors)]
    return None if None in ends else max([int(job.journal.record.created.timestamp()), *filter(None, ends)])
