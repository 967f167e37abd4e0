"""The grammar of JobsFlow."""

from __future__ import annotations

import re
import unicodedata
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

MAX_DEPTH = 50
_TOKEN = re.compile(r'(?P<mark>\|\||[();=|])|"(?P<quoted>[^"]*)"|(?P<name>[^\s();=|][^();=|]*)')
_QUOTING = 'put a name that holds one of ( ) ; = | in "double quotes"'


class Malformed(ValueError):
    """Text that its grammar does not allow. `at` counts characters from 0."""

    def __init__(self, cause: str, mend: str = "", at: int = 0) -> None:
        super().__init__(cause)
        self.cause, self.mend, self.at = cause, mend, at


@dataclass(frozen=True)
class Named:
    name: str
    at: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Serial:
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Together:
    steps: tuple[Step, ...]


Step = Named | Serial | Together


class _Token(NamedTuple):
    # Empty for a name.
    mark: str
    text: str
    at: int


def flow_name(text: str) -> str:
    """A JobName as a flow or a handler matches it: line breaks and runs of spaces are one space."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def parse_order(text: str) -> Step:
    tokens = deque(_tokens(text))
    if len(tokens) > 2 and not tokens[0].mark and tokens[1].mark == "=":
        tokens.popleft()
        tokens.popleft()
    step = _steps(tokens, 0)
    if tokens[0].mark != "end":
        raise _unexpected(tokens[0], "; or ||")
    return step


def names_in(step: Step) -> Iterator[Named]:
    if isinstance(step, Named):
        yield step
    else:
        for inner in step.steps:
            yield from names_in(inner)


def _tokens(text: str) -> Iterator[_Token]:
    for found in _TOKEN.finditer(text):
        yield _Token(found["mark"] or "", flow_name(found[found.lastgroup or 0]), found.start())
    yield _Token("end", "", len(text.rstrip()))


def _steps(tokens: deque[_Token], depth: int) -> Step:
    steps, joint = [_step(tokens, depth)], tokens[0].mark
    while tokens[0].mark in (";", "||"):
        if (token := tokens.popleft()).mark != joint:
            mend = "write (a ; b) || c, or a ; (b || c)"
            raise Malformed("; and || are mixed without parentheses, which is ambiguous", mend, token.at)
        steps.append(_step(tokens, depth))
    return steps[0] if len(steps) == 1 else (Serial if joint == ";" else Together)(tuple(steps))


def _step(tokens: deque[_Token], depth: int) -> Step:
    token = tokens.popleft()
    if not token.mark:
        return Named(token.text, token.at)
    if token.mark != "(":
        raise _unexpected(token, "a job's name")
    if depth == MAX_DEPTH:
        raise Malformed(f"parentheses are nested deeper than the limit of {MAX_DEPTH}", at=token.at)
    step = _steps(tokens, depth + 1)
    if tokens[0].mark == "end":
        raise Malformed("this ( is never closed", "add a )", token.at)
    if (closing := tokens.popleft()).mark != ")":
        raise _unexpected(closing, "; or || or )")
    return step


def _unexpected(token: _Token, wanted: str) -> Malformed:
    if token.mark == "end":
        return Malformed(f"it ends where {wanted} belongs", at=token.at)
    mends = {"|": "write || between jobs that run side by side", "(": _QUOTING, "=": _QUOTING}
    return Malformed(
        f"{token.text[:80]!r} stands where {wanted} belongs", mends.get(token.mark, ""), token.at
    )
