"""The controller's records of jobs, as the rows that squeue would give. Pure."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ....model.tracking import Handle, NativeId
from ..queries import Row, job_rows


@dataclass(frozen=True, kw_only=True)
class Record:
    id: int
    array: int | None
    index: int | None
    # The members that have not started, and share this record.
    waiting: str
    state: str
    why: str
    # As squeue prints it.
    status: str
    start: int | None
    end: int | None
    restarts: int
    preempted: int | None
    nodes: str
    partition: str
    account: str
    tres: str
    comment: str
    directory: str

    @property
    def name(self) -> str:
        if self.waiting:
            return f"{self.array}_[{self.waiting}]"
        # An array whose members were all cancelled one by one is left with none.
        return f"{self.array}_{self.index}" if self.array and self.index is not None else str(self.id)

    @property
    def is_cut(self) -> bool:
        """slurmrestd cuts a long list of members short."""
        return "..." in self.waiting


def read_records(
    records: Sequence[Record], asked: Callable[[Record], Iterable[int]]
) -> tuple[list[Row], list[str]]:
    """The rows, and the comments of the records that cannot be read. `asked` gives the wanted members."""
    rows, unreadable = list[Row](), []
    for record in records:
        times = [str(time or "") for time in (record.start, record.end)]
        columns = [record.state, record.why, record.status, *times, str(record.restarts)]
        columns += [str(record.preempted or ""), record.nodes, record.partition, record.account, record.tres]
        columns += [record.comment, record.directory]
        try:
            name = _uncut(record, records, asked(record)) if record.is_cut else record.name
            rows += job_rows(NativeId(name), columns)
        except ValueError:
            unreadable.append(record.comment)
    return rows, unreadable


def members_of(jobs: Sequence[Handle]) -> Callable[[Record], Iterable[int]]:
    return lambda record: (job.index or 0 for job in jobs if job.submitted_tag in record.comment)


def _uncut(record: Record, records: Iterable[Record], asked: Iterable[int]) -> str:
    """A member beyond the cut that has no record of its own may be waiting, so it is not called gone."""
    whole = record.waiting.split(",")[:-1]
    last = int(whole[-1].rpartition("-")[2])
    apart = {other.index for other in records if other.array == record.array}
    beyond = [str(index) for index in asked if index > last and index not in apart]
    return f"{record.array}_[{','.join([*whole, *beyond])}]"
