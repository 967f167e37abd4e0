"""Refuses a submission that would share a file with a job of an earlier one that has not ended."""

from functools import cache, partial

from ..compile.graph import reachable
from ..compile.submission import PlannedSubmission
from ..model.errors import JsdlError, refusal
from ..model.status import LIVE
from ..store.file_users import FileUser
from ..store.record import Record
from ..store.store import Store
from .predecessors import Find


def take_files(store: Store, planned: PlannedSubmission, record: Record, find: Find) -> None:
    """Raises `Refused`, with the other job's id. Two callers that race are told apart by their scripts."""
    if not planned.file_uses:
        return

    def followed(id: str) -> list[str]:
        journal = store.open(id, refresh=False)
        return [it.submission for it in journal.record.outside.values()] if journal else []

    ordered = cache(lambda: set(reachable([record.id], followed)))

    def give_way(path: str, other: FileUser) -> None:
        if other.submission not in ordered() and _is_live(other.job, find):
            cause = f"{other.job} has not ended, and this job would share {path} with it"
            raise refusal(cause, f"use another name or directory, or submit it with --after-any {other.job}")

    jobs = {unit.stage: unit.job for unit in record.mains}
    for use in planned.file_uses:
        job = f"{jobs[use.stage]}" + ("" if use.member is None else f".{use.member}")
        place = f"{record.access.get('ssh')} {use.path}"
        store.file_users.take(place, FileUser(record.id, job, use.sharing), partial(give_way, use.path))


def _is_live(id: str, find: Find) -> bool:
    try:
        tracker, jobs = find(id)
        return any(status.state in LIVE for status in tracker.statuses(jobs))
    except JsdlError:
        # It is cleaned, or another owner's, or its scheduler is silent. The script looks again.
        return False
