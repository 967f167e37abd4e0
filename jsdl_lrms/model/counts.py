"""Sets of whole numbers, kept as runs so that no operation depends on how large they are."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from operator import itemgetter

from ..frozen import Frozen
from .ranges import Range

UNBOUNDED = 2**63 - 1


def ceil_div(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


class Counts(Frozen):
    """Sorted, disjoint, inclusive runs. Make one with `of`, `span` or `within`."""

    runs: tuple[tuple[int, int], ...]

    @classmethod
    def merged(cls, runs: Iterable[tuple[int, int]]) -> Counts:
        result: list[tuple[int, int]] = []
        for low, high in sorted(runs):
            if low > high:
                continue
            if result and low <= result[-1][1] + 1:
                result[-1] = (result[-1][0], max(high, result[-1][1]))
            else:
                result.append((low, high))
        return cls(tuple(result))

    @classmethod
    def of(cls, *values: int) -> Counts:
        return cls.merged([(value, value) for value in values])

    @classmethod
    def span(cls, low: int, high: int = UNBOUNDED) -> Counts:
        return cls.merged([(low, high)])

    @classmethod
    def within(cls, allowed: Range, least: int = 1) -> Counts:
        """The whole numbers of a range, from `least` up."""
        runs = []
        for part in allowed.intervals:
            low, high = (max(-1, min(bound, UNBOUNDED + 1)) for bound in (part.low, part.high))
            first = math.floor(low) + 1 if part.low_exclusive else math.ceil(low)
            last = math.ceil(high) - 1 if part.high_exclusive else math.floor(high)
            runs.append((max(first, least), min(last, UNBOUNDED)))
        return cls.merged(runs)

    @property
    def least(self) -> int:
        return self.runs[0][0]

    @property
    def greatest(self) -> int:
        return self.runs[-1][1]

    @property
    def varies(self) -> bool:
        return self.least != self.greatest

    def at_least(self, value: int) -> int | None:
        """The first member that is not below `value`."""
        place = bisect_left(self.runs, value, key=itemgetter(1))
        return max(value, self.runs[place][0]) if place < len(self.runs) else None

    def at_most(self, value: int) -> int | None:
        """The last member that is not above `value`."""
        place = bisect_right(self.runs, value, key=itemgetter(0))
        return min(value, self.runs[place - 1][1]) if place else None

    def up_to(self, top: int) -> Counts:
        return self & Counts.span(0, top)

    def exactly_divided(self, each: int) -> Counts:
        """The n for which n times `each` is a member."""
        return Counts.merged((ceil_div(low, each), _keep_open(high, high // each)) for low, high in self.runs)

    def groups_of(self, each: int) -> Counts:
        """How many groups of `each` the members make, the last group taking what remains."""
        return Counts.merged(
            (ceil_div(low, each), _keep_open(high, ceil_div(high, each))) for low, high in self.runs
        )

    def shared_by(self, number: int) -> Counts:
        """The equal shares of the members, rounded up where none is whole."""
        return Counts.merged(
            (ceil_div(low, number), _keep_open(high, max(high // number, ceil_div(low, number))))
            for low, high in self.runs
        )

    def multiples_of(self, shares: Counts) -> Counts:
        """The n for which n times some value in `shares`, whole or not, is a member."""
        return Counts.merged(
            (max(1, ceil_div(low, most)), _keep_open(high, high // least) if least else UNBOUNDED)
            for low, high in self.runs
            for least, most in shares.runs
            if most
        )

    def __and__(self, other: Counts) -> Counts:
        runs, mine, theirs = [], 0, 0
        while mine < len(self.runs) and theirs < len(other.runs):
            (low, high), (other_low, other_high) = self.runs[mine], other.runs[theirs]
            if max(low, other_low) <= min(high, other_high):
                runs.append((max(low, other_low), min(high, other_high)))
            mine, theirs = mine + (high <= other_high), theirs + (other_high <= high)
        return Counts(tuple(runs))

    def __or__(self, other: Counts) -> Counts:
        return Counts.merged(self.runs + other.runs)

    def __bool__(self) -> bool:
        return bool(self.runs)

    def __contains__(self, value: int) -> bool:
        return self.at_most(value) == value

    def __iter__(self) -> Iterator[int]:
        return (value for low, high in self.runs for value in range(low, high + 1))

    def __str__(self) -> str:
        parts = [
            str(low) if low == high else f"{low} or more" if high == UNBOUNDED else f"{low} to {high}"
            for low, high in self.runs
        ]
        return ", ".join(parts if len(parts) <= 8 else [*parts[:6], "...", parts[-1]])


def _keep_open(high: int, computed: int) -> int:
    return UNBOUNDED if high == UNBOUNDED else computed


ANY = Counts.span(1)
ONE = Counts.of(1)
