"""Reading what a job wrote in its folder."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice

from ..backends.base import Backend
from ..model.errors import Unreachable
from ..model.status import Happening
from ..transports.base import Transport

_FILES = ("claim", "size", "record")
_OF_EVENTS = ("handled", "history")
# Enough for any count, and for the seconds of any date. A longer number is damage.
_MAX_DIGITS = 11
_HAPPENING = re.compile(r"^([0-9]{1,11}) ([0-9]{1,9}) (\w+) (.*)\n", re.MULTILINE)
_MAX_HAPPENINGS = 1000
_BAR = """PATH=$PATH:/usr/bin:/bin; umask 77; set -C
while IFS= read -r folder; do
    mkdir -p -- "$folder" && true >"$folder/claim" || [ -e "$folder/claim" ] || exit
done"""

Fields = Mapping[str, str]


@dataclass(frozen=True)
class JobFiles:
    """Each is empty until the job has written it."""

    claim: Fields
    size: Fields
    record: Fields
    # What a control job made of it, once it had died.
    handled: Fields = field(default_factory=dict)
    history: tuple[Happening, ...] = ()


NO_FILES = JobFiles({}, {}, {})


def claim_path(folder: str) -> str:
    """The first file that a job writes."""
    return f"{folder}/claim"


def paths_of(folder: str) -> list[str]:
    """The folder, and the files in it that tell how its job ended."""
    return [folder, *(f"{folder}/{name}" for name in _FILES + _OF_EVENTS)]


def read_job_files(
    transport: Transport, folders: Sequence[str], with_events: Container[str] = ()
) -> list[JobFiles]:
    """Only the folders in `with_events` are searched for a history."""
    names = [_FILES + _OF_EVENTS if folder in with_events else _FILES for folder in folders]
    paths = [f"{folder}/{name}" for folder, own in zip(folders, names, strict=True) for name in own]
    contents = iter(transport.read(paths))
    return [_job_files(*islice(contents, len(own))) for own in names]


def _job_files(
    claim: bytes | None,
    size: bytes | None,
    record: bytes | None,
    handled: bytes | None = None,
    history: bytes | None = None,
) -> JobFiles:
    entries = _HAPPENING.findall(history.decode(errors="replace"))[-_MAX_HAPPENINGS:] if history else ()
    happenings = tuple(
        Happening(time=datetime.fromtimestamp(int(second), UTC), attempt=int(attempt), kind=kind, text=text)
        for second, attempt, kind, text in entries
    )
    return JobFiles(_fields(claim), _fields(size), _fields(record), _fields(handled), happenings)


def bar(backend: Backend, folders: Sequence[str]) -> None:
    """Makes an empty claim in each folder that has none, so that no copy of its job can start."""
    reply = backend.run("sh", "-c", _BAR, stdin="".join(f"{folder}\n" for folder in folders))
    if reply.code:
        raise Unreachable(f"cannot write in a job's folder: {reply.stderr.strip()}")


def encoded(fields: Fields) -> bytes:
    return "".join(f"{key}={value}\n" for key, value in fields.items()).encode()


def number(fields: Fields, key: str, most_digits: int = _MAX_DIGITS) -> int | None:
    text = fields.get(key, "")
    return int(text) if text.isdecimal() and len(text) <= most_digits else None


def moment(fields: Fields, key: str) -> datetime | None:
    seconds = number(fields, key)
    return datetime.fromtimestamp(seconds, UTC) if seconds else None


def _fields(data: bytes | None) -> Fields:
    # The message is last, and may have line breaks of its own.
    head, has_message, message = (data or b"").decode(errors="replace").partition("\nmessage=")
    fields = dict(line.split("=", 1) for line in head.splitlines() if "=" in line)
    return fields | ({"message": message.removesuffix("\n")} if has_message else {})
