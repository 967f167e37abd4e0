"""Arrays that the scheduler has never heard of, since their submission is under way or was cut short."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ...model.errors import refusal
from ...model.status import Reason, State, Status
from ..storage.callers import is_alive
from ..storage.intent import StoredJob
from ..storage.store import Store
from ..tracking.verdict import unasked

_CANCELLED = {"abandoned": Reason.USER, "message": "it was never queued"}


def unsent_statuses(store: Store, jobs: Sequence[StoredJob]) -> dict[str, Status]:
    one_of_each = {job.array: job for job in jobs if job.array}
    verdicts = {array: _verdict(store, job) for array, job in one_of_each.items() if not store.receipt(job)}
    return {
        job.id: replace(unasked(job, None, verdict[0], verdict[2]), reason=verdict[1])
        for job in jobs
        if (verdict := verdicts.get(job.array or ""))
    }


def cancel_unsent(store: Store, jobs: Sequence[StoredJob]) -> None:
    """Whoever first writes an array's or a flow's mark decides whether it is ever sent."""
    counts = Counter(job.array for job in jobs)
    for job in {job.array: job for job in jobs if job.array}.values():
        if store.sending(job) is None and (intent := store.find(job.submission)):
            if any(
                counts[job.array] < len(each.members) for each in intent.arrays if each.job.id == job.array
            ):
                raise refusal(
                    f"{job.id} is not queued yet, and cannot be cancelled alone", f"cancel {intent.id}"
                )
            store.mark_sending(job, _CANCELLED)
    for id, count in Counter(job.submission for job in jobs if job.in_flow).items():
        if (intent := store.find(id)) and store.sending(intent.jobs[0]) is None:
            if count < intent.size:
                raise refusal(
                    "the flow is not wholly queued, so no job can be cancelled alone", f"cancel {id}"
                )
            store.mark_sending(intent.jobs[0], _CANCELLED)


def _verdict(store: Store, job: StoredJob) -> tuple[State, Reason | None, str] | None:
    # Before the mark is read, since a caller writes that and then goes.
    submitting = is_alive(store.last_attempt(job.submission)[1])
    mark = store.sending(job)
    if mark and "abandoned" in mark:
        reason = Reason(mark["abandoned"])
        return State.CANCELLED if reason is Reason.USER else State.FAILED, reason, mark["message"]
    if submitting:
        return State.PENDING, None, "it is being submitted"
    if mark is None:
        return (
            State.UNKNOWN,
            None,
            "it was never queued; repeat the call with its key, or cancel the submission",
        )
    return None
