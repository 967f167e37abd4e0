"""Lists submissions by time and owner, so that a page of them, or the newest, is found without the rest.

A list is a folder of logs, one for each month and machine. NFS can lose an append only between machines, so
no lock is needed. The list `all` has every submission, and 256 others each have those of some owners.
A line only says where to look: the record may be gone, or not there yet.
"""

import hashlib
import os
import re
import time
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from .. import files
from ..model.errors import Unreachable
from .record import Record

_ALL, _ADDED, _ENDED = "all", ".added", ".ended"
_LINE = re.compile(rb"^(\d{16}) (\w{12}) (\w{8})$", re.MULTILINE)
_MONTH_SECONDS = 31 * 86400
# NFS can show zeros for a moment, in the place of what another machine is appending.
_WRITE_SECONDS = 60


class Listed(NamedTuple):
    """A submission's place in the order of all."""

    microseconds: int
    id: str

    @classmethod
    def of(cls, record: Record) -> "Listed":
        return cls(round(record.created.timestamp() * 1e6), record.id)

    @property
    def seconds(self) -> float:
        return self.microseconds / 1e6


@dataclass(frozen=True)
class Position:
    """How far a list has been read: all of the logs before `month`, and so many bytes of each other."""

    month: str = ""
    offsets: dict[str, int] = field(default_factory=dict)


class Index:
    """With an `owner` of None, a method reads the list of all submissions."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Lines that a full or read-only store did not take, by log.
        self._unwritten = defaultdict[Path, bytes](bytes)

    def add(self, record: Record) -> None:
        for path in self._logs_for(record, _ADDED):
            files.append(path, _line(record, Listed.of(record).microseconds))

    def add_existing(self, records: Iterable[Record]) -> bool:
        """Lists submissions that were stored with no line. Returns whether that could be written."""
        for record in records:
            for path in self._logs_for(record, _ADDED):
                self._unwritten[path] += _line(record, Listed.of(record).microseconds)
        with suppress(Unreachable):
            for path in list(self._unwritten):
                files.append(path, self._unwritten[path])
                self._unwritten.pop(path, None)
        return not self._unwritten

    def note_ended(self, record: Record) -> None:
        """Notes that all its jobs have ended, which spares a search for live jobs from reading it."""
        with suppress(Unreachable):
            for path in self._logs_for(record, _ENDED):
                files.append(path, _line(record, time.time_ns() // 1000))

    def walk(
        self, owner: str | None, start: Listed | None = None, *, newest_first: bool = False
    ) -> Iterator[Listed]:
        """Yields the submissions in order, from `start` on."""
        by_month = defaultdict(list)
        for path in self._logs(owner, _ADDED):
            by_month[_month_of(path)].append(path)
        first = _month(start.seconds) if start else None
        for month in sorted(by_month, reverse=newest_first):
            if first and (month > first if newest_first else month < first):
                continue
            # Lines sort as their times do, and only those that are reached are parsed.
            lines = sorted(b"".join(map(self._read, by_month[month])).split(b"\n"))
            begin = b"%016d %s" % (start.microseconds, start.id.encode()) if start else None
            if newest_first:
                lines = lines[: bisect_right(lines, begin + b"~") if begin else None][::-1]
            else:
                lines = lines[bisect_left(lines, begin or b"0") :]
            mark, last = _mark(owner), None
            for line in lines:
                if line != last and line.endswith(mark):
                    yield from _parsed(last := line, owner)

    def ids(self, owner: str | None) -> set[str]:
        return {it.id for path in self._logs(owner, _ADDED) for it in _parsed(self._read(path), owner)}

    def ended(self, owner: str | None) -> dict[str, float]:
        """Returns by when, in Unix time, submissions are known to have ended."""
        logs = self._logs(owner, _ENDED)
        return {it.id: it.seconds for path in logs for it in _parsed(self._read(path), owner)}

    def news(self, owner: str | None, position: Position) -> tuple[list[Listed], Position]:
        """Returns the submissions that were listed after a position, and the position after them."""
        month = max(position.month, _month(time.time() - _MONTH_SECONDS))
        found, offsets = set[Listed](), dict(position.offsets)
        for path in self._logs(owner, _ADDED):
            if _month_of(path) >= position.month:
                content = _whole_lines(self._read(path)[offsets.get(path.name, 0) :])
                found.update(_parsed(content, owner))
                offsets[path.name] = offsets.get(path.name, 0) + len(content)
        return sorted(found), Position(month, {name: at for name, at in offsets.items() if name >= month})

    def remove_old_months(self, exists: Callable[[str], bool]) -> None:
        """Removes the logs of each month that is long past, and of which no submission is left."""
        logs, recent = self._logs(None, _ADDED), _month(time.time() - 2 * _MONTH_SECONDS)
        for month in {_month_of(path) for path in logs if _month_of(path) < recent}:
            content = b"".join(self._read(path) for path in logs if _month_of(path) == month)
            if not any(exists(it.id) for it in _parsed(content, None)):
                with files.reaching(self.folder):
                    files.unlink(*self.folder.glob(f"*/{month}.*"))

    def _logs_for(self, record: Record, kind: str) -> list[Path]:
        name = f"{_month(record.created.timestamp())}.{_machine()}{kind}"
        return [_log(self.folder, owner, name) for owner in dict.fromkeys((record.scope.owner, None))]

    def _logs(self, owner: str | None, kind: str) -> list[Path]:
        folder = _list(self.folder, owner)
        paths = {*files.listed(folder), *(path for path in list(self._unwritten) if path.parent == folder)}
        return [path for path in paths if path.suffix == kind]

    def _read(self, path: Path) -> bytes:
        return (files.read(path) or b"") + self._unwritten.get(path, b"")


def _list(index: Path, owner: str | None) -> Path:
    return index / (_ALL if owner is None else _mark(owner)[:2].decode())


@lru_cache(256)
def _log(index: Path, owner: str | None, name: str) -> Path:
    return _list(index, owner) / name


def _line(record: Record, microseconds: int) -> bytes:
    """It starts a line too, since a full disk may have cut the one before short."""
    return b"\n%016d %s %s\n" % (microseconds, record.id.encode(), _mark(record.scope.owner) or b"0" * 8)


def _parsed(content: bytes, owner: str | None) -> Iterator[Listed]:
    mark = _mark(owner)
    return (Listed(int(it[1]), it[2].decode()) for it in _LINE.finditer(content) if it[3].endswith(mark))


def _whole_lines(content: bytes) -> bytes:
    """The content up to what may still be being written."""
    before, has_gap, rest = content.partition(b"\0")
    following = next(_parsed(rest, None), None)
    if has_gap and (following is None or time.time() - following.seconds < _WRITE_SECONDS):
        content = before
    return content[: content.rfind(b"\n") + 1]


def _mark(owner: str | None) -> bytes:
    """How an owner's lines end."""
    if owner is None:
        return b""
    return hashlib.sha256(owner.encode(errors="surrogatepass")).hexdigest()[:8].encode()


def _month(seconds: float) -> str:
    return time.strftime("%Y-%m", time.gmtime(seconds))


def _month_of(path: Path) -> str:
    return path.name.partition(".")[0]


@cache
def _machine() -> str:
    """Containers on two machines can have one host name, but not one kernel."""
    boot = files.read("/proc/sys/kernel/random/boot_id") or b""
    return hashlib.sha256(os.fsencode(os.uname().nodename) + boot).hexdigest()[:12]
