"""One job of the scheduler's: a unit, or one member of a unit that is an array."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import overload

from ..frozen import replace
from ..model.graph import Role
from ..model.status import Status
from ..model.tracking import member_tag
from .alike import Alike
from .journal import Journal
from .record import Unit


class Task:
    """The tasks of main units are the user's jobs. A retry has none, since it runs those of its main unit."""

    __slots__ = ("id", "index", "journal", "unit")

    def __init__(self, journal: Journal, unit: Unit, index: int | None = None) -> None:
        self.journal, self.unit, self.index = journal, unit, index
        self.id = unit.job or unit.tag
        if unit.members and index is not None:
            self.id += f".{unit.members[index]}"

    @property
    def native_index(self) -> int | None:
        """A member's index as the scheduler has it."""
        return self.unit.indices[self.index] if self.unit.indices and self.index is not None else self.index

    @property
    def tag(self) -> str:
        return self.unit.tag if (index := self.native_index) is None else member_tag(self.unit.tag, index)

    @property
    def folder(self) -> str:
        return self.unit.folder if self.index is None else f"{self.unit.folder}/{self.index}"

    def stream_path(self, name: str) -> str:
        """Its `stdout` or `stderr`, which is a link where the document names a file."""
        return f"{self.folder}{'.' if self.unit.workers else '/'}{name}"

    @property
    def name(self) -> str | None:
        return self.unit.names[self.index or 0] if self.unit.names else self.unit.name

    @property
    def names(self) -> list[str]:
        """Its own name, and its flow's."""
        outline = self.journal.record.outline
        return [name for name in (self.name, outline.name if outline else None) if name]

    @property
    def parameters(self) -> dict[str, str]:
        """Its values, if it is a member of a sweep."""
        members, by_stage = self.unit.members, self.journal.record.parameters
        steps = by_stage[self.unit.stage] if members and by_stage else None
        return steps.parameters(members[self.index or 0]) if steps and members else {}

    @property
    def submission(self) -> str:
        """The id of the submission that its caller was given."""
        return self.id if self.journal.record.is_batch else self.journal.record.id

    @property
    def is_gone(self) -> bool:
        """Whether it had been cleaned or removed when its journal was last read."""
        return self.journal.is_removed or self.id in self.journal.progress.cleaned

    @property
    def stored(self) -> Alike | None:
        """Its stored ending, as it may share it with other members. This costs far less than `ending`."""
        return self.journal.progress.endings.get(self.id)

    @property
    def ending(self) -> Status | None:
        """The ending that is stored for it."""
        return self.status(stored) if (stored := self.stored) else None

    def status(self, shared: Alike) -> Status:
        """Returns its own status, from one that it may share with other members."""
        if shared.status.id == self.id and not shared.figures:
            return shared.status
        fields = vars(shared.status).copy()
        fields.update(id=self.id, submission=self.submission, name=self.name, parameters=self.parameters)
        fields.update(shared.own_fields(self.id))
        # `replace` would take most of the time of a large sweep's status.
        status = object.__new__(Status)
        object.__setattr__(status, "__dict__", fields)
        return status

    def transfer(self, role: Role) -> "Task | None":
        """The transfer job that serves this job."""
        unit = self.journal.record.serving(self.unit, role)
        return Task(self.journal, unit, self.index) if unit else None

    def with_transfers(self) -> list["Task"]:
        """This job and its transfer jobs, last to first, so that cancelling one does not start the next."""
        return list(filter(None, (self.transfer(Role.STAGE_OUT), self, self.transfer(Role.STAGE_IN))))


class Statuses(Sequence[Status]):
    """The statuses of jobs, each made only when it is asked for."""

    def __init__(self, jobs: Sequence[Task], shared: Sequence[Alike]) -> None:
        self._jobs, self._shared = jobs, shared

    def __len__(self) -> int:
        return len(self._jobs)

    @overload
    def __getitem__(self, place: int) -> Status: ...
    @overload
    def __getitem__(self, place: slice) -> "Statuses": ...
    def __getitem__(self, place: int | slice) -> "Status | Statuses":
        if isinstance(place, slice):
            return Statuses(self._jobs[place], self._shared[place])
        return self._jobs[place].status(self._shared[place])

    def __iter__(self) -> Iterator[Status]:
        return map(Task.status, self._jobs, self._shared)

    def shared(self) -> Iterator[Status]:
        """Yields for each job, at no cost, its own status or that of a member that stands as it does."""
        return (each.status for each in self._shared)

    def by_submission(self) -> Iterator["Statuses"]:
        """Yields each run of jobs that belong to one submission."""
        end = 0
        for _, own in groupby(self._jobs, lambda job: job.submission):
            start, end = end, end + len(list(own))
            yield self[start:end]


def tasks_of(journal: Journal, units: Iterable[Unit]) -> list[Task]:
    return [
        Task(journal, unit, index)
        for unit in units
        if unit.role is not Role.RETRY
        for index in (range(len(unit.members)) if unit.members else [None])
    ]


def workers_of(member: Task) -> list[Task]:
    """Returns the workers of a member's unit, as the array that the scheduler knows."""
    unit = member.unit
    count = tuple(range(unit.workers.count if unit.workers else 0))
    array = replace(unit, job=f"{unit.tag}:worker", members=count, names=None, workers=None, rerunnable=True)
    return [Task(member.journal, array, index) for index in count]


def scheduled(tasks: Iterable[Task]) -> list[Task]:
    """Returns the scheduler's own jobs for these: members of workers give way to their workers."""
    found, units = [], set()
    for task in tasks:
        if not task.unit.workers:
            found.append(task)
        elif task.unit.tag not in units:
            units.add(task.unit.tag)
            found += workers_of(task)
    return found


def by_unit(tasks: Iterable[Task]) -> list[list[Task]]:
    groups = defaultdict(list)
    for task in tasks:
        groups[task.unit.tag].append(task)
    return list(groups.values())


def jobs_named(journal: Journal, id: str, *, with_cleaned: bool = False) -> list[Task]:
    """Returns the jobs that a user's id stands for, in order: a submission's, a stage's, or one."""
    record, (start, _, number) = journal.record, id.rpartition(".")
    units = record.mains if id == record.id else record.by_job.get(id, [])
    jobs = tasks_of(journal, units)
    if len(units) > 1:
        jobs.sort(key=_place)
    for unit in record.by_job.get(start, []) if number.isdecimal() and len(number) < 10 else []:
        if unit.members and (index := bisect_left(unit.members, int(number))) < len(unit.members):
            jobs += [job for job in [Task(journal, unit, index)] if job.id == id]
    return [job for job in jobs if with_cleaned or job.id not in journal.progress.cleaned]


def by_journal(tasks: Iterable[Task]) -> dict[Journal, list[Task]]:
    groups = defaultdict(list)
    for task in tasks:
        groups[task.journal].append(task)
    return groups


def _place(job: Task) -> tuple[int, int]:
    return job.unit.stage, job.unit.members[job.index or 0] if job.unit.members else 0
