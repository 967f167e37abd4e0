"""Forgetting jobs that have ended."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from ..model.errors import Fault, Refused
from ..model.status import ENDED, LIVE, State, Status
from .directory import Found, survey
from .store import Store


def clean(
    jobs: Sequence[Found], store: Store, *, named: bool, older_than: timedelta | None, force: bool
) -> list[str]:
    """A job that cannot be cleaned is passed over, unless the caller `named` it."""
    statuses = survey(jobs, store)
    removable = ENDED | {State.UNKNOWN} if force else ENDED
    if named and (kept := [status for status in statuses if status.state not in removable]):
        raise Refused(*map(_not_ended, kept))
    chosen = {status.id for status in statuses if status.state in removable and _is_older(status, older_than)}
    for tracker, job in jobs:
        if job.id in chosen and (intent := store.find(job.submission)):
            tracker.backend.transport.remove(job.folder)
            store.remove(intent)
    return [status.id for status in statuses if status.id in chosen]


def _is_older(status: Status, age: timedelta | None) -> bool:
    return age is None or datetime.now(UTC) - (status.ended or status.submitted) >= age


def _not_ended(status: Status) -> Fault:
    mend = "cancel it first" if status.state in LIVE else "if it surely is gone, add --force"
    return Fault(cause=f"{status.id} is {status.state}, and only jobs that have ended are cleaned", mend=mend)
