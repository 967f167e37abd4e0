"""A submission's record, and the entries that follow it, in files that several hosts can share.

Entry N is the file `ID.N.json`, which can be created only once. So whoever writes an entry has seen all
before it, and two callers never decide differently, with no lock. When all its jobs have ended, the entries
move into the record's own file, as its further lines.
"""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from .. import files
from ..model.errors import Unreachable
from .encoding import decoded, encoded
from .progress import Entry, Progress
from .record import Record

_log = logging.getLogger(__name__)


class Journal:
    def __init__(self, path: Path, record: Record, content: bytes, first: Entry | None = None) -> None:
        """`content` is that of the file at `path`: the record, and entries. Its writer gives the `first`."""
        self.path, self.record, self.progress = path, record, Progress()
        # Whether it has been cleaned or withdrawn since it was opened.
        self.is_removed = False
        # Those that it waits for stay open as long as it does, so that each poll need not read them again.
        self.followed: set[Journal] = set()
        self._lock = threading.RLock()
        self._size = 0
        # Of each entry so far. By these a caller knows whether the entry of a number is its own.
        self._hashes: list[int] = []
        if first:
            self._take(content.partition(b"\n")[2], first)
        self._take_lines(content)

    def refresh(self) -> bool:
        """Reads what others have added. Returns whether there was anything."""
        with self._lock:
            before = len(self._hashes)
            while not self.is_removed:
                while (line := files.read(path := self._entry_path(len(self._hashes) + 1))) is not None:
                    # Only while the record's file is unchanged can this not be a late caller's mistake.
                    if files.size(self.path) != self._size:
                        break
                    self._take(line, decoded(line, Entry, path))
                if files.size(self.path) == self._size:
                    break
                if (content := files.read(self.path)) is None:
                    self._note_removal()
                else:
                    self._take_lines(content)
            return len(self._hashes) > before

    def add(self, entry: Entry) -> bool:
        """Adds an entry that holds whatever others have added. False if the submission has been removed."""
        return self.update(lambda _: entry)

    def note(self, done: Entry) -> None:
        """Adds what the scheduler has done. On a full disk only this caller knows, and others ask again."""
        try:
            self.add(done)
        except Unreachable as error:
            _log.warning("%s", error)
            self.progress.add(done)

    def update(self, decide: Callable[[Progress], Entry | None]) -> bool:
        """Adds the entry that `decide` makes of the latest progress. Returns whether it made one."""
        with self._lock:
            while not self.is_removed:
                if (entry := decide(self.progress)) is None:
                    if not self.refresh():
                        break
                elif self._append(entry):
                    return True
            return False

    def compact(self) -> None:
        """Moves the entries into the record's file, unless that is done. No two callers may try at once."""
        with self._lock, suppress(Unreachable):
            content = files.read(self.path) or b""
            paths = list(map(self._entry_path, range(2, len(self._hashes) + 1)))
            lines = [line for line in map(files.read, paths) if line]
            # Until now, a record's file has only the first entry.
            if content.count(b"\n") != 2 or len(lines) < len(paths):
                return
            # `remove` knows this draft's name, and so can keep it from bringing the record back.
            files.replace(draft := self._draft_path, [content, *lines])
            if files.size(self.path) is not None:
                with files.reaching(draft):
                    draft.replace(self.path)
                self._size = sum(map(len, [content, *lines]))
            files.unlink(draft, *paths)

    def remove(self) -> None:
        with self._lock:
            # The record goes first, so that a removal that is cut short leaves no half a submission. It goes
            # again in case a draft has just taken its place.
            files.unlink(self.path, self._draft_path, self.path)
            self.is_removed = True
            files.unlink(*map(self._entry_path, range(1, len(self._hashes) + 1)))
            number = len(self._hashes) + 1
            while files.size(self._entry_path(number)) is not None:
                files.unlink(self._entry_path(number))
                number += 1

    @property
    def _draft_path(self) -> Path:
        return self.path.with_name(f".draft-{self.path.name}")

    @property
    def endings_path(self) -> Path:
        """Where the record and the endings stay for a while after a clean, for whoever still waits."""
        return self.path.parent.with_name("cleaned") / self.path.name

    def _append(self, entry: Entry) -> bool:
        number, line = len(self._hashes) + 1, encoded(entry)
        is_created = files.create(self._entry_path(number), line)
        if is_created and files.size(self.path) == self._size:
            self._take(line, entry)
            return True
        self.refresh()
        if is_created and self._hashes[number - 1 : number] != [hash(line)]:
            # The number was free only since the entries had been moved, or removed.
            files.unlink(self._entry_path(number))
            return False
        if not (is_created or self.is_removed or len(self._hashes) >= number):
            files.forget_absence(self._entry_path(number))
        return is_created

    def _take_lines(self, content: bytes) -> None:
        for line in content.splitlines(keepends=True)[1 + len(self._hashes) :]:
            self._take(line, decoded(line, Entry, self.path))
        self._size = len(content)

    def _take(self, line: bytes, entry: Entry) -> None:
        self.progress.add(entry)
        self._hashes.append(hash(line))

    def _note_removal(self) -> None:
        self.is_removed = True
        if content := files.read(self.endings_path):
            self.progress.add(decoded(content.partition(b"\n")[2], Entry, self.endings_path))

    def _entry_path(self, number: int) -> str:
        return f"{str(self.path).removesuffix('.json')}.{number}.json"
