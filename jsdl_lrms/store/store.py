"""The store's folders: submissions, keys, and what is kept for a while of those that are gone."""

import hashlib
import json
import logging
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from weakref import WeakValueDictionary

import platformdirs

from .. import files
from ..frozen import replace
from ..model.errors import Refused, Unreachable
from . import format_1
from .encoding import decoded, encoded
from .file_users import FileUsers
from .index import Index
from .journal import Journal
from .progress import Entry
from .record import ID_PATTERN, Record
from .scope import Scope

_log = logging.getLogger(__name__)

# For so long a wait may not yet have noticed the ending of a job that is cleaned.
_NOTICE = timedelta(hours=1)
# And for so long a reader of changes may stay away.
_NOTICE_FOR_CHANGES = timedelta(days=30)
# File systems limit the names of one file, some to about a thousand.
_MAX_LINKS = 500


@dataclass(frozen=True)
class _KeyFile:
    submission: str


class Store:
    """Nothing is written until a job is submitted."""

    def __init__(self, home: str | os.PathLike[str] | None) -> None:
        place = home or os.environ.get("JSDL_LRMS_HOME") or platformdirs.user_state_dir("jsdl-lrms")
        with files.reaching(place):
            self.home = Path(place).expanduser().absolute()
        self.index = Index(self.home / "index")
        self.file_users = FileUsers(self.home / "files")
        self._open = WeakValueDictionary[str, Journal]()
        # Keeps one open between calls, since the members of a batch are asked for one after the other.
        self._last: Journal | None = None

    def add(self, record: Record, first: Entry) -> Journal:
        path, content = self._path(record.id), encoded(record) + encoded(first)
        # First, so that no record is ever left out of the index.
        self.index.add(record)
        files.replace(path, content)
        self._open[record.id] = self._last = journal = Journal(path, record, content, first)
        return journal

    def open(self, id: str, *, refresh: bool = True) -> Journal | None:
        """Returns a submission's journal, or None. With no `refresh`, one that is open is not read again."""
        if not ID_PATTERN.fullmatch(id):
            return None
        if not (journal := self._open.get(id)):
            path = self._path(id)
            if (content := files.read(path) or format_1.migrate(self.home, id, path)) is None:
                return None
            journal = self._open.setdefault(id, _journal_of(path, content))
            refresh = True
        if refresh:
            journal.refresh()
        self._last = journal
        return None if journal.is_removed else journal

    def submitted(self, id: str) -> tuple[str, ...]:
        """Returns what was asked in a submission, which an opened record lacks."""
        content = files.read(path := self._path(id))
        return _record_of(path, content).submitted if content else ()

    def open_cleaned(self, id: str) -> Journal | None:
        """Returns the record and the endings of a submission that was cleaned, while they are kept."""
        journal = _read_journal(self.home / "cleaned" / f"{id}.json") if ID_PATTERN.fullmatch(id) else None
        if journal:
            journal.is_removed = True
        return journal

    def ids(self) -> list[str]:
        names = {path.name.removesuffix(".json") for path in files.listed(self.home / "submissions")}
        return list(filter(ID_PATTERN.fullmatch, names))

    def complete_index(self, owner: str | None) -> None:
        """Lists the submissions that an earlier release stored. For an owner, it looks only once."""
        done = self.index.folder / "complete"
        if (owner is not None and done.exists()) or not (ids := self.ids()):
            return
        records = []
        for id in set(ids) - self.index.ids(None):
            try:
                if journal := self.open(id):
                    records.append(journal.record)
            except (Refused, Unreachable) as error:
                _log.warning("%s is left out: %s", id, error)
        with suppress(Unreachable):
            if self.index.add_existing(records) and not done.exists():
                files.replace(done, b"")

    def remove(self, journal: Journal) -> None:
        """Forgets a submission. Its keys stay used."""
        notice, endings = self._notice(), journal.progress.endings
        if notice == _NOTICE:
            since = datetime.now(UTC) - notice
            endings = {id: it for id, it in endings.items() if not (end := it.ended(id)) or end > since}
        with suppress(Unreachable):
            if endings:
                units = tuple(replace(unit, asked=None) for unit in journal.record.units)
                record = replace(journal.record, submitted=(), units=units)
                files.replace(journal.endings_path, encoded(record) + encoded(Entry.of_endings(endings)))
        journal.remove()

    def keep_endings(self) -> None:
        """Notes that someone reads the changes, so that the endings of cleaned jobs are kept for them."""
        with suppress(Unreachable):
            files.replace(self.index.folder / "followed", b"")

    def remove_old_endings(self) -> None:
        seconds = self._notice().total_seconds()
        files.unlink(*(path for path in files.listed(self.home / "cleaned") if _age(path) > seconds))
        self.file_users.prune(lambda id: self._path(id).exists())
        self.index.remove_old_months(lambda id: self._path(id).exists() or self.open_cleaned(id) is not None)

    def note_silence(self, access: dict[str, object], *, is_silent: bool) -> None:
        """Remembers whether a scheduler failed to answer when it was last asked."""
        with suppress(Unreachable):
            if is_silent:
                files.replace(self._silence_path(access), b"")
            else:
                files.unlink(self._silence_path(access))

    def was_silent(self, access: dict[str, object]) -> bool:
        return files.read(self._silence_path(access)) is not None

    def bind_keys(self, journal: Journal) -> bool:
        """Gives a submission its keys. Stops, and returns False, at the first that is taken.

        Concurrent callers go in the same order, so that one of them gets all.
        """
        record = journal.record
        paths, written = iter(sorted(self._key_path(record.scope, key.name) for key in record.keys)), []
        # Many keys are names of one file, so that one write to the disk serves them all.
        for path in paths:
            written.append(path)
            if not files.create(path, encoded(_KeyFile(record.id))):
                return False
            if not all(files.link(path, other) for other in islice(paths, _MAX_LINKS - 1)):
                return False
        # A key that a power cut took back would let its job run twice.
        files.flush(journal.path, journal.path.parent, *written, self.home / "keys", self.home)
        return True

    def free_keys(self, record: Record) -> None:
        """Only for the caller that has the submission's lease."""
        own = (key.name for key in record.keys if self.key_holder(record.scope, key.name) == record.id)
        files.unlink(*(self._key_path(record.scope, name) for name in own))

    def key_holder(self, scope: Scope, key: str) -> str | None:
        """The id of the record that has a key, even if that has been cleaned."""
        content = files.read(path := self._key_path(scope, key))
        return None if content is None else format_1.record_id(decoded(content, _KeyFile, path).submission)

    def keep_withdrawn(self, journal: Journal) -> None:
        """Remembers a submission that will never run, but of which something may be, or get, in the queue."""
        path = self.home / "withdrawn" / journal.path.name
        with files.reaching(path), suppress(FileNotFoundError):
            files.make_private(path.parent)
            # A link needs no free space.
            if files.link(journal.path, path):
                os.utime(path)

    def withdrawn(self) -> Iterator[tuple[Journal, float]]:
        """Those that `keep_withdrawn` has kept, each with the seconds since."""
        for path in files.listed(self.home / "withdrawn"):
            if journal := _read_journal(path):
                yield journal, _age(path)

    def _notice(self) -> timedelta:
        """For how long the endings of cleaned jobs are kept."""
        path = self.index.folder / "followed"
        is_followed = files.read(path) is not None and _age(path) < _NOTICE_FOR_CHANGES.total_seconds()
        return _NOTICE_FOR_CHANGES if is_followed else _NOTICE

    def _silence_path(self, access: dict[str, object]) -> Path:
        return self.home / "silent" / hashlib.sha256(json.dumps(access, sort_keys=True).encode()).hexdigest()

    def _path(self, id: str) -> Path:
        return self.home.joinpath(f"submissions/{id}.json")

    def _key_path(self, scope: Scope, key: str) -> str:
        return f"{self.home}/keys/{scope.key_name(key)}.json"


def _read_journal(path: Path) -> Journal | None:
    """Of a file that is whole, and has no entries beside it."""
    content = files.read(path)
    return _journal_of(path, content) if content else None


def _journal_of(path: Path, content: bytes) -> Journal:
    # The documents are most of a large record, and only a resubmission needs them.
    return Journal(path, replace(_record_of(path, content), submitted=()), content)


def _record_of(path: Path, content: bytes) -> Record:
    return decoded(content.partition(b"\n")[0], Record, path)


def _age(path: Path) -> float:
    with files.reaching(path), suppress(FileNotFoundError):
        return time.time() - path.stat().st_mtime
    return 0
