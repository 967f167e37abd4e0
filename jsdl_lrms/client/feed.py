"""What has changed since a cursor.

The cursor holds how far the index has been read, and the state of each job that had not ended. So nobody has
to record a change as it happens, and a reader that stops at any point loses none.
"""

import base64
import logging
import time
import zlib
from dataclasses import dataclass, field

import msgspec

from ..model.errors import NotAuthenticated, Refused, Unreachable, refusal
from ..model.status import ENDED, State, Status
from ..store.alike import Alike
from ..store.index import Position
from ..store.journal import Journal
from ..store.task import Task, jobs_named
from .context import Context

_log = logging.getLogger(__name__)

# A line of the index comes before its record, which another machine may see later still.
_ARRIVAL_SECONDS = 3600
_MAX_CURSOR_BYTES = 2**26
_UNSEEN, _OVER = "-", "e"
_LETTERS = {state: _OVER if state in ENDED else state[0] for state in State}


@dataclass(frozen=True)
class Changes:
    """What `Client.changes` returns."""

    statuses: list[Status]
    """The jobs whose state is not what it was at the cursor, oldest first."""
    cursor: str
    """For the next call. Save it once you have acted on the statuses."""


@dataclass(frozen=True)
class _Cursor:
    scope: str
    position: Position = field(default_factory=Position)
    # By submission: when it was made, and a letter for the state of each of its jobs.
    open: dict[str, tuple[float, str]] = field(default_factory=dict)


def changes(context: Context, cursor: str | None) -> Changes:
    store, owner, scope = context.store, context.scope.owner, context.scope.key_name("cursor")[:8]
    before = _Cursor(scope) if cursor is None else _decoded(cursor)
    if before.scope != scope:
        raise refusal("the cursor was made for another owner or other labels", "keep one for each")
    store.keep_endings()
    store.complete_index(owner)
    long_over = store.index.ended(owner) if cursor is None else {}
    news, position = store.index.news(owner, before.position)
    watched = {it.id: (it.seconds, "") for it in news if it.id not in long_over} | before.open
    still_open, jobs = {}, dict[str, list[Task]]()
    for id, (made, letters) in sorted(watched.items(), key=lambda item: item[1][0]):
        try:
            journal = store.open(id) or store.open_cleaned(id)
        except (Refused, Unreachable) as error:
            _log.warning("%s is looked at again later: %s", id, error)
            still_open[id] = made, letters
            continue
        if journal is None and time.time() - made < _ARRIVAL_SECONDS:
            still_open[id] = made, letters
        elif journal and context.scope.sees(journal.record.scope):
            jobs[id] = jobs_named(journal, id, with_cleaned=True)
    latest = _ask(context, [job for own in jobs.values() for job in own if not (job.stored or job.is_gone)])
    changed = list[Status]()
    for id, own in jobs.items():
        made, letters = watched[id]
        now = list(letters or _UNSEEN * len(own))
        for place, job in enumerate(own):
            shared = job.stored or latest.get(job)
            if shared and now[place] not in (_OVER, letter := _LETTERS[shared.status.state]):
                changed += [] if cursor is None else [job.status(shared)]
                now[place] = letter
            elif job.is_gone:
                now[place] = _OVER
        if set(now) != {_OVER}:
            still_open[id] = made, "".join(now)
    return Changes(changed, _encoded(_Cursor(scope, position, still_open)))


def _ask(context: Context, jobs: list[Task]) -> dict[Task, Alike]:
    """The statuses, less those of a scheduler that does not answer, since those have not changed."""
    latest = dict[Task, Alike]()
    for own in context.by_tracker(job for job in jobs if not _may_yet_be_refused(job.journal)).values():
        try:
            latest |= context.shared_statuses(own)
        except NotAuthenticated:
            raise
        except Unreachable as error:
            _log.warning("%s; its jobs are asked about again later", error)
    return latest


def _may_yet_be_refused(journal: Journal) -> bool:
    return not journal.progress.receipts and journal.progress.is_being_submitted


def _encoded(cursor: _Cursor) -> str:
    return base64.urlsafe_b64encode(zlib.compress(msgspec.json.encode(cursor))).decode()


def _decoded(cursor: str) -> _Cursor:
    try:
        text = zlib.decompressobj().decompress(base64.urlsafe_b64decode(cursor), _MAX_CURSOR_BYTES)
        return msgspec.json.decode(text, type=_Cursor)
    except (ValueError, zlib.error):
        raise refusal("this is not a cursor", "give one that `changes` returned, or None") from None
