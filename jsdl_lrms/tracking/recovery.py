"""What a submission needs so that it is whole, whatever became of its caller. Pure."""

from enum import Enum, auto

from ..model.status import Reason
from ..store.progress import Progress
from ..store.record import Record


class Step(Enum):
    # Each unit is queued, or has been given up for good.
    NONE = auto()
    # Another caller is at work on it.
    WAIT = auto()
    # A call that repeats its key sends the missing units. Until then they stay as they are.
    SEND = auto()
    # All of an atomic submission is queued: decide that it runs, and then let its first units go.
    COMMIT = auto()
    RELEASE = auto()
    # Withdraw the units that nobody will send, and with them all of an atomic submission.
    WITHDRAW = auto()
    # None of it will ever run, so its keys can be used again.
    DISCARD = auto()


def next_step(record: Record, progress: Progress, *, is_being_submitted: bool) -> Step:
    """`progress` must have the receipts of all that the scheduler is known to have taken."""
    missing = list(filter(progress.is_missing, record.units))
    if progress.released or not (record.atomic or missing or is_rolled_back(record, progress)):
        return Step.NONE
    if progress.withdrawn and record.atomic and not is_rolled_back(record, progress):
        return Step.NONE
    if is_being_submitted:
        return Step.WAIT
    if is_rolled_back(record, progress):
        return Step.DISCARD
    if record.atomic:
        return Step.RELEASE if progress.committed else Step.WITHDRAW if missing else Step.COMMIT
    unsent = list(filter(progress.is_unsent, missing))
    # A caller that died before it sent anything may not have got its key.
    return Step.WITHDRAW if unsent and (not record.keys or len(unsent) == len(record.units)) else Step.SEND


def is_rolled_back(record: Record, progress: Progress) -> bool:
    """Whether all of it was withdrawn because it could not be submitted, and not by the user's wish."""
    withdrawn = progress.withdrawn
    return len(withdrawn) == len(record.units) and all(it.reason is Reason.SETUP for it in withdrawn.values())
