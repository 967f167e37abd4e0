"""Cancelling, holding and releasing."""

from collections.abc import Sequence

from ...model.errors import Fault, Refused, refusal
from ...model.status import ENDED, WAITING, State
from ...model.tracking import NativeId
from ..arrays.unsent import cancel_unsent
from ..flows.nodes import followers_of, nodes_of
from ..storage.intent import StoredJob
from ..storage.store import Store
from ..tracking.tracker import Tracker
from ..tracking.transfer_jobs import with_parts


def cancel(tracker: Tracker, store: Store, jobs: Sequence[StoredJob]) -> None:
    cancel_unsent(store, jobs)
    # Ids come from a fresh look-up of the token: a stored one may be another job's by now.
    open_jobs = with_parts(job for job in _last_first(store, jobs) if not store.final(job))
    live = {
        job: [sighting.native for sighting in sightings if sighting.state not in ENDED and sighting.native.id]
        for job, sightings in zip(open_jobs, tracker.sightings(open_jobs), strict=True)
    }
    traces = tracker.traces(open_jobs)
    if natives := [native for twins in live.values() for native in twins]:
        tracker.backend.cancel(natives)
    for (job, twins), before in zip(live.items(), traces, strict=True):
        # One that had written its record was only being cleared away, unless it was to run again.
        if twins and (job.rerunnable or not before.record):
            store.save_cancellation(job)
    tracker.forget_answers(jobs)
    # Their statuses take from the queue what would now wait for ever.
    followers = followers_of(store, {job.submission for job in jobs})
    tracker.statuses([*(job for job in jobs if job.in_flow), *followers])


def hold(tracker: Tracker, jobs: Sequence[StoredJob]) -> None:
    if natives := _waiting(tracker, jobs, State.PENDING, "held"):
        tracker.backend.hold(natives)
    tracker.forget_answers(jobs)


def release(tracker: Tracker, jobs: Sequence[StoredJob]) -> None:
    if natives := _waiting(tracker, jobs, State.HELD, "released"):
        tracker.backend.release(natives)
    tracker.forget_answers(jobs)


def _last_first(store: Store, jobs: Sequence[StoredJob]) -> list[StoredJob]:
    """Else a job of a flow could be seen as stopped by the one before it, and not by the user."""
    flows = filter(None, map(store.find, {job.submission for job in jobs if job.in_flow}))
    places = {job.id: place for intent in flows for place, job in enumerate(nodes_of(intent).values())}
    return sorted(jobs, key=lambda job: -places.get(job.id, 0))


def _waiting(tracker: Tracker, jobs: Sequence[StoredJob], state: State, verb: str) -> list[NativeId]:
    """Of several members of a sweep, those that have started are passed over, unless all have."""
    statuses = tracker.statuses(jobs)
    for job, status in zip(jobs, statuses, strict=True):
        # Until then, the hold on its first jobs is the submitter's.
        if job.in_flow and status.state in WAITING and not status.native_id:
            raise refusal(f"{job.submission} is not wholly queued yet", "try again once it is")
    waiting = {status.submission for status in statuses if status.state in WAITING}
    if others := list(
        {each.submission: each for each in statuses if each.submission not in waiting}.values()
    ):
        raise Refused(
            *(Fault(cause=f"{s.id} is {s.state}, and only a waiting job can be {verb}") for s in others)
        )
    return [
        each.native
        for sightings in tracker.sightings(with_parts(jobs))
        for each in sightings
        if each.state is state
    ]
