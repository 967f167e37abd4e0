"""Jobs that did not start in time, and so wrote nothing: the stored terms and the clock tell their ending."""

import logging
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from ...backends.base import Backend
from ...model.errors import JsdlError
from ...model.status import ENDED, WAITING, Reason, State, Status
from ...model.timing import Terms
from ...model.tracking import SchedulerStatus
from ...transports.base import Transport
from ..storage.intent import StoredJob
from .folder import JobFiles, number, read_traces
from .verdict import CLOCK_SKEW, Evidence, with_handlers

_log = logging.getLogger(__name__)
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


def expiry_of(transport: Transport, job: StoredJob, traces: JobFiles) -> Expiry | None:
    """None once the job has started, and while nothing bounds its start."""
    if (terms := job.terms) is None or traces.claim:
        return None
    ready = _ready(transport, job, terms)
    seconds = {
        Reason.WAITING_TIME: terms.waiting and ready and ready + terms.waiting + 1,
        Reason.DEADLINE: terms.last_second,
    }
    times = {why: datetime.fromtimestamp(second, UTC) for why, second in seconds.items() if second}
    return min((Expiry(when, why, terms.acts_when_late) for why, when in times.items()), default=None)


def if_late(status: Status, evidence: Evidence, expiry: Expiry, *, is_past: bool) -> Status:
    """`is_past` is as of when the scheduler was asked. Pure."""
    message = _MESSAGES[expiry.reason]
    # In a flow, a gate may have run its handlers already.
    must_start = expiry.acts and not evidence.traces.handled
    if evidence.sighting and status.state in WAITING and is_past and must_start:
        return replace(status, message=f"{message}; it stays queued only to run its handlers")
    if status.reason in (Reason.USER, Reason.DEADLINE):
        is_late = status.ended is not None and status.ended >= expiry.time
    elif evidence.sighting:
        is_late = is_past and status.state in WAITING
    else:
        is_late = is_past and status.state is State.UNKNOWN and evidence.native is not None
    if not is_late:
        return status
    late = replace(status, state=State.FAILED, reason=expiry.reason, message=message, ended=expiry.time)
    return with_handlers(late, evidence.traces)


def dequeue(backend: Backend, looks: Iterable[tuple[Status, Sequence[SchedulerStatus]]]) -> None:
    """Spares the late jobs among these an allocation that they would give back at once."""
    late = (sightings for status, sightings in looks if status.reason in _MESSAGES and not status.started)
    if natives := [each.native for twins in late for each in twins if each.state not in ENDED]:
        try:
            backend.cancel(natives)
        except JsdlError as error:
            _log.warning("%s; a job that is too late to run stays in the queue", error)


def _ready(transport: Transport, job: StoredJob, terms: Terms) -> int | None:
    """The second from which the waiting counts, once that is known."""
    ends = [number(each.record, "ended") for each in read_traces(transport, terms.predecessors)]
    return None if None in ends else max([int(job.created.timestamp()), *filter(None, ends)])
