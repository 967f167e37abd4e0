"""What a script is told of the units that it depends on, or serves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..model.graph import Role
from ..model.plan import Plan
from ..store.record import Unit
from .units import Predecessor


@dataclass(frozen=True, kw_only=True)
class Link:
    """Another unit, of this submission or of an earlier one."""

    key: str
    folder: str
    members: int | None = None
    # The folder of its unit, if its members run in workers, whose logs have their records.
    workers_in: str | None = None
    # The rest is of an earlier submission, as `Predecessor` has it.
    ids: tuple[str, ...] = ()
    cleaned: tuple[int, ...] = ()
    cleaned_with: str | None = None
    has_duplicates: bool = False
    index: int | None = None


@dataclass(frozen=True, kw_only=True)
class Links:
    role: Role
    needs: Sequence[Link] = ()
    # Those whose mere end it waits for, if its WaitingTime counts from then.
    follows: Sequence[Link] = ()
    # Those of which a copy that the scheduler did not wait for may be the one that runs.
    doubtful: Sequence[Link] = ()
    # Those of all these that run in workers, which may have queued successors.
    in_workers: Sequence[Link] = ()
    # The folder of the failure handler that says which jobs are in this attempt, unless it is the first.
    restarted_by: str | None = None
    # Whether a retry can take over at the time limit.
    continues: bool = False

    # The rest is for control jobs.
    watches: Mapping[str, Link] = field(default_factory=dict)
    ids_file: str | None = None
    served: Link | None = None
    # The served job's, where the control job runs its handlers.
    plan: Plan | None = None
    # By key: the unit whose ending it looks at, and the retry that it may let run.
    attempt: str | None = None
    retry: str | None = None
    # By name: the units that pass if a job in the served one's place does.
    fallbacks: Mapping[str, Link] = field(default_factory=dict)


def link_to(key: str, other: Unit | Predecessor) -> Link:
    if isinstance(other, Unit):
        members = len(other.members) if other.members else None
        return Link(
            key=key, folder=other.folder, members=members, workers_in=other.folder if other.workers else None
        )
    return Link(
        key=key,
        folder=other.folder,
        members=other.members,
        ids=tuple(native.id for native in other.natives),
        cleaned=other.cleaned,
        cleaned_with=other.cleaned_with,
        has_duplicates=other.has_duplicates,
        workers_in=other.cleaned_with if other.in_workers else None,
        index=other.outside.index,
    )
