"""Finds stored jobs, each with the tracker of the scheduler that it was sent to."""

import json
import logging
import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..backends.base import Backend
from ..model.errors import Fault, Refused, Unreachable
from ..model.site import Site
from ..model.status import State, Status
from ..sites import connection
from .scope import EVERYTHING, Scope
from .storage.intent import Intent, StoredJob, access_of
from .storage.store import Store
from .tracking.tracker import Tracker
from .tracking.verdict import unasked

_log = logging.getLogger(__name__)
# Callers that ask for a state in a loop do not become a loop of queries.
_LEAST_QUERY_INTERVAL = 0.5
Found = tuple[Tracker, StoredJob]


class Directory:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._trackers: dict[str, Tracker] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        with self._lock:
            trackers = list(self._trackers.values())
        for tracker in trackers:
            tracker.backend.transport.close()

    def tracker(self, site: Site) -> Tracker:
        key = json.dumps(access_of(site), sort_keys=True)
        with self._lock:
            if key not in self._trackers:
                self._trackers[key] = Tracker(self._open(site), self._store)
            return self._trackers[key]

    def _open(self, site: Site) -> Backend:
        opened = (tracker.backend for tracker in self._trackers.values())
        return connection.open_backend(site, connection.open_transport(site, opened))

    def tracker_for(self, intent: Intent) -> Tracker:
        return self.tracker(Site(**intent.access))

    def find(self, ids: Sequence[str], scope: Scope) -> list[Found]:
        submissions = {id: _submission_of(id) for id in ids}
        intents = {each: intent for each in set(submissions.values()) if (intent := self._seen(each, scope))}
        cleaned = {id for intent in intents.values() for id in self._store.cleaned(intent)}
        named = {
            id: [job for job in intents[each].named(id) if job.id not in cleaned] if each in intents else []
            for id, each in submissions.items()
        }
        if missing := [id for id, jobs in named.items() if not jobs]:
            raise self._absence(missing, scope)
        trackers = {each: self.tracker_for(intent) for each, intent in intents.items()}
        unique = {job.id: job for jobs in named.values() for job in jobs}
        return [(trackers[job.submission], job) for job in unique.values()]

    def intent(self, id: str, scope: Scope) -> Intent:
        intent = self._seen(_submission_of(id), scope)
        if not (intent and (id == intent.id or intent.named(id))) or id in self._store.cleaned(intent):
            raise self._absence([id], scope)
        return intent.seen_as(id) if intent.is_batch else intent

    def everything(self, scope: Scope) -> list[Found]:
        jobs = []
        for id in self._store.ids():
            try:
                jobs += self.find([id], scope) if self._seen(id, scope) else []
            except (Refused, Unreachable) as error:
                _log.warning("%s is left out: %s", id, error)
        return sorted(jobs, key=lambda found: found[1].created)

    def _seen(self, submission: str, scope: Scope) -> Intent | None:
        """Another's submission is as absent as one that never was."""
        intent = self._store.find(submission)
        return intent if intent and scope.sees(intent.scope) else None

    def _absence(self, ids: Sequence[str], scope: Scope) -> Refused:
        # A portal's users may be shown this, and are not told where the store is.
        place, mend = (
            (f" in {self._store.home}", "`jsdl list` shows the ids") if scope == EVERYTHING else ("", "")
        )
        return Refused(*(Fault(cause=f"there is no job {id}{place}", mend=mend) for id in ids))


def _submission_of(id: str) -> str:
    if not isinstance(id, str):
        raise TypeError(f"an id is a str, not {type(id).__name__}: give each by itself, as in submission.id")
    return id.partition(".")[0]


def by_tracker(jobs: Iterable[Found]) -> dict[Tracker, list[StoredJob]]:
    groups = defaultdict(list)
    for tracker, job in jobs:
        groups[tracker].append(job)
    return groups


def in_order(statuses: Iterable[Status], jobs: Iterable[Found]) -> list[Status]:
    latest = {status.id: status for status in statuses}
    return [latest[job.id] for _, job in jobs]


def ask(jobs: Sequence[Found]) -> list[Status]:
    statuses = [
        status
        for tracker, its_jobs in by_tracker(jobs).items()
        for status in tracker.statuses(its_jobs, _LEAST_QUERY_INTERVAL)
    ]
    return in_order(statuses, jobs)


def survey(jobs: Sequence[Found], store: Store) -> list[Status]:
    """Like `ask`, but a scheduler that does not answer only makes its own jobs `unknown`."""
    statuses = []
    for tracker, its_jobs in by_tracker(jobs).items():
        try:
            statuses += tracker.statuses(its_jobs, _LEAST_QUERY_INTERVAL)
        except Unreachable as error:
            statuses += [
                store.final(job) or unasked(job, store.receipt(job), State.UNKNOWN, str(error))
                for job in its_jobs
            ]
    return in_order(statuses, jobs)
