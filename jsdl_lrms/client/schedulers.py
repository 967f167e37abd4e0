"""The schedulers that a client has spoken to, each with its one tracker."""

import json
import threading
from collections.abc import Callable

from ..backends.base import Backend
from ..model.site import Site
from ..sites import connection
from ..sites.access import access_of
from ..store.record import Record
from ..store.store import Store
from ..tracking.tracker import Tracker

# How long a listing waits for a scheduler at least, and for one that did not answer the last time.
_LISTING_SECONDS, _SECONDS_AFTER_SILENCE = 10, 2


class SchedulerPool:
    def __init__(self, store: Store, open_backend: Callable[[Site], Backend] | None = None) -> None:
        self._store, self._open = store, open_backend or self._connect
        self._trackers: dict[str, Tracker] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        with self._lock:
            trackers = list(self._trackers.values())
        for tracker in trackers:
            tracker.backend.transport.close()

    def tracker(self, site: Site) -> Tracker:
        return self._tracker(access_of(site))

    def tracker_for(self, record: Record) -> Tracker:
        """Returns the tracker of the scheduler that a submission was sent to."""
        return self._tracker(record.access)

    def hurried_tracker_for(self, record: Record) -> Tracker:
        """Returns a tracker that soon gives up, so that a cluster that is gone does not hold up a listing."""
        usual = record.access["command_timeout"]
        is_silent = self._store.was_silent(record.access)
        seconds = _SECONDS_AFTER_SILENCE if is_silent else max(_LISTING_SECONDS, usual // 6)
        return self._tracker(record.access | {"command_timeout": min(usual, seconds)})

    def _tracker(self, access: dict[str, object]) -> Tracker:
        key = json.dumps(access, sort_keys=True)
        with self._lock:
            if key not in self._trackers:
                self._trackers[key] = Tracker(self._open(Site(**json.loads(key))), self._store)
            return self._trackers[key]

    def _connect(self, site: Site) -> Backend:
        opened = (tracker.backend for tracker in self._trackers.values())
        return connection.open_backend(site, connection.open_transport(site, opened))
