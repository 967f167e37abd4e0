"""Reading what a job wrote in its folder."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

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
# As the job's script takes it.
_STAMP = """PATH=$PATH:/usr/bin:/bin
[ -f "$1" ] && LC_ALL=C stat --format='%s %.9Y' - <"$1" || echo
readlink -- "$1" || echo 'its file'
"""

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
    # For a job that was killed: by stream, the job that has used its file since.
    replaced: Fields = field(default_factory=dict)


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
    wanted = {folder: ("claim", *(_OF_EVENTS if folder in with_events else ())) for folder in folders}
    found = _read(transport, wanted)
    claims = {folder: _claim(files["claim"]) for folder, files in found.items()}
    apart = _read(transport, {folder: _files_apart(lines) for folder, lines in claims.items()})
    return [
        _job_files(
            claims[folder] | {name: _fields(data) for name, data in apart[folder].items()}, found[folder]
        )
        for folder in folders
    ]


def logged_files(claim: Fields, lines: bytes) -> JobFiles:
    """For a member of a worker, whose lines are in the worker's log."""
    added = _claim(lines)
    return JobFiles(claim, added.get("size", {}), added.get("record", {}))


def _read(transport: Transport, wanted: Mapping[str, Sequence[str]]) -> dict[str, dict[str, bytes | None]]:
    paths = [f"{folder}/{name}" for folder, names in wanted.items() for name in names]
    contents = iter(transport.read(paths) if paths else ())
    return {folder: {name: next(contents) for name in names} for folder, names in wanted.items()}


def _claim(data: bytes | None) -> dict[str, Fields]:
    """The claim's own fields, and those of each whole line that was added to it, by its kind."""
    lines = [line.split("\t") for line in (data or b"").decode(errors="replace").split("\n")[:-1]]
    added: dict[str, dict[str, str]] = {}
    for kind, *fields in lines:
        added.setdefault(kind if fields else "claim", {}).update(
            _pairs(each.replace("\v", "\n") for each in fields or [kind])
        )
    return dict(added)


def _files_apart(lines: Mapping[str, Fields]) -> tuple[str, ...]:
    """A malleable job's size is a file by itself. In format 1, so were every size and every record."""
    if not (claim := lines.get("claim")):
        return ()
    return ("size", "record") if claim.get("format") != "2" else () if "size" in lines else ("size",)


def _job_files(lines: Mapping[str, Fields], files: Mapping[str, bytes | None]) -> JobFiles:
    entries = _HAPPENING.findall((files.get("history") or b"").decode(errors="replace"))[-_MAX_HAPPENINGS:]
    happenings = tuple(
        Happening(time=datetime.fromtimestamp(int(second), UTC), attempt=int(attempt), kind=kind, text=text)
        for second, attempt, kind, text in entries
    )
    claim, size, record, replaced = (lines.get(kind, {}) for kind in (*_FILES, "replaced"))
    return JobFiles(claim, size, record, _fields(files.get("handled")), happenings, replaced)


def replaced_output(backend: Backend, link: str, files: JobFiles, stream: str) -> str | None:
    """Says what has become of the file that the job's document named for a stream, unless it is as it was."""
    if by := files.replaced.get(stream):
        return f"job {by} has since used the same file"
    if not (stamp := files.record.get(stream)):
        return None
    now, _, path = backend.run("sh", "-c", _STAMP, "sh", link).stdout.partition("\n")
    if now == stamp:
        return None
    return f"{path.rstrip()} has since been {'replaced or changed' if now else 'removed'}"


def encoded_line(kind: str, fields: Mapping[str, object]) -> bytes:
    """Returns a line for the claim, as a job adds it."""
    words = (f"{key}={value}".replace("\t", " ").replace("\n", "\v") for key, value in fields.items())
    return "\t".join([kind, *words]).encode() + b"\n"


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
    return _pairs(head.splitlines()) | ({"message": message.removesuffix("\n")} if has_message else {})


def _pairs(words: Iterable[str]) -> dict[str, str]:
    return dict(word.split("=", 1) for word in words if "=" in word)
