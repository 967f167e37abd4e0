"""The units of a submission as a graph: what each one is for, and what it waits for."""

from dataclasses import dataclass
from enum import StrEnum

from ..frozen import Frozen


class Role(StrEnum):
    # Runs the user's application.
    MAIN = "main"
    # A copy of a main unit, under its tag and in its folder, that runs if a failure handler restarts it.
    RETRY = "retry"
    # Transfer jobs. The status of the job that they serve covers them.
    STAGE_IN = "in"
    STAGE_OUT = "out"

    # The rest are control jobs. Their exit status tells the scheduler whether what depends on them may run.
    # Passes once all that it waits for has done as required.
    JOIN = "join"
    # Raises the event that ended an attempt. Passes if the job is to be restarted.
    HANDLER = "handler"
    # Raises `waiting time` for a job that is still in the queue.
    TIMER = "timer"
    # Passes if a handler has started its job.
    START = "start"
    # Passes if its job has, or the job that ran in its place.
    CHOICE = "choice"


TRANSFERS = (Role.STAGE_IN, Role.STAGE_OUT)


class Node(Frozen, kw_only=True):
    """One call of the scheduler's submit command: a job or an array."""

    # Letters and digits, with a vowel first: a submission's id and a key make a tag that is no other id.
    key: str
    role: Role
    # The key of the main unit that it is or serves, and the place of that one's job or sweep in the flow.
    main: str | None = None
    stage: int = 0
    # The scheduler starts it when these have passed, those have ended, and that one has started.
    needs: tuple[str, ...] = ()
    follows: tuple[str, ...] = ()
    starts_with: str | None = None
    # Those whose end a control job waits for as it runs.
    watches: tuple[str, ...] = ()
    # The scheduler starts it even if one of `needs` has failed, and its script then stops.
    always_starts: bool = False
    # Of a failure handler: it also answers the time limit.
    continues: bool = False

    @property
    def is_control(self) -> bool:
        return self.role not in (Role.MAIN, Role.RETRY, *TRANSFERS)

    @property
    def parents(self) -> tuple[str, ...]:
        return (*self.needs, *self.follows, *filter(None, [self.starts_with]))


@dataclass(frozen=True)
class Call:
    """A handler of one stage starts another, beside it or in its place."""

    caller: int
    callee: int
    replaces: bool


@dataclass(frozen=True, kw_only=True)
class Outline:
    """A flow as its author wrote it."""

    name: str | None = None
    # The text of JobsFlow.
    order: str
    # Of its stages, each a job or a sweep.
    names: tuple[str, ...]
    calls: tuple[Call, ...] = ()
    # What the stages' ids end in, where they are not 0, 1 and so on, as in a part that is run again.
    numbers: tuple[int, ...] = ()
