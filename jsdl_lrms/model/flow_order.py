"""The grammar of JobsFlow, and the dependencies that it states."""

from __future__ import annotations

import re
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Literal, NamedTuple, cast

from .findings import Invalid

MAX_DEPTH = 50
_TOKEN = re.compile(r'(?P<mark>\|\||;;|[();=|])|"(?P<quoted>[^"]*)"|(?P<name>[^\s();=|][^();=|]*)')
_QUOTING = 'put a name that holds one of ( ) ; = | in "double quotes"'
# After `;` the next step runs if the one before it finished; after `;;`, however that ended.
Mark = Literal[";", ";;"]


class Malformed(Invalid):
    """Text that its grammar does not allow. `at` counts characters from 0."""

    def __init__(self, cause: str, mend: str = "", at: int = 0) -> None:
        super().__init__(cause, mend)
        self.at = at


@dataclass(frozen=True)
class Named:
    name: str
    at: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Serial:
    steps: tuple[Step, ...]
    # Between each step and the next.
    marks: tuple[Mark, ...]


@dataclass(frozen=True)
class Together:
    steps: tuple[Step, ...]


Step = Named | Serial | Together


@dataclass(frozen=True)
class Joint:
    """Every job of `after` depends on every job of `before`."""

    before: tuple[str, ...]
    after: tuple[str, ...]
    mark: Mark


@dataclass(frozen=True)
class Stages:
    """A flow's graph. A job may be on either side of several joints, and waits for all that precede it."""

    joints: tuple[Joint, ...]
    # The jobs that depend on none, and those on which none depends.
    first: tuple[str, ...]
    last: tuple[str, ...]


class _Token(NamedTuple):
    # Empty for a name.
    mark: str
    text: str
    at: int


def flow_name(text: str) -> str:
    """A JobName as a flow or a handler matches it: line breaks and runs of spaces are one space."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def parse_order(text: str) -> Step:
    """Reads the text of JobsFlow. Raises `Malformed`, also if a job would have to wait for itself."""
    tokens = deque(_tokens(text))
    if len(tokens) > 2 and not tokens[0].mark and tokens[1].mark == "=":
        tokens.popleft()
        tokens.popleft()
    step = _steps(tokens, 0)
    if tokens[0].mark != "end":
        raise _unexpected(tokens[0], "; or ||")
    _refuse_cycle(step)
    return step


def names_in(step: Step) -> Iterator[Named]:
    if isinstance(step, Named):
        yield step
    else:
        for inner in step.steps:
            yield from names_in(inner)


def stages(step: Step) -> Stages:
    """The dependencies that `step` states. Those of a name that appears more than once add up."""
    joints: list[Joint] = []

    def ends(step: Step) -> tuple[tuple[str, ...], tuple[str, ...]]:
        if isinstance(step, Named):
            return (step.name,), (step.name,)
        firsts, lasts = zip(*map(ends, step.steps), strict=True)
        if isinstance(step, Together):
            return _union(firsts), _union(lasts)
        joints.extend(map(Joint, lasts, firsts[1:], step.marks))
        return firsts[0], lasts[-1]

    first, last = ends(step)
    waiting = {name for joint in joints for name in joint.after}
    awaited = {name for joint in joints for name in joint.before}
    return Stages(
        tuple(dict.fromkeys(joints)),
        tuple(name for name in first if name not in waiting),
        tuple(name for name in last if name not in awaited),
    )


def _union(groups: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for group in groups for name in group))


def _refuse_cycle(step: Step) -> None:
    # Each joint is a node, so that two wide stages do not take an edge for each pair of jobs.
    graph = TopologicalSorter[str | int]()
    for number, joint in enumerate(stages(step).joints):
        graph.add(number, *joint.before)
        for name in joint.after:
            graph.add(name, number)
    try:
        graph.prepare()
    except CycleError as error:
        cycle = [node for node in error.args[1][1:] if isinstance(node, str)]
        places = {each.name: each.at for each in names_in(step)}
        start = cycle.index(max(cycle, key=places.__getitem__))
        path = " ; ".join([*cycle[start:], *cycle[: start + 1]])
        mend = "to run a job twice, describe it again under another name"
        raise Malformed(f"a job would wait for itself: {path[:200]}", mend, places[cycle[start]]) from None


def _tokens(text: str) -> Iterator[_Token]:
    for found in _TOKEN.finditer(text):
        yield _Token(found["mark"] or "", flow_name(found[found.lastgroup or 0]), found.start())
    yield _Token("end", "", len(text.rstrip()))


def _steps(tokens: deque[_Token], depth: int) -> Step:
    steps, marks = [_step(tokens, depth)], list[str]()
    together = tokens[0].mark == "||"
    while tokens[0].mark in (";", ";;", "||"):
        if ((token := tokens.popleft()).mark == "||") != together:
            mend = "write (a ; b) || c, or a ; (b || c)"
            raise Malformed("; and || are mixed without parentheses, which is ambiguous", mend, token.at)
        marks.append(token.mark)
        steps.append(_step(tokens, depth))
    if len(steps) == 1:
        return steps[0]
    return Together(tuple(steps)) if together else Serial(tuple(steps), cast(tuple[Mark, ...], tuple(marks)))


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
