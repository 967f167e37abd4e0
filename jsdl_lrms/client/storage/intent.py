"""What is stored of a submission before the scheduler hears of it."""

from __future__ import annotations

import re
import secrets
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from ...flows.graph import Graph
from ...model.cluster import Capabilities
from ...model.counts import Counts
from ...model.plan import Plan
from ...model.site import Site
from ...model.timing import Terms
from ...model.tracking import member_tag
from ..scope import EVERYTHING, Scope

# No vowels, so that no id spells a word, and nothing that looks like another character.
_ID_CHARACTERS = "23456789bcdfghjkmnpqrstvwxz"
ID_PATTERN = re.compile(f"[{_ID_CHARACTERS}]{{12}}")
# The part of a site that is needed to reach a job again, whatever becomes of the profile.
_ACCESS = ("backend", "ssh", "ssh_options", "environment", "command_timeout", "patience", "file_lag")
# These are stored only where they are set, so that a site equals its records from before they existed.
_NATIVE_ACCESS = ("interface", "rest_url", "rest_ca_file", "rest_version", "rest_user", "remote_home")


def new_id() -> str:
    # A letter first, so that an id is never taken for a number, or for one of the scheduler's.
    return secrets.choice(_ID_CHARACTERS[8:]) + "".join(secrets.choice(_ID_CHARACTERS) for _ in range(11))


def access_of(site: Site) -> dict[str, Any]:
    native = [name for name in _NATIVE_ACCESS if getattr(site, name) != getattr(Site, name)]
    access = {name: getattr(site, name) for name in (*_ACCESS, *native)}
    return access | {"ssh_options": list(site.ssh_options), "environment": dict(site.environment)}


@dataclass(frozen=True, kw_only=True)
class Sizes:
    """The sizes that a moldable job may be given."""

    nodes: Counts
    processes: Counts
    per_node: int
    malleable: bool
    signal: str | None

    @classmethod
    def of(cls, plan: Plan, can: Capabilities) -> Sizes | None:
        shape, launch = plan.shape, plan.launch
        if not (shape.nodes and shape.moldable and shape.per_node):
            return None
        return cls(
            nodes=shape.nodes,
            processes=shape.processes,
            per_node=shape.per_node,
            # mpiexec ends the job when it loses a host. Independent copies, and srun, go on.
            malleable=launch.malleable_processes
            and all(
                each.pmi == "none" or (each.pmi and can.starts_processes)
                for each in launch.launchers.values()
            ),
            signal=launch.resize_signal,
        )


@dataclass(frozen=True, kw_only=True)
class StoredJob:
    # Also the tag by which the scheduler's job is known to be this one.
    id: str
    submission: str
    name: str | None
    folder: str
    created: datetime
    rerunnable: bool
    sizes: Sizes | None
    has_credentials: bool = False
    # Which it has of the two, as "in", "out" or "in out".
    transfer_jobs: str = ""
    # For a member of an array: the array's tag, and its place there.
    array: str | None = None
    index: int = 0
    # In a batch, where each member is a submission of its own.
    batched: bool = False
    terms: Terms | None = None
    # Whether its status rests on other nodes of its intent's graph.
    in_flow: bool = False

    @property
    def submitted_as(self) -> str:
        """The id of the submission that its caller was given."""
        return self.id if self.batched else self.submission

    @property
    def tag(self) -> str:
        return member_tag(self.array, self.index) if self.array else self.id.replace(".", "e")


@dataclass(frozen=True)
class StoredArray:
    # What its members have in common. The id is the array's tag, and the folder holds theirs.
    job: StoredJob
    # Their numbers in the submission, by index.
    members: list[int]
    # None where all have the array's name.
    names: list[str] | None
    # Those of a batch's members, if they have any.
    keys: list[str] | None = None

    def jobs(self) -> Iterator[StoredJob]:
        return map(self.member, range(len(self.members)))

    def member(self, index: int) -> StoredJob:
        job, name = self.job, self.names[index] if self.names else self.job.name
        id, folder = f"{job.submission}.{self.members[index]}", f"{job.folder}/{index}"
        return replace(job, id=id, name=name, folder=folder, array=job.id, index=index)


@dataclass(frozen=True, kw_only=True)
class Intent:
    id: str
    access: dict[str, Any]
    jobs: tuple[StoredJob, ...]
    arrays: tuple[StoredArray, ...] = ()
    key: str | None = None
    scope: Scope = EVERYTHING
    flow: Graph | None = None

    @property
    def size(self) -> int:
        return len(self.jobs) + sum(len(array.members) for array in self.arrays)

    @property
    def folder(self) -> str:
        """Holds all that it has on the cluster."""
        first = self.arrays[0].job if self.arrays else self.jobs[0]
        return first.folder if first.id == self.id else first.folder.rpartition("/")[0]

    @property
    def is_batch(self) -> bool:
        return bool(self.arrays) and self.arrays[0].job.batched

    def scoped_keys(self) -> list[bytes]:
        keys = [self.key, *(key for array in self.arrays for key in array.keys or ())]
        return [self.scope.key_bytes(key) for key in keys if key]

    def id_for(self, key: str | None) -> str:
        """The id of the submission that has one of its keys."""
        return f"{self.id}.{(self.arrays[0].keys or []).index(key or '')}" if self.is_batch else self.id

    def seen_as(self, id: str) -> Intent:
        """For the id of a batch's member, that member as a submission of its own."""
        return self if id == self.id else replace(self, id=id, jobs=tuple(self.named(id)), arrays=())

    def ids(self) -> tuple[str, ...]:
        members = sorted(member for array in self.arrays for member in array.members)
        return (*(job.id for job in self.jobs), *(f"{self.id}.{member}" for member in members))

    def named(self, id: str) -> list[StoredJob]:
        """All its jobs in order, for its own id; else the one member that has this id, if any has."""
        if id == self.id:
            members = {job.id: job for array in self.arrays for job in array.jobs()}
            return [*self.jobs, *(members[each] for each in self.ids()[len(self.jobs) :])]
        number = int(found[1]) if (found := re.fullmatch(r"\w+\.(0|[1-9][0-9]{0,8})", id)) else -1
        if self.flow:
            return [job for job in self.jobs[number : number + 1] if job.id == id]
        places = ((array, bisect_left(array.members, number)) for array in self.arrays)
        return [array.member(at) for array, at in places if array.members[at : at + 1] == [number]]

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Intent:
        arrays = tuple(StoredArray(**each | {"job": _job(each["job"])}) for each in data.get("arrays", ()))
        jobs = tuple(map(_job, data["jobs"]))
        scope = Scope.from_json(data.get("scope", {}))
        flow = data.get("flow") and Graph.from_json(data["flow"])
        return cls(
            id=data["id"],
            access=data["access"],
            key=data["key"],
            scope=scope,
            jobs=jobs,
            arrays=arrays,
            flow=flow,
        )


def _job(data: dict[str, Any]) -> StoredJob:
    sizes = data["sizes"]
    if sizes:
        counts = {name: Counts.merged(map(tuple, sizes[name]["runs"])) for name in ("nodes", "processes")}
        sizes = Sizes(**sizes | counts)
    parsed: dict[str, Any] = {"created": datetime.fromisoformat(data["created"]), "sizes": sizes}
    parsed["terms"] = data.get("terms") and Terms.from_json(data["terms"])
    return StoredJob(**data | parsed)
