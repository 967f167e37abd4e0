"""How a job stands."""

from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from enum import StrEnum


class State(StrEnum):
    PENDING = "pending"
    HELD = "held"
    RUNNING = "running"
    SUSPENDED = "suspended"
    FINISHED = "finished"
    FAILED = "failed"
    CANCELLED = "cancelled"
    UNKNOWN = "unknown"


class Reason(StrEnum):
    EXIT_CODE = "exit-code"
    SIGNAL = "signal"
    TIME_LIMIT = "time-limit"
    OUT_OF_MEMORY = "out-of-memory"
    NODE_FAILURE = "node-failure"
    PREEMPTED = "preempted"
    DEADLINE = "deadline"
    WAITING_TIME = "waiting-time"
    STAGE_IN = "stage-in"
    STAGE_OUT = "stage-out"
    SETUP = "setup"
    USER = "user"
    DEPENDENCY = "dependency"
    EVENT = "event"
    NOT_NEEDED = "not-needed"


WAITING = frozenset({State.PENDING, State.HELD})
ENDED = frozenset({State.FINISHED, State.FAILED, State.CANCELLED})
LIVE = frozenset(State) - ENDED - {State.UNKNOWN}

_BES_STATES = {
    State.PENDING: "Pending",
    State.HELD: "Pending",
    State.RUNNING: "Running",
    State.SUSPENDED: "Running",
    State.FINISHED: "Finished",
    State.FAILED: "Failed",
    State.CANCELLED: "Cancelled",
}


@dataclass(frozen=True, kw_only=True)
class Happening:
    """One entry in the history of a job that has times or events."""

    time: datetime
    attempt: int
    # attempt, mark, event or handler.
    kind: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Usage:
    """What one source knows of the fields of `Status` that a bill needs. None is "not known"."""

    queue: str | None = None
    account: str | None = None
    cpus: int | None = None
    gpus: int | None = None
    memory: int | None = None
    cpu_seconds: float | None = None


@dataclass(frozen=True, kw_only=True)
class Status:
    """One job's state. Times are in UTC; `nodes`, `processes` and `threads` are what it really got."""

    id: str
    submission: str
    """The id of its submission."""
    name: str | None = None
    """Its JobName, or else its program's name."""
    native_id: str | None = None
    """The scheduler's id for it."""
    state: State
    reason: Reason | None = None
    message: str = ""
    """For people. Its words may change with any release."""
    exit_code: int | None = None
    native_state: str | None = None
    submitted: datetime
    started: datetime | None = None
    ended: datetime | None = None
    attempt: int | None = None
    nodes: int | None = None
    processes: int | None = None
    threads: int | None = None
    outcome: str | None = None
    """What a handler made of it: `terminated`, `completed` or `replaced`."""
    replaced_by: str | None = None
    """The JobName of the job that ran in its place."""
    history: tuple[Happening, ...] = ()
    peak_memory: int | None = None
    """In bytes, once it has ended. On Slurm it is the peak of the control group of a job on one node, cached
    files included, and with cgroups of version 2 needs Linux 5.19. PBS samples it, and so has none for a
    short job or with no history. The local back end gives that of the largest process, from about 20 MB."""
    queue: str | None = None
    account: str | None = None
    """The account that is charged."""
    owner: str | None = None
    """The owner of the scoped client that submitted it."""
    cpus: int | None = None
    """This and the next two are what it was allocated on all of its nodes together, once it has started."""
    gpus: int | None = None
    memory: int | None = None
    """In bytes."""
    cpu_seconds: float | None = None
    """The user and system time of all its processes, once it has ended. A job on one node measures its own.
    For processes that a launcher starts it comes from Slurm's accounting or from PBS's history, which is
    sampled. A job script's call of a launcher is not noticed if it is hidden in another file."""
    expected_start: datetime | None = None
    """The scheduler's estimate, while it waits."""
    parameters: dict[str, str] = field(default_factory=dict, hash=False)
    """The values of a sweep's member, by name and as text."""

    @property
    def elapsed(self) -> int | None:
        """Seconds from its start to its end or, while it goes on, to now."""
        until = datetime.now(UTC) if self.state in LIVE else self.ended
        return max(0, int((until - self.started).total_seconds())) if self.started and until else None

    @property
    def bes_state(self) -> str | None:
        """The state as the Basic Execution Service names it, which has no word for `unknown`."""
        return _BES_STATES.get(self.state)

    def as_dict(self) -> dict[str, object]:
        """The fields as `--json` prints them."""
        history = [_plain_fields(each) for each in self.history]
        return _plain_fields(self) | {
            "history": history,
            "elapsed": self.elapsed,
            "bes_state": self.bes_state,
        }


def _plain_fields(model: Status | Happening) -> dict[str, object]:
    values = ((each.name, getattr(model, each.name)) for each in fields(model))
    return {
        name: value.isoformat(timespec="seconds") if isinstance(value, datetime) else value
        for name, value in values
    }
