"""Where jobs note what they have delivered, which tells the files that another job may replace."""

from collections.abc import Callable, Iterator

from ..store.record import Outside, Record, Unit
from .graph import reachable

# Returns the record of a submission, unless that has been cleaned.
Records = Callable[[str], Record | None]


def deliveries_of(unit: Unit, index: int | None = None) -> str:
    """Returns the file of a job or of one member, or else the folder of an array."""
    return f"{unit.folder}/delivered" + ("" if index is None else f"/{index}")


def spared_in(record: Record) -> str:
    """Returns the file that lists what a resubmission must not replace. It lies beside the first script."""
    return f"{record.units[0].folder}/spared"


def deliveries_before(record: Record, unit: Unit, earlier: Records) -> tuple[str, ...]:
    """Returns a file for each job or member that it follows, directly or not, and a folder for each array."""

    def record_of(place: Outside) -> Record | None:
        return record if place.submission == record.id else earlier(place.submission)

    def parents(place: Outside) -> Iterator[Outside]:
        if its := record_of(place):
            child = its.by_key[place.key]
            for key in (*child.needs, *child.follows, *child.watches):
                yield its.outside.get(key) or Outside(its.id, key)

    def paths() -> Iterator[str]:
        for place in reachable([Outside(record.id, unit.key)], parents):
            other = (its := record_of(place)) and its.by_key[place.key]
            # The arrays of a sweep may wait for one another, but only to keep to a throttle.
            if other and not other.is_control and not (its is record and other.stage == unit.stage):
                yield deliveries_of(other, place.index)

    return tuple(dict.fromkeys(paths()))
