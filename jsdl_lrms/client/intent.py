"""What is stored of a submission before the scheduler hears of it."""

from __future__ import annotations

import re
import secrets
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from ..model.cluster import Capabilities
from ..model.counts import Counts
from ..model.plan import Plan
from ..model.site import Site

# No vowels, so that no id spells a word, and nothing that looks like another character.
_ID_CHARACTERS = "23456789bcdfghjkmnpqrstvwxz"
ID_PATTERN = re.compile(f"[{_ID_CHARACTERS}]{{12}}")
# The part of a site that is needed to reach a job again, whatever becomes of the profile.
_ACCESS = ("backend", "ssh", "ssh_options", "environment", "command_timeout", "patience", "file_lag")


def new_id() -> str:
    # A letter first, so that an id is never taken for a number, or for one of the scheduler's.
    return secrets.choice(_ID_CHARACTERS[8:]) + "".join(secrets.choice(_ID_CHARACTERS) for _ in range(11))


def access_of(site: Site) -> dict[str, Any]:
    access = {name: getattr(site, name) for name in _ACCESS}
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
    # Also the token by which the scheduler's job is known to be this one.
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


@dataclass(frozen=True, kw_only=True)
class Intent:
    id: str
    access: dict[str, Any]
    jobs: tuple[StoredJob, ...]
    key: str | None = None

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Intent:
        return cls(id=data["id"], access=data["access"], key=data["key"], jobs=tuple(map(_job, data["jobs"])))


def _job(data: dict[str, Any]) -> StoredJob:
    sizes = data["sizes"]
    if sizes:
        counts = {name: Counts.merged(map(tuple, sizes[name]["runs"])) for name in ("nodes", "processes")}
        sizes = Sizes(**sizes | counts)
    parsed: dict[str, Any] = {"created": datetime.fromisoformat(data["created"]), "sizes": sizes}
    return StoredJob(**data | parsed)
