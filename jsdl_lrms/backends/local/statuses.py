"""How a job stands, by its supervisor."""

import signal
from datetime import UTC, datetime
from pathlib import Path

from ... import files
from ...frozen import replace
from ...model.status import Reason, State
from ...model.tracking import Handle, NativeId, SchedulerStatus
from . import records
from .processes import Process, marked
from .records import Ending, Supervisor
from .supervisor import CANCEL


def status_of(job: Handle, here: Supervisor) -> SchedulerStatus | None:
    """None leaves the verdict to the job's own record."""
    folder = Path(job.folder)
    try:
        supervisor = records.read(folder / records.SUPERVISOR, Supervisor)
        if supervisor is None:
            return None
        # Before the ending is read, since a supervisor writes that and then goes.
        alive = supervisor.is_alive(here)
        ending = records.read(folder / records.ENDING, Ending)
    except ValueError:
        return None
    seen = SchedulerStatus(native=NativeId(supervisor.name), state=State.RUNNING, native_state="running")
    if ending:
        return _ended(seen, ending)
    if alive and (folder / records.WAITING).exists():
        if (folder / records.HELD).exists():
            return replace(seen, state=State.HELD, native_state="held", message="held by its owner")
        return replace(seen, state=State.PENDING, native_state="waiting", message="waiting for another job")
    if alive:
        return seen
    if supervisor.is_in_view(here):
        _kill_orphans(job.tag)
        return _lost(seen, folder, Reason.SIGNAL, "its supervisor was killed")
    if supervisor.is_from_before_restart(here):
        return _lost(seen, folder, Reason.NODE_FAILURE, "the machine was restarted while it ran")
    message = f"it was started on {supervisor.host}, whose processes cannot be seen from here"
    native = NativeId(supervisor.name, cluster=supervisor.host)
    return SchedulerStatus(native=native, state=State.UNKNOWN, native_state="elsewhere", message=message)


def _ended(seen: SchedulerStatus, ending: Ending) -> SchedulerStatus:
    ended = datetime.fromtimestamp(int(ending.time), UTC)
    seen = replace(seen, state=State.FAILED, ended=ended, peak_memory=ending.peak_memory)
    if ending.stopped_by == CANCEL.name:
        return replace(seen, state=State.CANCELLED, native_state="cancelled", reason=Reason.USER)
    if ending.stopped_by == records.UNMET:
        return replace(seen, state=State.CANCELLED, native_state="cancelled", reason=Reason.DEPENDENCY)
    if ending.stopped_by or ending.status < 0:
        message = (
            f"its supervisor was sent {ending.stopped_by}"
            if ending.stopped_by
            else f"the job script was killed by signal {-ending.status}"
        )
        return replace(seen, native_state="killed", reason=Reason.SIGNAL, message=message)
    state = State.FAILED if ending.status else State.FINISHED
    return replace(seen, state=state, native_state="exited", exit_code=ending.status)


def _lost(seen: SchedulerStatus, folder: Path, reason: Reason, message: str) -> SchedulerStatus | None:
    if (folder / "record").exists() or b"\nrecord\t" in (files.read(folder / "claim") or b""):
        return None
    return replace(seen, state=State.FAILED, native_state="lost", reason=reason, message=message)


def _kill_orphans(tag: str) -> None:
    """With no supervisor nothing could cancel them, so they end as they would on a lost node."""
    killed: set[Process] = set()
    while orphans := set(marked(tag)) - killed:
        # Oldest first: the script must not live to record its application's death as the cause.
        for process in sorted(orphans, key=lambda each: (each.began, each.pid)):
            process.send(signal.SIGKILL)
        killed |= orphans
