"""What all the actions of one client share: its store, its schedulers, its site, and whose jobs it sees."""

from __future__ import annotations

import logging
import os
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from ..backends.base import Backend, Token
from ..frozen import replace
from ..model.errors import Fault, NotAuthenticated, NotFound, Refused, Unreachable, refusal
from ..model.site import Site
from ..model.status import State, Status
from ..model.tracking import NativeId
from ..sites import connection
from ..sites.finding import SiteName, chosen, is_path
from ..store.alike import Alike
from ..store.index import Listed
from ..store.journal import Journal
from ..store.record import ID_PATTERN
from ..store.scope import EVERYTHING
from ..store.store import Store
from ..store.task import Statuses, Task, by_journal, jobs_named
from ..tracking.tracker import Tracker
from ..tracking.verdict import unasked
from .lookup import look_up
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
        self._choose(backend, site)

    def _choose(self, backend: str | None, site: SiteName | None) -> None:
        self.has_named_site = backend is not None or site is not None
        name = chosen(site)
        self.site_name = None if name is None else str(Path(name).absolute() if is_path(name) else name)
        # The site is not looked at until a job is planned.
        self.compiler = _once(lambda: _open_site(backend, site, self.schedulers))

    def at_site(self, backend: str, site: str | None) -> Context:
        """Returns a view that submits to another site."""
        view = copy(self)
        view._choose(backend, site)
        return view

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
        journals = {each: self.open(each) for each in set(records.values())}
        named = {id: jobs_named(it, id) if (it := journals[each]) else [] for id, each in records.items()}
        for text, record in records.items():
            # A whole id is never taken for a name, or every stale one would cost a search of the store.
            if not ID_PATTERN.fullmatch(record):
                named[text] = look_up(text, self.journals(), self._receipt)
        if missing := [id for id, jobs in named.items() if not jobs]:
            raise self.not_found(missing)
        return list({job.id: job for jobs in named.values() for job in jobs}.values())

    def not_found(self, ids: Sequence[str]) -> NotFound:
        # A portal's users may be shown this, and are not told where the store is.
        place, mend = f" in {self.store.home}", "`jsdl list` shows the ids"
        place, mend = (place, mend) if self.scope == EVERYTHING else ("", "")
        return NotFound(*(Fault(cause=f"there is no job {id}{place}", mend=mend) for id in ids))

    def open(self, id: str) -> Journal | None:
        """Returns a submission's journal. Another's is as absent as one that never was."""
        journal = self.store.open(id)
        return journal if journal and self.scope.sees(journal.record.scope) else None

    def journals(
        self, start: Listed | None = None, *, ended_before: float | None = None, newest_first: bool = False
    ) -> Iterator[Journal]:
        """Yields the submissions in scope, from `start` on. It may leave out those `ended_before` a time."""
        index, owner = self.store.index, self.scope.owner
        self.store.complete_index(owner)
        ended = index.ended(owner) if ended_before else {}
        for _, id in index.walk(owner, start, newest_first=newest_first):
            if ended_before and id in ended and ended[id] < ended_before:
                continue
            try:
                if journal := self.open(id):
                    self.schedulers.tracker_for(journal.record)
                    yield journal
            except (Refused, Unreachable) as error:
                _log.warning("%s is left out: %s", id, error)

    def everything(self, *, ended_before: float | None = None) -> list[Task]:
        """Returns the jobs of `journals`, oldest first."""
        return [
            job for it in self.journals(ended_before=ended_before) for job in jobs_named(it, it.record.id)
        ]

    def tracker_of(self, job: Task) -> Tracker:
        return self.schedulers.tracker_for(job.journal.record)

    def by_tracker(self, jobs: Iterable[Task]) -> dict[Tracker, list[Task]]:
        groups = defaultdict[Tracker, list[Task]](list)
        for journal, own in by_journal(jobs).items():
            groups[self.schedulers.tracker_for(journal.record)] += own
        return groups

    def statuses(self, jobs: Sequence[Task], *, may_be_unknown: bool = False) -> Statuses:
        """With `may_be_unknown`, a scheduler that does not answer is no error, and its jobs are `unknown`."""
        shared = self.shared_statuses(jobs, may_be_unknown=may_be_unknown)
        return Statuses(jobs, [shared[job] for job in jobs])

    def shared_statuses(self, jobs: Sequence[Task], *, may_be_unknown: bool = False) -> dict[Task, Alike]:
        """As `statuses`, but members that stand alike have one and the same."""
        groups = self.by_tracker(jobs).items()
        return dict(chain.from_iterable(self._ask(tracker, own, may_be_unknown) for tracker, own in groups))

    def glance(self, jobs: Sequence[Task]) -> list[Alike]:
        """As `shared_statuses` with `may_be_unknown`, but it does not wait long for any scheduler."""
        latest = dict[Task, Alike]()
        for own in self.by_tracker(job for job in jobs if not job.stored).values():
            hurried = self.schedulers.hurried_tracker_for(own[0].journal.record)
            latest.update(self._ask(hurried, own, may_be_unknown=True))
        return [job.stored or latest[job] for job in jobs]

    def remove_late_arrivals(self, near: Iterable[Task] | None = None) -> None:
        """Takes late copies of withdrawn submissions from the queue; with `near`, at those jobs' sites."""
        sites = None if near is None else [journal.record.access for journal in by_journal(near)]
        for journal, age in self.store.withdrawn():
            access = journal.record.access
            is_due = not self.store.was_silent(access) if sites is None else access in sites
            if is_due and self.scope.sees(journal.record.scope):
                self.schedulers.tracker_for(journal.record).repairs.remove_late_arrivals(journal, age)

    def _ask(
        self, tracker: Tracker, jobs: Sequence[Task], may_be_unknown: bool
    ) -> Iterable[tuple[Task, Alike]]:
        is_asked, access = not all(job.stored for job in jobs), jobs[0].journal.record.access
        try:
            statuses = tracker.shared_statuses(jobs, _LEAST_QUERY_INTERVAL)
        except Unreachable as error:
            if isinstance(error, NotAuthenticated) or not may_be_unknown:
                raise
            self.store.note_silence(access, is_silent=True)
            unknown = partial(unasked, state=State.UNKNOWN, message=str(error))
            return [(job, job.stored or Alike(unknown(job, self._receipt(job)))) for job in jobs]
        if is_asked:
            self.store.note_silence(access, is_silent=False)
        return zip(jobs, statuses, strict=True)

    def _receipt(self, job: Task) -> NativeId | None:
        return self.tracker_of(job).poller.receipt(job)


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
