"""Forgetting jobs that have ended."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from ...model.errors import Fault, Refused, refusal
from ...model.status import ENDED, LIVE, State, Status
from ..directory import Found, survey
from ..flows.nodes import followers_of
from ..storage.store import Store


def clean(
    jobs: Sequence[Found], store: Store, *, named: bool, older_than: timedelta | None, force: bool
) -> list[str]:
    """A job that cannot be cleaned is passed over, unless the caller `named` it."""
    statuses = survey(jobs, store)
    removable = ENDED | {State.UNKNOWN} if force else ENDED
    if named and (kept := [status for status in statuses if status.state not in removable]):
        raise Refused(*map(_not_ended, kept))
    chosen = {status.id for status in statuses if status.state in removable and _is_older(status, older_than)}
    for submission, found in _by_submission(jobs).items():
        taken = [(tracker, job) for tracker, job in found if job.id in chosen]
        if not (taken and (intent := store.find(submission))):
            continue
        tracker, is_whole = taken[0][0], len(taken) + len(store.cleaned(intent)) >= intent.size
        transport = tracker.backend.transport
        if named and intent.flow and not is_whole:
            raise refusal("the jobs of a flow are cleaned together", f"clean {intent.id}")
        # Their statuses cancel those that must not run, while the records still say so.
        followers = survey([(tracker, job) for job in followers_of(store, [submission])], store)
        waiting = [status for status in followers if status.state in LIVE]
        # A follower's script takes a submission that is wholly gone for one that finished.
        if waiting and not (is_whole and all(store.final(job) for _, job in taken)):
            if named:
                cause = f"{waiting[0].id} follows {intent.id}, and may yet read its records"
                raise refusal(cause, "wait for that job, or cancel it")
            chosen -= {job.id for _, job in taken}
        elif is_whole:
            # A transport is quick with one wide folder.
            for array in intent.arrays:
                if len(array.members) > 1:
                    transport.remove(array.job.folder)
            transport.remove(intent.folder)
            store.remove(intent)
        elif named or intent.is_batch:
            for _, job in taken:
                store.save_cleaned(job)
                transport.remove(job.folder)
        else:
            # Unless they are named, a sweep's members stay until all can go.
            chosen -= {job.id for _, job in taken}
    return [status.id for status in statuses if status.id in chosen]


def _by_submission(jobs: Sequence[Found]) -> dict[str, list[Found]]:
    groups = defaultdict(list)
    for found in jobs:
        groups[found[1].submission].append(found)
    return groups


def _is_older(status: Status, age: timedelta | None) -> bool:
    return age is None or datetime.now(UTC) - (status.ended or status.submitted) >= age


def _not_ended(status: Status) -> Fault:
    mend = "cancel it first" if status.state in LIVE else "if it surely is gone, add --force"
    return Fault(cause=f"{status.id} is {status.state}, and only jobs that have ended are cleaned", mend=mend)
