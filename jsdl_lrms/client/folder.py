"""Reading what a job wrote in its folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from ..transports.base import Transport

_FILES = ("claim", "size", "record")
# Enough for any count, and for the seconds of any date. A longer number is damage.
_MOST_DIGITS = 11
Fields = Mapping[str, str]


@dataclass(frozen=True)
class Traces:
    """Each is empty until the job has written it."""

    claim: Fields
    size: Fields
    record: Fields


def read_traces(transport: Transport, folders: Sequence[str]) -> list[Traces]:
    parsed = [
        _fields(data)
        for data in transport.read([f"{folder}/{name}" for folder in folders for name in _FILES])
    ]
    return [Traces(*parsed[start : start + len(_FILES)]) for start in range(0, len(parsed), len(_FILES))]


def encoded(fields: Fields) -> bytes:
    return "".join(f"{key}={value}\n" for key, value in fields.items()).encode()


def number(fields: Fields, key: str, most_digits: int = _MOST_DIGITS) -> int | None:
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
