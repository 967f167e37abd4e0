"""What a submission that is to follow others must wait for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...flows.endings import has_passed
from ...flows.graph import Role
from ...model.errors import refusal
from ...model.status import ENDED, State, Status
from ...model.tracking import Dependency
from ..directory import Directory
from ..order import Order
from ..storage.intent import Intent, StoredJob
from ..storage.store import Store
from ..tracking.transfer_jobs import parts_of
from .nodes import nodes_of
from .tracking import weakest

# The settings that tell one scheduler from another.
_SCHEDULER = ("backend", "ssh", "environment", "rest_url")


@dataclass(frozen=True, kw_only=True)
class Predecessor:
    """A job or an array of another submission, which has not ended yet."""

    name: str
    dependency: Dependency
    # Where the record is or, for `members`, the folders that hold theirs.
    folder: str
    members: int | None = None
    # The members that had finished, and been cleaned, by then.
    cleaned: tuple[int, ...] = ()
    # Gone once the submission has been cleaned.
    cleaned_with: str


@dataclass(frozen=True)
class Before:
    waiting: dict[str, Predecessor]
    # One that has ended, and did not finish.
    failed: Status | None


def look_back(order: Order, directory: Directory, store: Store, access: dict[str, object]) -> Before:
    """Those that have ended are left out: schedulers go wrong about jobs that they have forgotten."""
    waiting = {}
    for id in dict.fromkeys(order.after):
        tracker, first = directory.find([id], order.scope)[0]
        if not (intent := store.find(first.submission)):
            raise refusal(f"{id} has just been cleaned", "submit without --after")
        ends, cleaned = list(_ends(intent, id)), store.cleaned(intent)
        statuses = {each.id: each for each in tracker.statuses([job for *_, own in ends for job in own])}
        for name, job, members in ends:
            status = weakest(statuses[each.id] for each in members)
            if has_passed(status):
                continue
            if status.state in ENDED:
                return Before({}, status)
            if any(intent.access.get(each) != access.get(each) for each in _SCHEDULER):
                raise refusal(f"{id} was sent to another site", "wait for it, and then submit")
            waiting[name] = _predecessor(store, name, job, members, status, cleaned)
    return Before(waiting, None)


def _ends(intent: Intent, id: str) -> Iterator[tuple[str, StoredJob, Sequence[StoredJob]]]:
    """Each with a name, what the scheduler can wait for, and the jobs whose status counts."""
    if graph := intent.flow:
        nodes = nodes_of(intent)
        for key in graph.outlets if id == intent.id else graph.outlets_of(int(id.partition(".")[2])):
            job = nodes[key.removesuffix(Role.OUT)]
            yield intent.id + key, job if key in nodes else parts_of(job)[Role.OUT], [job]
    elif id != intent.id:
        yield from ((id, job, [job]) for job in intent.named(id))
    else:
        for job in intent.jobs:
            yield from (
                (each.id, each, [job]) for each in (job, *parts_of(job).values()) if _is_last(each, job)
            )
        yield from ((array.job.id, array.job, list(array.jobs())) for array in intent.arrays)


def _is_last(part: StoredJob, job: StoredJob) -> bool:
    """A transfer job sends the results of a job that failed too, so both count."""
    return part.id != f"{job.id}in"


def _predecessor(
    store: Store, name: str, job: StoredJob, members: Sequence[StoredJob], status: Status, cleaned: set[str]
) -> Predecessor:
    native = store.receipt(job)
    if native is None or status.state is State.UNKNOWN:
        raise refusal(f"{status.id} is {status.state} ({status.message}), so nothing can follow it yet")
    is_array = members[0].array == job.id
    # PBS cannot wait for one member of an array, so the script alone tells how that one ended.
    queued_in = job.folder.rpartition("/")[0] if job.array else job.folder
    return Predecessor(
        name=name,
        dependency=Dependency("afterany" if job.array else "afterok", native, queued_in),
        folder=job.folder,
        members=len(members) if is_array else None,
        cleaned=tuple(each.index for each in members if each.id in cleaned),
        cleaned_with=queued_in,
    )
