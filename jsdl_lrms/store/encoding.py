"""Stored values as lines of JSON, and back."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec

from ..model.errors import Unreachable, refusal

FORMAT = 2
T = TypeVar("T")


def encoded(value: Any) -> bytes:
    """Returns a value as one line. msgspec's own JSON could not hold a path that is not UTF-8."""
    fields = msgspec.to_builtins(value, enc_hook=_of_plain_type)
    return json.dumps({"format": FORMAT, **fields}).encode() + b"\n"


def _of_plain_type(value: object) -> object:
    """A caller's text may be of a subclass, as lxml's and NumPy's is."""
    return json.loads(json.dumps(value))


def decoded(line: bytes, kind: type[T], path: object) -> T:
    with reading(path):
        data = json.loads(line)
        if data["format"] > FORMAT:
            cause = f"{path} is of format {data['format']}, which a later release wrote"
            raise refusal(cause, "upgrade jsdl-lrms")
        return msgspec.convert(data, kind)


@contextmanager
def reading(path: object) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, msgspec.ValidationError) as error:
        raise Unreachable(f"{path} is damaged ({error}); restore it, or remove it") from None
