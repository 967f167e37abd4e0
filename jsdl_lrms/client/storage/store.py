"""The client's files. docs/reference/store.md describes them."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import platformdirs

from ... import files
from ...model.errors import Unreachable, refusal
from ...model.status import Happening, Reason, State, Status
from ...model.tracking import NativeId
from .intent import ID_PATTERN, Intent, StoredJob

FORMAT = 1
Json = dict[str, Any]
T = TypeVar("T")


class Holder(NamedTuple):
    """The submission that has a key, and the digest of its order."""

    submission: str
    digest: str


class Store:
    """Nothing is written until a job is submitted."""

    def __init__(self, home: str | os.PathLike[str] | None) -> None:
        place = home or os.environ.get("JSDL_LRMS_HOME") or platformdirs.user_state_dir("jsdl-lrms")
        with files.reaching(place):
            self.home = Path(place).expanduser().absolute()
        # Of arrays, whose every member asks for the same.
        self._receipts: dict[str, NativeId] = {}
        # The members of a batch ask for its intent one after the other.
        self._last_read: tuple[bytes, Intent] | None = None

    def add(self, intent: Intent) -> None:
        files.replace(self._path(intent.id, "intent"), _encoded(_plain(intent)))

    def find(self, submission: str) -> Intent | None:
        path, last = self._path(submission, "intent"), self._last_read
        if not ID_PATTERN.fullmatch(submission) or (content := files.read(path)) is None:
            return None
        if last is None or last[0] != content:
            last = self._last_read = content, _parsed(path, content, Intent.from_json)
        return last[1]

    def ids(self) -> list[str]:
        folder = self.home / "submissions"
        with files.reaching(folder):
            return [entry.name for entry in folder.iterdir()] if folder.exists() else []

    def remove(self, intent: Intent) -> None:
        # The intent goes first, so that a removal that is cut short leaves no half a job.
        with files.reaching(self.home):
            self._path(intent.id, "intent").unlink(missing_ok=True)
        with suppress(Unreachable):
            files.remove(self.home / "submissions" / intent.id)

    def withdraw(self, intent: Intent) -> None:
        """Forgets what was never queued, and frees its keys. For the caller that has the last attempt."""
        for key in intent.scoped_keys():
            if (holder := self.key_holder(key)) and holder.submission.partition(".")[0] == intent.id:
                with files.reaching(self.home):
                    self._key_path(key).unlink()
        self.remove(intent)

    def bind_keys(self, intent: Intent, keys: Mapping[bytes, Holder]) -> bool:
        """Stops at the first that is taken. Rivals go in the same order, so that one of them gets all."""
        paths = {self._key_path(key): keys[key] for key in sorted(keys)}
        if not all(files.create(path, _encoded(holder._asdict())) for path, holder in paths.items()):
            return False
        if paths:
            # A key that a power cut took back would let its job run twice.
            own = self._path(intent.id, "intent")
            files.flush(own, own.parent, own.parent.parent, *paths, self.home / "keys", self.home)
        return True

    def key_holder(self, key: bytes) -> Holder | None:
        return _read(self._key_path(key), lambda data: Holder(data["submission"], data["digest"]))

    def held_by(self, holder: Holder) -> Intent | None:
        """None if it has been cleaned."""
        submission, is_member, _ = holder.submission.partition(".")
        cleaned = is_member and files.read(self._path(submission, f"cleaned/{holder.submission}"))
        return None if cleaned else self.find(submission)

    def keep(self, batch: Intent) -> None:
        files.create(self._path(batch.id, "kept"), _encoded({}))

    def is_kept(self, batch: Intent) -> bool:
        return _read(self._path(batch.id, "kept"), dict) is not None

    def begin_attempt(self, submission: str, number: int, caller: Json) -> bool:
        """False if a rival has taken it, or is just removing the submission."""
        try:
            return files.create(self._path(submission, f"attempt-{number}"), _encoded(caller))
        except Unreachable as error:
            if isinstance(error.__cause__, FileNotFoundError):
                return False
            raise

    def renew_attempt(self, submission: str, number: int, caller: Json) -> None:
        files.replace(self._path(submission, f"attempt-{number}"), _encoded(caller))

    def end_attempt(self, submission: str, number: int) -> None:
        """By emptying its file, which works on a full disk too. At worst the attempt times out."""
        with suppress(OSError):
            os.truncate(self._path(submission, f"attempt-{number}"), 0)

    def shut_out_rivals(self, submission: str) -> bool:
        """For the first caller: takes the second attempt too, unless a rival has. It needs no free space."""
        first, second = (self._path(submission, f"attempt-{number}") for number in (1, 2))
        with files.reaching(second):
            return not first.exists() or files.link(first, second)

    def last_attempt(self, submission: str) -> tuple[int, Json]:
        number, content = 0, b""
        while (found := files.read(self._path(submission, f"attempt-{number + 1}"))) is not None:
            number, content = number + 1, found
        path = self._path(submission, f"attempt-{number}")
        return number, _parsed(path, content, dict) if content else {"over": True}

    def save_receipt(self, job: StoredJob, native: NativeId) -> None:
        files.create(self._path(job.submission, f"{job.array or job.id}.receipt"), _encoded(_plain(native)))

    def receipt(self, job: StoredJob) -> NativeId | None:
        """For a member, its array's."""
        if job.array in self._receipts:
            return self._receipts[job.array]
        path = self._path(job.submission, f"{job.array or job.id}.receipt")
        native = _read(path, lambda data: NativeId(data["id"], data["cluster"]))
        if native and job.array:
            self._receipts[job.array] = native
        return native

    def mark_sending(self, job: StoredJob, mark: Json) -> bool:
        """Of an array: that it is about to be sent, or that it never will be. The first mark stands."""
        return files.create(self._path(job.submission, f"{job.array or job.id}.sending"), _encoded(mark))

    def sending(self, job: StoredJob) -> Json | None:
        return _read(self._path(job.submission, f"{job.array or job.id}.sending"), dict)

    def unmark_sending(self, job: StoredJob) -> None:
        with files.reaching(self.home):
            self._path(job.submission, f"{job.id}.sending").unlink(missing_ok=True)

    def save_cleaned(self, job: StoredJob) -> None:
        files.create(self._path(job.submission, f"cleaned/{job.id}"), _encoded({}))

    def cleaned(self, intent: Intent) -> set[str]:
        """The ids of members that were cleaned ahead of the rest."""
        if not intent.arrays:
            return set()
        folder = self.home / "submissions" / intent.id / "cleaned"
        with files.reaching(folder):
            names = os.listdir(folder) if folder.exists() else []  # noqa: PTH208
        return {name.removesuffix(".json") for name in names if name.endswith(".json")}

    def add_follower(self, submission: str, follower: str) -> None:
        files.create(self._path(submission, f"followers/{follower}"), _encoded({}))

    def followers(self, submission: str) -> list[str]:
        """The submissions that were queued to run after it."""
        folder = self.home / "submissions" / submission / "followers"
        with files.reaching(folder):
            return [path.stem for path in folder.glob("*.json")]

    def save_cancellation(self, job: StoredJob) -> None:
        files.create(self._path(job.submission, f"{job.id}.cancelled"), _encoded({}))

    def was_cancelled(self, job: StoredJob) -> bool:
        return _read(self._path(job.submission, f"{job.id}.cancelled"), dict) is not None

    def save_final(self, job: StoredJob, status: Status) -> Status:
        """The first ending that is stored stands, and is what is returned."""
        is_first = files.create(self._path(job.submission, f"{job.id}.final"), _encoded(status.as_dict()))
        return status if is_first else self.final(job) or status

    def final(self, job: StoredJob) -> Status | None:
        return _read(self._path(job.submission, f"{job.id}.final"), _status)

    def _path(self, submission: str, name: str) -> Path:
        return self.home.joinpath(f"submissions/{submission}/{name}.json")

    def _key_path(self, key: bytes) -> Path:
        return self.home / "keys" / f"{hashlib.sha256(key).hexdigest()}.json"


