"""What all the actions of one client share: its store, its schedulers, its site, and whose jobs it sees."""

from __future__ import annotations

import logging
import os
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING

from ..backends.base import Backend, Token
from ..model.errors import Fault, NotAuthenticated, Refused, Unreachable, refusal
from ..model.site import Site
from ..model.status import State, Status
from ..sites import connection
from ..store.journal import Journal
from ..store.scope import EVERYTHING
from ..store.store import Store
from ..store.task import Task, by_journal, jobs_named
from ..tracking.tracker import Tracker
from ..tracking.verdict import unasked
from .schedulers import SchedulerPool

if TYPE_CHECKING:
    from ..compile.compiler import Compiler

_log = logging.getLogger(__name__)

# Callers that ask for a state in a loop do not become a loop of queries.
_LEAST_QUERY_INTERVAL = 0.5


class Context:
    def __init__(
        self, backend: str | None, site: str | os.PathLike[str] | None, home: str | os.PathLike[str] | None
    ) -> None:
        self.store, self.scope = Store(home), EVERYTHING
        self.schedulers = SchedulerPool(self.store)
        # Whether it shares the connections of the context that it was made from.
        self.is_view = False
        # The site is not looked at until a job is planned.
        self.compiler = _once(lambda: _open_site(backend, site, self.schedulers))

    def narrowed(self, owner: str | None, labels: Mapping[str, str]) -> Context:
        """Returns a view whose submissions bear this owner and these labels, and which sees no others."""
        view = copy(self)
        view.scope, view.is_view = self.scope.narrowed(owner, labels), True
        return view

    def with_token(self, token: Token | None, user: str | None) -> Context:
        """Returns a view that calls the scheduler with a user's token. It shares no answer with this one."""
        if not (isinstance(token, str) or callable(token)):
            raise TypeError(f"a token is a str, or a function that returns one, not {type(token).__name__}")
        if user is not None and not re.fullmatch(r"\w[\w.@-]*", user, re.ASCII):
            raise refusal(f"{user!r} is not the name of a user")

        def open_backend(site: Site) -> Backend:
            shared = self.schedulers.tracker(replace(site, rest_user=None)).backend
            # Each job is asked about as its own user, so the scheduler says whether the token may.
            return shared.with_token(token, site.rest_user)

        def open_site() -> Compiler:
            compiler = copy(self.compiler())
            compiler.backend = compiler.backend.with_token(token, user)
            return compiler

        view = copy(self)
        view.schedulers, view.compiler = SchedulerPool(self.store, open_backend), _once(open_site)
        return view

    def find(self, ids: Sequence[str]) -> list[Task]:
        """Returns the jobs that these ids stand for. Every call by id comes here, and so stays in scope."""
        if wrong := [id for id in ids if not isinstance(id, str)]:
            kind = type(wrong[0]).__name__
            raise TypeError(f"an id is a str, not {kind}: give each by itself, as in submission.id")
        records = {id: id.partition(".")[0] for id in ids}
        journals = {each: self._open(each) for each in set(records.values())}
        named = {id: jobs_named(it, id) if (it := journals[each]) else [] for id, each in records.items()}
        if missing := [id for id, jobs in named.items() if not jobs]:
            # A portal's users may be shown this, and are not told where the store is.
            place, mend = f" in {self.store.home}", "`jsdl list` shows the ids"
            place, mend = (place, mend) if self.scope == EVERYTHING else ("", "")
            raise Refused(*(Fault(cause=f"there is no job {id}{place}", mend=mend) for id in missing))
        return list({job.id: job for jobs in named.values() for job in jobs}.values())

    def everything(self) -> list[Task]:
        """Returns every job in scope, oldest first."""
        jobs = []
        for id in self.store.ids():
            try:
                if journal := self._open(id):
                    self.schedulers.tracker_for(journal.record)
                    jobs += jobs_named(journal, id)
            except (Refused, Unreachable) as error:
                _log.warning("%s is left out: %s", id, error)
        return sorted(jobs, key=lambda job: job.journal.record.created)

    def tracker_of(self, job: Task) -> Tracker:
        return self.schedulers.tracker_for(job.journal.record)

    def by_tracker(self, jobs: Iterable[Task]) -> dict[Tracker, list[Task]]:
        groups = defaultdict[Tracker, list[Task]](list)
        for journal, own in by_journal(jobs).items():
            groups[self.schedulers.tracker_for(journal.record)] += own
        return groups

    def statuses(self, jobs: Sequence[Task], *, may_be_unknown: bool = False) -> list[Status]:
        """With `may_be_unknown`, a scheduler that does not answer is no error, and its jobs are `unknown`."""
        statuses = []
        for tracker, own in self.by_tracker(jobs).items():
            try:
                statuses += tracker.statuses(own, _LEAST_QUERY_INTERVAL)
            except Unreachable as error:
                if isinstance(error, NotAuthenticated) or not may_be_unknown:
                    raise
                statuses += (
                    job.ending or unasked(job, tracker.poller.receipt(job), State.UNKNOWN, str(error))
                    for job in own
                )
        return in_order(statuses, jobs)

    def remove_late_arrivals(self, near: Iterable[Task] | None = None) -> None:
        """Takes late copies of withdrawn submissions from the queue; with `near`, at those jobs' sites."""
        sites = None if near is None else [journal.record.access for journal in by_journal(near)]
        for journal, age in self.store.withdrawn():
            if self.scope.sees(journal.record.scope) and (sites is None or journal.record.access in sites):
                self.schedulers.tracker_for(journal.record).repairs.remove_late_arrivals(journal, age)

    def _open(self, id: str) -> Journal | None:
        """Another's submission is as absent as one that never was."""
        journal = self.store.open(id)
        return journal if journal and self.scope.sees(journal.record.scope) else None


def in_order(statuses: Iterable[Status], jobs: Iterable[Task]) -> list[Status]:
    """Returns the last of each job's statuses."""
    latest = {status.id: status for status in statuses}
    return [latest[job.id] for job in jobs]


def _open_site(backend: str | None, path: str | os.PathLike[str] | None, pool: SchedulerPool) -> Compiler:
    # Imported here, so that asking for a state loads neither lxml nor Jinja.
    from ..compile.compiler import Compiler
    from ..sites.loading import load_site

    site = connection.settled(load_site(path, backend), backend)
    return Compiler(connection.open_backend(site, pool.tracker(site).backend.transport))


def _once(make: Callable[[], Compiler]) -> Callable[[], Compiler]:
    lock, made = threading.Lock(), list["Compiler"]()

    def get() -> Compiler:
        with lock:
            made[:] = made or [make()]
            return made[0]

    return get
