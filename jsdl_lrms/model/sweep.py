"""A parameter sweep. Any member's values are found by arithmetic, so none is kept."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from enum import Enum, auto
from functools import cached_property
from itertools import accumulate
from typing import overload

from .job import Job
from .source import Source
from .staging import DataStaging

# Wide enough for any sum of the numbers that a loop may have.
EXACT = Context(prec=200)


class Markup(str):
    """A Value that holds elements, as XML."""


@dataclass(frozen=True)
class Loop:
    start: Decimal
    step: Decimal
    # Before the exceptions are taken out.
    turns: int
    # For each exception, in order, the number of values before it.
    gaps: tuple[int, ...] = ()

    def __len__(self) -> int:
        return self.turns - len(self.gaps)

    def __getitem__(self, place: int) -> str:
        return f"{EXACT.fma(place + bisect_right(self.gaps, place), self.step, self.start):f}"


class Use(Enum):
    """What depends on a slot's text."""

    TEXT = auto()
    PATH = auto()
    URI = auto()
    # Perhaps anything, so members that differ in it are planned apart.
    PLAN = auto()


@dataclass(frozen=True)
class Slot:
    """The text of an element or an attribute, or a token in a template file."""

    name: str
    original: str
    use: Use
    # The same in documents that differ only in layout.
    place: str
    # For a token, which is `name`.
    file: str | None = None

    def public(self, text: str) -> str:
        """A text for this slot, less any credential."""
        if self.use is Use.URI:
            return str(DataStaging(file_name="", source=text.strip()).without_credentials().source)
        return "" if self.name.lower() == "password" else text


@dataclass(frozen=True, order=True)
class Target:
    """A part of a slot's original text."""

    slot: int
    start: int
    end: int


@dataclass(frozen=True)
class Assignment:
    targets: tuple[Target, ...]
    values: tuple[str, ...] | Loop


@dataclass(frozen=True)
class Steps:
    """One Sweep element: assignments that advance together, and what runs in full at each of their steps."""

    assignments: tuple[Assignment, ...]
    nested: tuple[Steps, ...]

    @cached_property
    def size(self) -> int:
        return (len(self.assignments[0].values) if self.assignments else 1) * (self._starts[-1] or 1)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(each.size for each in self.nested)]

    def assigned(self, member: int) -> list[tuple[Target, str]]:
        step, rest = divmod(member, self._starts[-1] or 1)
        found = []
        for assignment in self.assignments:
            value = assignment.values[step]
            found += [(target, value) for target in assignment.targets]
        if self.nested:
            place = bisect_right(self._starts, rest) - 1
            found += self.nested[place].assigned(rest - self._starts[place])
        return found


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Sequence[Job]):
    """A document with a parameter sweep, as `load` gives it: its members' jobs, each made when asked for."""

    _slots: tuple[Slot, ...]
    _steps: Steps
    # Reads the document with these texts in its slots.
    _read: Callable[[Sequence[str]], Job]
    _document: str
    # The paths in the document that are not swept.
    _paths: tuple[str, ...]
    # Of the Sweep elements, with the first member's faults.
    _source: Source

    def __len__(self) -> int:
        return self._steps.size

    @overload
    def __getitem__(self, index: int) -> Job: ...
    @overload
    def __getitem__(self, index: slice) -> list[Job]: ...
    def __getitem__(self, index: int | slice) -> Job | list[Job]:
        """A member that is faulty as a document is refused when it is submitted."""
        if isinstance(index, slice):
            return [self[member] for member in range(len(self))[index]]
        return self._read(self._texts(range(len(self))[index]))

    def __iter__(self) -> Iterator[Job]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<Sweep of {len(self):,} members>"

    def _rules(self) -> list[object]:
        """How the members differ, as JSON. The digests of stored keys depend on it."""

        def rules(steps: Steps) -> list[object]:
            own = [
                [
                    [[each.slot, each.start, each.end] for each in assignment.targets],
                    [_listed(assignment.values, self._slots[each.slot], each) for each in assignment.targets],
                ]
                for assignment in steps.assignments
            ]
            return [own, list(map(rules, steps.nested))]

        return [[[slot.place, slot.public(slot.original)] for slot in self._slots], rules(self._steps)]

    def _texts(self, member: int) -> list[str]:
        texts = [slot.original for slot in self._slots]
        # From the right, so that each position still refers to the original text.
        for target, value in sorted(self._steps.assigned(member), key=lambda each: -each[0].start):
            text = texts[target.slot]
            whole = isinstance(value, Markup)
            texts[target.slot] = value if whole else text[: target.start] + value + text[target.end :]
        return texts


def _listed(values: tuple[str, ...] | Loop, slot: Slot, target: Target) -> object:
    if isinstance(values, Loop):
        return {
            "start": str(values.start),
            "step": str(values.step),
            "turns": values.turns,
            "gaps": values.gaps,
        }
    if slot.use is Use.URI:
        # Only in its place can a part of a URI be known for a password.
        return [
            slot.public(slot.original[: target.start] + each + slot.original[target.end :]) for each in values
        ]
    return list(map(slot.public, values))
