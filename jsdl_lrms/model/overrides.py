"""What a call sets, whatever the document says."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

from ..frozen import replace
from .errors import refusal
from .findings import did_you_mean
from .job import Job
from .ranges import Range
from .source import Element
from .units import parse_duration, parse_size
from .values import MAX_AMOUNT, without_enum
from .vocabulary import EXTENSION_VALUES, MAIL_EVENTS, MAX_SECONDS, RESOURCE_RANGES


@dataclass(frozen=True, kw_only=True)
class Overrides:
    queue: str | None = None
    account: str | None = None
    wall_time: int | None = None
    # On each node, in bytes.
    memory: int | None = None
    time_policy: Literal["worst", "backfill"] | None = None
    max_running: int | None = None
    # The most jobs in which a sweep's members run, and how many run at a time in each.
    workers: int | None = None
    slots: int | None = None
    mail_to: str | None = None
    mail_on: Sequence[str] | None = None

    def __post_init__(self) -> None:
        for what, name in (("queue", self.queue), ("account", self.account), ("mailbox", self.mail_to)):
            if name is not None and not (isinstance(name, str) and name.strip() and name.isprintable()):
                raise refusal(f"{name!r} cannot be the name of the {what}")
        if self.time_policy not in (None, "worst", "backfill"):
            raise refusal(f"there is no time policy {self.time_policy!r}", "use worst or backfill")
        for what in ("max_running", "workers", "slots"):
            if (count := getattr(self, what)) is not None and not (type(count) is int and count > 0):
                raise refusal(f"{what} is {count!r}, which is not a whole number of at least 1")
        if self.mail_on is not None:
            events = (self.mail_on,) if isinstance(self.mail_on, str) else tuple(self.mail_on)
            object.__setattr__(self, "mail_on", events)
            if wrong := [event for event in events if event not in MAIL_EVENTS]:
                raise refusal(f"no mail is sent on {wrong[0]!r}", f"use some of {', '.join(MAIL_EVENTS)}")
        seconds = self.wall_time
        if seconds is not None and not (type(seconds) is int and 0 < seconds <= MAX_SECONDS):
            raise refusal(
                f"the wall time {seconds!r} is not a whole number of seconds, from one to ten years"
            )
        if self.memory is not None and not (type(self.memory) is int and 0 < self.memory <= MAX_AMOUNT):
            raise refusal(f"the memory {self.memory!r} is not a size", 'give bytes, or text such as "4G"')

    def applied_to(self, job: Job) -> Job:
        """A checked job with the call's memory in place of its own. The planner applies the other fields."""
        if self.memory is None or job._source is None:
            return job
        wanted = Range.at_least(self.memory)
        amounts: dict[str, Any] = dict.fromkeys(_MEMORY.values()) | {"individual_physical_memory": wanted}
        elements = [
            replace(each, unused="the call's memory replaces it") if each.name in _MEMORY else each
            for each in job._source.elements
        ]
        own = Element("IndividualPhysicalMemory", None, str(wanted))
        changed = replace(job, resources=replace(job.resources, **amounts))
        object.__setattr__(changed, "_source", replace(job._source, elements=(*elements, own)))
        return changed


NO_OVERRIDES = Overrides()
_MEMORY = {
    element: name
    for element, name in (RESOURCE_RANGES | EXTENSION_VALUES).items()
    if element.endswith("PhysicalMemory") or element.startswith("MemoryPer")
}
_WITH_UNITS = {"wall_time": parse_duration, "memory": parse_size}


def overrides_from(options: Mapping[str, Any], others: Collection[str] = ()) -> Overrides:
    """From a call's keyword arguments. `others` names its further options, which are passed over."""
    if not options:
        return NO_OVERRIDES
    own = [each.name for each in fields(Overrides)]
    for name in options:
        if name not in own and name not in others:
            known = sorted([*own, *others])
            hint = did_you_mean(name, known) or f"the options are {', '.join(known)}"
            raise TypeError(f"there is no option {name!r}; {hint}")
    given = {name: without_enum(options[name]) for name in own if name in options}
    try:
        for name, parse in _WITH_UNITS.items():
            if isinstance(given.get(name), str):
                given[name] = parse(given[name])
    except ValueError as error:
        raise refusal(str(error)) from None
    return Overrides(**given)
