"""Parsers for the text of one element or attribute."""

import math
import re
from collections.abc import Callable, Sequence

from ...model.vocabulary import MAX_COUNT
from .nodes import Invalid, Node, did_you_mean, shown

_DOUBLE = re.compile(r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?|INF)", re.ASCII)
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_NAME = re.compile(r"[^\W\d][\w.-]*")
MAX_AMOUNT = 2**63 - 1
LONGEST_VALUE = 4096


def trimmed(node: Node) -> str:
    return node.text().strip()


def label(node: Node) -> str:
    check_length(text := trimmed(node))
    return text


def word(node: Node) -> str:
    """One line of text that is not empty."""
    text = trimmed(node)
    if not text:
        raise Invalid("is empty", "give it a value, or remove it")
    check_length(text)
    if not text.isprintable():
        raise Invalid(f"{shown(text)!r} holds a line break or an invisible character", "remove that")
    return text


def check_length(text: str) -> None:
    if len(text) > LONGEST_VALUE:
        raise Invalid(f"has {len(text):,} characters, and the limit is {LONGEST_VALUE:,}")


def xml_name(text: str | None, what: str) -> str:
    if text is None or not _NAME.fullmatch(text):
        raise Invalid(f"{what} is missing" if text is None else f"{what} {shown(text)!r} is not a plain name")
    check_length(text)
    return text


def parse_number(text: str) -> float:
    if not _DOUBLE.fullmatch(text):
        raise Invalid(
            f"{shown(text)!r} is not a number",
            "write plain digits, with no unit or separator: sizes are in bytes and times in seconds",
        )
    return float(text)


def parse_whole(text: str, least: int, most: int) -> int:
    number = parse_number(text)
    if number > most:
        raise Invalid(f"{shown(text)} is above the limit of {most:,}")
    if number < least or number != math.floor(number):
        raise Invalid(f"{shown(text)} is not a whole number of at least {least}")
    return min(int(number), most)


def whole(least: int, most: int = MAX_COUNT) -> Callable[[Node], int]:
    return lambda node: parse_whole(trimmed(node), least, most)


def parse_boolean(node: Node, text: str) -> bool:
    if text.lower() not in _BOOLEANS:
        raise Invalid(f"{shown(text)!r} is neither true nor false")
    if text not in _BOOLEANS:
        node.tolerate(f"{text} is in the wrong letter case", f"write {text.lower()}")
    return _BOOLEANS[text.lower()]


def boolean(node: Node) -> bool:
    return parse_boolean(node, trimmed(node))


def flag(node: Node, attribute: str, *also_standard: str) -> bool:
    text = node.attribute(attribute, *also_standard)
    return text is not None and parse_boolean(node, text)


def one_of(choices: Sequence[str]) -> Callable[[Node], str]:
    spellings = {choice.lower(): choice for choice in choices}

    def parse(node: Node) -> str:
        text = trimmed(node)
        choice = spellings.get(text.lower())
        if choice is None:
            hint = did_you_mean(text, choices) or f"use one of {', '.join(choices)}"
            raise Invalid(f"{shown(text)!r} is not a known value", hint)
        if choice != text:
            node.tolerate(f"{text} is in the wrong letter case", f"write {choice}")
        return choice

    return parse
