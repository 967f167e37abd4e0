"""Members of an array that have no supervisor yet. Their ids are `DISPATCHER[INDEX]`."""

from pathlib import Path

from ... import files
from ...frozen import replace
from ...model.status import Reason, State
from ...model.tracking import Handle, NativeId, SchedulerStatus
from . import records
from .processes import Process
from .records import Ending, Supervisor
from .statuses import status_of
from .supervisor import CANCEL


def member_id(dispatcher: NativeId, index: int) -> NativeId:
    return replace(dispatcher, id=f"{dispatcher.id}[{index}]")


def is_waiting(native: NativeId) -> bool:
    return native.id.endswith("]")


def member_status(job: Handle, index: int, here: Supervisor) -> SchedulerStatus | None:
    folder = Path(job.folder)
    try:
        if (dispatcher := records.read(folder.parent / records.SUPERVISOR, Supervisor)) is None:
            return None
        # Before the member is looked at, since the dispatcher starts it and may then go.
        fed = dispatcher.is_alive(here)
        supervisor = records.read(folder / records.SUPERVISOR, Supervisor)
    except ValueError:
        return None
    array, in_view = NativeId(dispatcher.name), dispatcher.is_in_view(here)
    if supervisor and supervisor.name:
        return (own := status_of(job, here)) and replace(own, array=array)

    def seen(
        state: State, native_state: str, message: str = "", reason: Reason | None = None
    ) -> SchedulerStatus:
        native = member_id(array if in_view else NativeId(dispatcher.name, dispatcher.host), index)
        return SchedulerStatus(
            native=native, array=array, state=state, native_state=native_state, message=message, reason=reason
        )

    if supervisor:
        return seen(State.CANCELLED, "cancelled", reason=Reason.USER)
    if fed and any((each / records.HELD).exists() for each in (folder, folder.parent)):
        return seen(State.HELD, "held", "held by its owner")
    if fed and (folder.parent / records.WAITING).exists():
        return seen(State.PENDING, "waiting", "waiting for another job")
    if (
        ending := records.read(folder.parent / records.ENDING, Ending)
    ) and ending.stopped_by == records.UNMET:
        return seen(State.CANCELLED, "cancelled", reason=Reason.DEPENDENCY)
    if fed:
        return seen(State.PENDING, "waiting", "waiting for a free CPU")
    if in_view or dispatcher.is_from_before_restart(here):
        return seen(State.FAILED, "lost", "the process that was to start it is gone", Reason.SIGNAL)
    return seen(State.UNKNOWN, "elsewhere", f"it waited on {dispatcher.host}, which cannot be seen from here")


def cancel(native: NativeId) -> None:
    """A supervisor with no name takes the member's place, unless a real one just has."""
    if not (folder := _folder(native)):
        return
    if records.create(folder / records.SUPERVISOR, Supervisor.here()):
        files.create(folder.with_suffix(records.DROPPED), b"")
    elif (supervisor := records.read(folder / records.SUPERVISOR, Supervisor)) and supervisor.name:
        Process.named(supervisor.name).send(CANCEL)


def hold(native: NativeId) -> None:
    if folder := _folder(native):
        files.replace(folder / records.HELD, b"")


def release(native: NativeId) -> None:
    if folder := _folder(native):
        # A member is also held by the hold that its array was submitted with.
        files.unlink(folder / records.HELD, *([folder.parent / records.HELD] if is_waiting(native) else []))


def _folder(native: NativeId) -> Path | None:
    """None once the dispatcher is gone, which outlives all its members."""
    name, _, index = native.id.removesuffix("]").partition("[")
    dispatcher = Process.named(name)
    try:
        folder = Path(f"/proc/{dispatcher.pid}/cwd").readlink()
    except OSError:
        return None
    return folder / index if dispatcher.is_alive() else None
