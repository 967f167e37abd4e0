"""Members of an array that have no keeper yet. Their ids are `FEEDER[INDEX]`."""

from dataclasses import replace
from pathlib import Path

from ... import files
from ...model.status import Reason, State
from ...model.tracking import Handle, NativeId, SchedulerStatus
from . import records
from .keeper import CANCEL
from .processes import Process
from .records import Ending, Keeper
from .sightings import sight


def member_id(feeder: NativeId, index: int) -> NativeId:
    return replace(feeder, id=f"{feeder.id}[{index}]")


def is_waiting(native: NativeId) -> bool:
    return native.id.endswith("]")


def sight_member(job: Handle, index: int, here: Keeper) -> SchedulerStatus | None:
    folder = Path(job.folder)
    try:
        if (feeder := records.read(folder.parent / records.KEEPER, Keeper)) is None:
            return None
        # Before the member is looked at, since the feeder starts it and may then go.
        fed = feeder.is_alive(here)
        keeper = records.read(folder / records.KEEPER, Keeper)
    except ValueError:
        return None
    array, in_view = NativeId(feeder.name), feeder.is_in_view(here)
    if keeper and keeper.name:
        return (own := sight(job, here)) and replace(own, array=array)

    def seen(
        state: State, native_state: str, message: str = "", reason: Reason | None = None
    ) -> SchedulerStatus:
        native = member_id(array if in_view else NativeId(feeder.name, feeder.host), index)
        return SchedulerStatus(
            native=native, array=array, state=state, native_state=native_state, message=message, reason=reason
        )

    if keeper:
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
    if in_view or feeder.is_from_before_restart(here):
        return seen(State.FAILED, "lost", "the process that was to start it is gone", Reason.SIGNAL)
    return seen(State.UNKNOWN, "elsewhere", f"it waited on {feeder.host}, which cannot be seen from here")


def cancel(native: NativeId) -> None:
    """A keeper with no name takes the member's place, unless a real one just has."""
    if not (folder := _folder(native)):
        return
    if records.create(folder / records.KEEPER, Keeper.here()):
        files.create(folder.with_suffix(records.DROPPED), b"")
    elif (keeper := records.read(folder / records.KEEPER, Keeper)) and keeper.name:
        Process.named(keeper.name).send(CANCEL)


def hold(native: NativeId) -> None:
    if folder := _folder(native):
        files.replace(folder / records.HELD, b"")


def release(native: NativeId) -> None:
    if folder := _folder(native):
        # A member is also held by the hold that its array was submitted with.
        files.unlink(folder / records.HELD, *([folder.parent / records.HELD] if is_waiting(native) else []))


def _folder(native: NativeId) -> Path | None:
    """None once the feeder is gone, which outlives all its members."""
    name, _, index = native.id.removesuffix("]").partition("[")
    feeder = Process.named(name)
    try:
        folder = Path(f"/proc/{feeder.pid}/cwd").readlink()
    except OSError:
        return None
    return folder / index if feeder.is_alive() else None
