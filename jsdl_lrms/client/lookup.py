"""Finding jobs by what people remember of them: the start of an id, a name, or the scheduler's id."""

from collections.abc import Callable, Iterable, Iterator

from ..model.errors import refusal
from ..model.tracking import NativeId
from ..store.journal import Journal
from ..store.task import Task, jobs_named

_SHORTEST_PREFIX, _MAX_CANDIDATES = 3, 10

# The id that the scheduler gave a job.
Receipt = Callable[[Task], NativeId | None]


def look_up(text: str, journals: Iterable[Journal], receipt: Receipt) -> list[Task]:
    """Returns the jobs of the one submission that the text points to; none if it points to none."""
    found = [jobs for journal in journals for jobs in _matches(text, journal, receipt)]
    if len(found) > 1:
        shown = ", ".join(map(_described, found[::-1][:_MAX_CANDIDATES]))
        more = f", and {len(found) - _MAX_CANDIDATES:,} older" if len(found) > _MAX_CANDIDATES else ""
        raise refusal(f"{text} could be any of {shown}{more}", "give its id")
    return found[0] if found else []


def _matches(text: str, journal: Journal, receipt: Receipt) -> Iterator[list[Task]]:
    record, (start, dot, rest) = journal.record, text.partition(".")
    is_prefix = len(start) >= _SHORTEST_PREFIX and record.id.startswith(start)
    if is_prefix and (jobs := jobs_named(journal, record.id + dot + rest)):
        yield jobs
        return
    if all(unit.workers for unit in record.mains) and not any(text in it for it in _words(journal) if it):
        return
    jobs = [job for job in jobs_named(journal, record.id) if _is_called(job, text, receipt)]
    # To their caller, the members of a batch are so many submissions.
    yield from ([job] for job in jobs) if record.is_batch else filter(None, [jobs])


def _words(journal: Journal) -> Iterator[str | None]:
    """Texts that hold every name and native id of the members of workers, and cost little to search."""
    record, progress = journal.record, journal.progress
    yield record.outline.name if record.outline else None
    yield from (native.id for native in progress.receipts.values() if native)
    for unit in record.mains:
        yield from unit.names or [unit.name]
    for ending in set(progress.endings.values()):
        yield from (ending.status.native_id, *ending.figures.values())


def _is_called(job: Task, text: str, receipt: Receipt) -> bool:
    natives = filter(None, (receipt(job), job.journal.progress.receipts.get(job.unit.key)))
    ids = [each.id for each in natives]
    if stored := job.stored:
        ids.append(stored.own_fields(job.id).get("native_id", stored.status.native_id) or "")
    # A scheduler may add its server's name after a dot.
    return text in job.names or any(text in (id, id.partition(".")[0]) for id in ids if id)


def _described(jobs: list[Task]) -> str:
    id, created = jobs[0].id if len(jobs) == 1 else jobs[0].submission, jobs[0].journal.record.created
    return f"{id} ({jobs[0].name}, {created.astimezone():%F %R})"
