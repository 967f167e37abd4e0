"""The fields that a caller has set in a job's model."""

from collections.abc import Callable
from dataclasses import MISSING, fields
from functools import cache
from itertools import compress
from operator import attrgetter, is_not
from typing import Any


def changed_fields(value: Any) -> dict[str, Any]:
    """Returns the fields of a dataclass that are arguments, and do not have their defaults."""
    names, values_of, defaults = _arguments(value.__class__)
    values = values_of(value)
    # Most are the default itself, and those are passed over without a step in Python.
    others = compress(zip(names, values, defaults, strict=False), map(is_not, values, defaults))
    return {name: it for name, it, usual in others if usual is MISSING or it != usual}


@cache
def _arguments(kind: Any) -> tuple[list[str], Callable[[Any], tuple[Any, ...]], list[object]]:
    """Returns the names of a dataclass's arguments, what gets their values, and their defaults."""
    own = [each for each in fields(kind) if each.init]
    names = [each.name for each in own]
    defaults = [each.default if each.default_factory is MISSING else each.default_factory() for each in own]
    # Given one name, attrgetter would not return a tuple.
    return names, attrgetter(*names, "__class__"), defaults
