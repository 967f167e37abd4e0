"""What has become of a submission: the entries of its journal, and their sum. Pure."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Self

from msgspec import Struct

from ..frozen import Frozen, field
from ..model.status import Reason, Status
from ..model.tracking import NativeId
from .alike import Alike, Figures
from .lease import Lease
from .record import Unit


class Withdrawal(Frozen):
    """Why a unit will never run."""

    reason: Reason
    message: str


class Entry(Frozen, kw_only=True):
    """One step in the life of a submission. Units are named by their keys, and jobs by their ids."""

    lease: Lease | None = None
    # The scheduler is about to be sent these units; it has surely not taken those.
    sending: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()
    # None for an array that has run, and whose id the scheduler no longer tells.
    receipts: dict[str, NativeId | None] = field(default_factory=dict)
    withdrawn: dict[str, Withdrawal] = field(default_factory=dict)
    # Of an atomic submission: all of it is queued and is to run; its first units are no longer held.
    committed: bool = False
    released: bool = False
    # The scheduler is about to be told to cancel these jobs; it would not cancel those.
    cancelled: tuple[str, ...] = ()
    not_cancelled: tuple[str, ...] = ()
    # How jobs ended: each by itself, or many members that ended alike.
    endings: dict[str, Status] = field(default_factory=dict)
    alike: tuple[Alike, ...] = ()
    # Members that were cleaned ahead of the rest.
    cleaned: tuple[str, ...] = ()
    # The submissions that wait for this one.
    followers: tuple[str, ...] = ()

    @classmethod
    def of_endings(cls, endings: Mapping[str, Alike]) -> Self:
        """Returns an entry that has each status once."""
        groups = defaultdict[Alike, dict[str, Figures]](dict)
        for id, ending in endings.items():
            groups[ending][id] = ending.figures.get(id, "")
        alone = {
            id: it.status for it, own in groups.items() if len(own) == 1 and not it.figures for id in own
        }
        alike = (Alike(it.status, own) for it, own in groups.items() if len(own) > 1 or it.figures)
        return cls(endings=alone, alike=tuple(alike))


class Progress(Struct, kw_only=True):
    lease: Lease | None = None
    # How many requests for each unit the scheduler may have got.
    requests: Counter[str] = field(default_factory=Counter)
    receipts: dict[str, NativeId | None] = field(default_factory=dict)
    withdrawn: dict[str, Withdrawal] = field(default_factory=dict)
    committed: bool = False
    released: bool = False
    cancelled: set[str] = field(default_factory=set)
    endings: dict[str, Alike] = field(default_factory=dict)
    cleaned: set[str] = field(default_factory=set)
    followers: set[str] = field(default_factory=set)

    def add(self, entry: Entry) -> None:
        """The first receipt, withdrawal and ending of each stands."""
        self.lease = entry.lease or self.lease
        for key in entry.sending:
            self.requests[key] += 1
        for key in entry.refused:
            self.requests[key] -= 1
        for key, native in entry.receipts.items():
            self.receipts.setdefault(key, native)
        for key, withdrawal in entry.withdrawn.items():
            self.withdrawn.setdefault(key, withdrawal)
        self.committed |= entry.committed
        self.released |= entry.released
        self.cancelled.update(entry.cancelled)
        self.cancelled.difference_update(entry.not_cancelled)
        for id, status in entry.endings.items():
            self.endings.setdefault(id, Alike(status))
        for ending in entry.alike:
            for id in ending.figures:
                self.endings.setdefault(id, ending)
        self.cleaned.update(entry.cleaned)
        self.followers.update(entry.followers)

    @property
    def is_being_submitted(self) -> bool:
        return self.lease is not None and self.lease.is_alive()

    def is_held_by(self, lease: Lease) -> bool:
        return self.lease is not None and self.lease.token == lease.token

    def is_missing(self, unit: Unit) -> bool:
        """Whether the unit is neither known to have been queued, nor given up."""
        return unit.key not in self.receipts and unit.key not in self.withdrawn

    def is_unsent(self, unit: Unit) -> bool:
        return self.is_missing(unit) and not self.requests[unit.key]

    def may_arrive(self, unit: Unit) -> bool:
        """Whether a request went unanswered, so that a copy of the unit may reach the queue at any time."""
        return self.requests[unit.key] > (unit.key in self.receipts)
