"""What is stored of a submission before the scheduler hears of it. It never changes."""

import re
import secrets
from collections import defaultdict
from datetime import datetime
from typing import Any

from ..cached import cached
from ..frozen import Frozen, field
from ..model.asked import Asked
from ..model.counts import Counts
from ..model.graph import Node, Outline, Role
from ..model.sweep import Steps
from ..model.workers import Workers
from .scope import EVERYTHING, Scope

# No vowels, so that no id spells a word, and nothing that looks like another character.
_ID_CHARACTERS = "23456789bcdfghjkmnpqrstvwxz"
ID_PATTERN = re.compile(f"[{_ID_CHARACTERS}]{{12}}")


def new_id() -> str:
    # A letter first, so that an id is never taken for a number, or for one of the scheduler's.
    places = zip([_ID_CHARACTERS[8:], *[_ID_CHARACTERS] * 11], secrets.token_bytes(12), strict=True)
    return "".join([characters[byte % len(characters)] for characters, byte in places])


class Sizes(Frozen, kw_only=True):
    """The sizes that a moldable job may be given."""

    nodes: Counts
    processes: Counts
    per_node: int
    malleable: bool
    signal: str | None


class StartLimits(Frozen, kw_only=True):
    """What the client needs to know of a job that has times or events."""

    waiting: int | None = None
    last_second: int | None = None
    # The folders of the jobs from whose end the waiting counts.
    predecessors: tuple[str, ...] = ()
    # Those that `jsdl event` can raise.
    events: tuple[str, ...] = ()
    # Whether its handlers have work to do even if it is too late to run.
    acts_when_late: bool = False


class Unit(Node, kw_only=True):
    """A node of the graph, with all that is needed to find it and to follow it."""

    # The scheduler keeps the tag with the job, which is how the job is known to be this one.
    tag: str
    folder: str
    name: str | None = None
    # Of a main unit: its job's id or, for an array, what its members' ids start with.
    job: str | None = None
    # Of an array: its members' numbers in rising order, and their names unless all have the unit's.
    members: tuple[int, ...] | None = None
    names: tuple[str, ...] | None = None
    # The scheduler's indices for them, unless those count from 0; and the most that may run at once.
    indices: tuple[int, ...] | None = None
    max_running: int | None = None
    # Set where the scheduler's array is one of workers, which run the members.
    workers: Workers | None = None
    rerunnable: bool = False
    has_credentials: bool = False
    # Whether it may replace a Target, for which it reads what the jobs before it have delivered.
    overwrites: bool = False
    sizes: Sizes | None = None
    limits: StartLimits | None = None
    # Of a main unit.
    asked: Asked | None = None


class Key(Frozen, kw_only=True):
    """A caller's key, the id that it stands for, and what was asked under it."""

    name: str
    id: str
    digest: str
    # Of the files that the document uploads, if it has any.
    uploads: str = ""
    # Which form of the request the digest was taken from.
    version: int


class Outside(Frozen):
    """What a unit waits for in another submission: one of its units, or one member of that."""

    submission: str
    key: str
    index: int | None = None


class Origin(Frozen, kw_only=True):
    """The machine and the directory that a submission came from, and the file that it was read from."""

    host: str | None = None
    directory: str | None = None
    file: str | None = None


class Record(Frozen, kw_only=True, dict=True):
    id: str
    created: datetime
    # The site's settings that are needed to reach the jobs again, whatever becomes of the profile.
    access: dict[str, Any]
    # On the cluster. It holds the folders of all the units.
    folder: str
    # Each after its parents.
    units: tuple[Unit, ...]
    # Whether it runs whole or not at all. Else each unit goes by itself.
    atomic: bool = False
    # Whether each member is a submission of its own to the caller, as those of `submit_many` are.
    is_batch: bool = False
    keys: tuple[Key, ...] = ()
    scope: Scope = EVERYTHING
    outline: Outline | None = None
    origin: Origin = field(default_factory=Origin)
    # By the keys under which the units wait for them.
    outside: dict[str, Outside] = field(default_factory=dict)
    # For each stage that is a sweep, its members' values.
    parameters: tuple[Steps | None, ...] = ()
    # What was asked, so that it can be asked again. A batch has a text for each member.
    # It is read back only by `Store.submitted`.
    submitted: tuple[str, ...] = ()
    # When the first of the submissions that it follows, directly or not, was made.
    follows_since: datetime | None = None

    @cached
    def by_key(self) -> dict[str, Unit]:
        return {unit.key: unit for unit in self.units}

    @cached
    def by_key_name(self) -> dict[str, Key]:
        return {key.name: key for key in self.keys}

    @cached
    def mains(self) -> list[Unit]:
        return [unit for unit in self.units if unit.role is Role.MAIN]

    @cached
    def by_job(self) -> dict[str | None, list[Unit]]:
        found = defaultdict(list)
        for unit in self.mains:
            found[unit.job].append(unit)
        return dict(found)

    @cached
    def size(self) -> int:
        """The number of the user's jobs."""
        return sum(len(unit.members or [unit]) for unit in self.mains)

    @cached
    def is_linked(self) -> bool:
        """Whether any unit waits for another, so that one status may rest on others."""
        return any(unit.parents or unit.watches for unit in self.units)

    def is_root(self, unit: Unit) -> bool:
        """Whether the unit waits for no other of the same submission."""
        return all(key in self.outside for key in unit.parents)

    def serving(self, main: Unit, role: Role) -> Unit | None:
        """The last unit in this role that serves a main unit."""
        return self._serving[main.key].get(role)

    @cached
    def _serving(self) -> dict[str | None, dict[Role, Unit]]:
        found = defaultdict[str | None, dict[Role, Unit]](dict)
        for unit in self.units:
            found[unit.main][unit.role] = unit
        return found
