"""Finds our jobs among the rows that Slurm lists."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from ...frozen import replace
from ...model.errors import Unreachable
from ...model.status import ENDED, State
from ...model.tracking import Handle, NativeId, SchedulerStatus, member_tag
from .queries import MAX_IDS, Row

_log = logging.getLogger(__name__)


def look_up(
    jobs: Sequence[Handle],
    rows: Sequence[Row],
    unreadable: Sequence[str],
    history: Callable[[Sequence[Handle]], Iterable[Row]],
) -> dict[str, list[SchedulerStatus]]:
    """Return each tag's jobs. `history` asks accounting about those that the controller does not list."""
    found = _by_tag(rows, jobs)
    for text in unreadable:
        _log.warning("squeue printed a row that cannot be read: %r", text[:200])
    missing = [job for job in jobs if job.tag not in found]
    if unreadable and missing and not rows:
        raise Unreachable("squeue printed nothing that can be read")
    for job in missing:
        if any(job.submitted_tag in text for text in unreadable):
            found[job.tag] = [_doubt("squeue's row for it cannot be read")]
    missing = [job for job in missing if job.tag not in found]
    # Asked for with no ids, sacct leaves out jobs that never became eligible.
    named, nameless = [job for job in missing if job.native], [job for job in missing if not job.native]
    batches = [named[start : start + MAX_IDS] for start in range(0, len(named), MAX_IDS)]
    for batch in filter(None, [*batches, nameless]):
        found |= _by_tag(_verdicts(list(history(batch)), batch), batch)
    return found


def _verdicts(rows: Sequence[Row], jobs: Sequence[Handle]) -> Iterator[Row]:
    """Yield the final rows of accounting. It lags the controller, so the others tell nothing.

    The members of an array that were cancelled as they waited share a row. If that was soon after the
    submission, 22.05 gives it the array's bare id. It then stands for each member with no row of its own.
    """
    final = [row for row in rows if row.status.state in ENDED]
    yield from final
    listed = {row.status.native.id for row in rows}
    shared = {row.status.native.id: row for row in final if not row.nodes}
    for job in jobs:
        if job.index is None or not job.native or job.native.id in listed:
            continue
        if row := shared.get(job.native.id.partition("_")[0]):
            status = replace(row.status, native=job.native, array=row.status.native)
            yield replace(row, status=status, index=job.index)


def _by_tag(rows: Iterable[Row], jobs: Sequence[Handle]) -> dict[str, list[SchedulerStatus]]:
    """An id alone is not a job's identity, since Slurm uses ids again."""

    def own(tag: str, row: Row) -> str:
        return tag if row.index is None else member_tag(tag, row.index)

    by_tag, found = {job.tag: job for job in jobs}, defaultdict(list)
    for row in rows:
        tags = by_tag.keys() & {own(each, row) for each in re.findall(r"jsdl-([0-9a-z]+)", row.comment)}
        # Sites may replace the comment. But people submit from a job's folder too, so the id must agree.
        job = by_tag.get(own(row.directory.rpartition("/")[2], row))
        if job and (job.native is None or job.native.id == row.status.native.id):
            tags.add(job.tag)
        for tag in tags:
            found[tag].append(row.status)
    return dict(found)


def _doubt(message: str) -> SchedulerStatus:
    """With no id, so that no command is sent to a job that may be another's."""
    return SchedulerStatus(native=NativeId(""), state=State.UNKNOWN, native_state="", message=message)
