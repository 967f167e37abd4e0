"""The times and events of a job, as they are planned and stored. Times are in seconds."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from math import ceil
from typing import ClassVar

from ..frozen import Frozen, field
from .rules import Rule

# The events that the product raises, as `event_name` spells them. The script does not outlive the first kind.
FATAL = ("node failure", "out of memory", "preempted")
OF_THE_SCRIPT = (
    *("finished", "process failure", "stage in failure", "stage out failure"),
    *("time limit", "optimal time", "preferred time", "increment step", "deadline", "waiting time"),
)
BUILT_IN = (*OF_THE_SCRIPT, *FATAL)
USUAL_ATTEMPTS = 3
WORST_TIME_ELEMENTS = ("WorstExecutionTime", "UpperBoundExecutionTime")
LEAST_TIME_ELEMENTS = ("PreferredExecutionTime", "LowerBoundExecutionTime")


class Timing(Frozen, kw_only=True):
    waiting: int | None = None
    # From submission, or a time.
    deadline: int | datetime | None = None
    repair: int = 0
    # The application's own seconds: the events on the way, and where it is stopped.
    marks: tuple[tuple[int, str], ...] = ()
    steps: range = range(0)
    worst: int | None = None
    # The least limit that the scheduler may grant, where that is less than the plan's wall time.
    least_wall_time: int | None = None
    # Whether the wall time was derived from these times, and so is not for the script to keep.
    padded: bool = False
    # The part of the scheduler's limit that is kept for the grace period and staging.
    reserve: int = 0

    @property
    def limit_elements(self) -> tuple[str, ...]:
        """Those that lead to the scheduler's limit."""
        return WORST_TIME_ELEMENTS if self.padded else ("WallTime", "WallTimeLimit")

    def last_second(self, submitted: datetime) -> int | None:
        """When the job is stopped for its deadline, since the epoch."""
        if isinstance(self.deadline, datetime):
            return ceil(self.deadline.timestamp()) + self.repair
        return None if self.deadline is None else int(submitted.timestamp()) + 1 + self.deadline + self.repair


class FlowContext(Frozen, kw_only=True):
    """What a job's script knows of the other jobs of its flow."""

    # Of those that its handlers name, by name.
    folders: Mapping[str, str] = field(default_factory=dict)
    # Whether another job's handler may terminate, complete or restart it.
    ordered: bool = False
    # Whether it waits for others, so that its WaitingTime does not count from submission.
    follows: bool = False
    # Where other jobs' restarts give up.
    most_attempts: ClassVar[int] = USUAL_ATTEMPTS


NO_TIMING, NO_FLOW = Timing(), FlowContext()


def most_attempts(rule: Rule) -> int:
    """Where the rule's `restart` gives up."""
    conditions = [(each.operator, int(each.value)) for each in rule.conditions if each.subject == "attempt"]
    if tops := [value + (operator != "<") for operator, value in conditions if operator in ("<", "<=", "=")]:
        return min(tops)
    bottoms = [value + 1 + (operator == ">") for operator, value in conditions if operator in (">", ">=")]
    return max([USUAL_ATTEMPTS, *bottoms])
