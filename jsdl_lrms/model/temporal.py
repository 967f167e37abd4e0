"""The times and events of a job, as a document states them. Times are in seconds."""

from collections.abc import Sequence
from dataclasses import dataclass

from .freezing import freeze_lists


@dataclass(frozen=True, kw_only=True)
class ExecutionTimes:
    """The application is stopped at the worst time; the other two fire events."""

    optimal: int
    preferred: int
    worst: int


@dataclass(frozen=True, kw_only=True)
class ExecutionIncrementStep:
    """The application is stopped at the upper bound; the lower one, and each step after it, fire an event."""

    lower: int
    upper: int
    step: int


@dataclass(frozen=True)
class Event:
    """When any of `messages` occurs and all `conditions` hold, the `handlers` run in order."""

    messages: Sequence[str]
    conditions: Sequence[str] = ()
    handlers: Sequence[str] = ()

    def __post_init__(self) -> None:
        freeze_lists(self, "messages", "conditions", "handlers")
