"""Stored values as lines of JSON, and back."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import MISSING, fields
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import Any, TypeVar

import msgspec

from ..model.errors import Unreachable, refusal

FORMAT = 2
T = TypeVar("T")


def encoded(value: Any) -> bytes:
    """One line for a dataclass. Fields that have their defaults are left out."""
    return json.dumps({"format": FORMAT, **_plain(value)}, default=_plain).encode() + b"\n"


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
    except (LookupError, TypeError, ValueError) as error:
        raise Unreachable(f"{path} is damaged ({error}); restore it, or remove it") from None


def changed_fields(value: object, defaults: Iterable[tuple[str, object]]) -> dict[str, Any]:
    """Those of these fields that do not have their defaults."""
    return {name: it for name, usual in defaults if (it := getattr(value, name)) is not usual and it != usual}


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Decimal):
        return str(value)
    return changed_fields(value, _defaults(value.__class__))


@cache
def _defaults(kind: Any) -> list[tuple[str, object]]:
    return [
        (each.name, each.default if each.default_factory is MISSING else each.default_factory())
        for each in fields(kind)
    ]
