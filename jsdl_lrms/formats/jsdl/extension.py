"""The elements of urn:jsdl-lrms:1, which stand under Resources."""

import shlex
from collections.abc import Callable
from typing import Any

from ...model.ranges import spell
from ...model.vocabulary import (
    BINDINGS,
    EXTENSION_LISTS,
    EXTENSION_VALUES,
    LRMS,
    MAX_COUNT,
    MAX_SECONDS,
    RESIZE_SIGNALS,
)
from .nodes import Children, Invalid, Node
from .ranges import range_value
from .values import boolean, check_length, one_of, parse_whole, whole, word

EXTENSION_CHILDREN = dict.fromkeys((*EXTENSION_VALUES, *EXTENSION_LISTS), LRMS)


def _number(least: int, most: int = MAX_COUNT) -> Callable[[Node], int]:
    """A whole number, also where it is written like its neighbours, as an Exact."""

    def parse(node: Node) -> int:
        if not len(node.xml):
            return whole(least, most)(node)
        first, *others = range_value(node).intervals
        if others or not first.is_point:
            raise Invalid("takes one number, not a range")
        node.tolerate("is written as a range", "write the number alone")
        return parse_whole(spell(first.low), least, most)

    return parse


def _words(node: Node) -> list[str]:
    check_length(node.text())
    try:
        words = shlex.split(node.text())
    except ValueError as error:
        raise Invalid(f"cannot be split into words: {str(error).lower()}") from None
    if not words or not words[0]:
        raise Invalid("is empty", "give it a command, or remove it")
    return words


_PARSERS: dict[str, Callable[[Node], object]] = {
    "WallTime": _number(1, MAX_SECONDS),
    "IndividualGPUCount": _number(0),
    "GPUsPerProcess": _number(0),
    "ThreadsPerCore": _number(1, 16),
    "Binding": one_of(BINDINGS),
    "Rerunnable": boolean,
    "ResizeSignal": one_of(RESIZE_SIGNALS),
    "Wrapper": _words,
}


def read_extension(children: Children) -> dict[str, Any]:
    """The fields of `Resources` that these elements set."""
    values = {
        field: children.value(name, _PARSERS.get(name, word)) for name, field in EXTENSION_VALUES.items()
    }
    lists = {field: children.values(name, word) for name, field in EXTENSION_LISTS.items()}
    return {field: value for field, value in (values | lists).items() if value is not None}