def _encoded(data: Json) -> bytes:
    return json.dumps({"format": FORMAT, **data}, default=_plain).encode()


def _plain(value: Any) -> Any:
    """One level of a model. `asdict` would copy all of it, which is a thirtieth of a submission's work."""
    if isinstance(value, datetime):
        return value.isoformat()
    return {field.name: getattr(value, field.name) for field in fields(value)}


def _read(path: Path, parse: Callable[[Json], T]) -> T | None:
    return None if (content := files.read(path)) is None else _parsed(path, content, parse)


def _parsed(path: Path, content: bytes, parse: Callable[[Json], T]) -> T:
    try:
        data: Json = json.loads(content)
        if data["format"] <= FORMAT:
            return parse(data)
    except (KeyError, TypeError, ValueError) as error:
        raise Unreachable(f"{path} is damaged ({error}); restore it, or remove it") from None
    raise refusal(f"{path} is of format {data['format']}, which a later release wrote", "upgrade jsdl-lrms")


def _history(entries: list[Json]) -> tuple[Happening, ...]:
    return tuple(Happening(time=datetime.fromisoformat(each.pop("time")), **each) for each in entries)


def _status(data: Json) -> Status:
    values = {field.name: data[field.name] for field in fields(Status) if data.get(field.name) is not None}
    parsers: dict[str, Any] = {"state": State, "reason": Reason, "history": _history}
    parsers |= dict.fromkeys(("submitted", "started", "ended"), datetime.fromisoformat)
    return Status(**values | {name: parse(values[name]) for name, parse in parsers.items() if name in values})
