"""What the scheduler is given for a flow: its jobs, and the one-CPU gates that decide between them."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class Role(StrEnum):
    JOB = "job"
    # A copy of a job, under its token and in its folder, that runs if a judge asks for a restart.
    SPARE = "spare"
    # A job's transfer jobs, whose keys are its own with these added. Its status covers them.
    IN = "in"
    OUT = "out"
    # Passes if all that it needs have.
    JOIN = "join"
    # Raises the event that killed an attempt's script. Passes if the job is to be restarted.
    JUDGE = "judge"
    # Raises `waiting time` for a job that is still in the queue.
    TIMER = "timer"
    # Passes if a handler has started its job.
    CALL = "call"
    # Passes if its job has, or the job that ran in its place.
    CHOICE = "choice"


@dataclass(frozen=True, kw_only=True)
class Node:
    # Letters and digits, with a vowel first: a submission's id and a key make a token that is no other id.
    key: str
    role: Role
    # The place in the flow of the job that it runs or serves.
    job: int | None = None
    # The scheduler starts it when these have passed, those have ended, and that one has started.
    needs: tuple[str, ...] = ()
    follows: tuple[str, ...] = ()
    starts_with: str | None = None
    # Those whose end a gate waits for as it runs.
    watches: tuple[str, ...] = ()

    @property
    def is_gate(self) -> bool:
        return self.role not in (Role.JOB, Role.SPARE, Role.IN, Role.OUT)

    @property
    def has_status(self) -> bool:
        return self.is_gate or self.role is Role.JOB

    @property
    def parents(self) -> tuple[str, ...]:
        return (*self.needs, *self.follows, *filter(None, [self.starts_with]))


@dataclass(frozen=True)
class Call:
    """A handler of one job starts another, beside it or in its place."""

    caller: int
    callee: int
    replaces: bool


@dataclass(frozen=True, kw_only=True)
class Graph:
    name: str | None
    # The text of JobsFlow; empty for a job that is alone.
    order: str
    # Each after its parents.
    nodes: tuple[Node, ...]
    calls: tuple[Call, ...]
    # The nodes whose passing is the whole flow's.
    outlets: tuple[str, ...]
    # The tokens of what it follows in other submissions. Nodes need them by these.
    outside: tuple[str, ...] = ()

    def outlets_of(self, job: int) -> list[str]:
        """The nodes whose passing lets what follows the job run."""
        own = [node for node in self.nodes if node.job == job]
        choices = [node.key for node in own if node.role is Role.CHOICE]
        return choices or [node.key for node in own if node.role in (Role.JOB, Role.OUT)]

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Graph:
        nodes = tuple(Node(**_frozen(each, role=Role(each["role"]))) for each in data["nodes"])
        return cls(**_frozen(data, nodes=nodes, calls=[Call(**each) for each in data["calls"]]))


def job_key(job: int) -> str:
    return f"e{job}"


def choice_key(job: int) -> str:
    return f"u{job}"


def _frozen(data: dict[str, Any], **parsed: object) -> dict[str, Any]:
    return {
        name: tuple(value) if isinstance(value, list) else value for name, value in (data | parsed).items()
    }
