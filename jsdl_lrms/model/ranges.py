"""JSDL range values."""

from __future__ import annotations

import math
from dataclasses import dataclass


def spell(number: float) -> str:
    """A number as XML Schema writes it, with no needless `.0`."""
    if math.isnan(number):
        return "NaN"
    if math.isinf(number):
        return "INF" if number > 0 else "-INF"
    return str(int(number)) if number == int(number) and abs(number) < 1e19 else repr(number)


@dataclass(frozen=True, order=True)
class Interval:
    """One part of a `Range`."""

    low: float = -math.inf
    high: float = math.inf
    low_exclusive: bool = False
    high_exclusive: bool = False

    @property
    def is_point(self) -> bool:
        return self.low == self.high and not (self.low_exclusive or self.high_exclusive)

    def __contains__(self, value: float) -> bool:
        above = value > self.low if self.low_exclusive else value >= self.low
        below = value < self.high if self.high_exclusive else value <= self.high
        return above and below

    def __str__(self) -> str:
        low, high = spell(self.low), spell(self.high)
        if self.is_point:
            return low
        above = f"above {low}" if self.low_exclusive else f"at least {low}"
        below = f"below {high}" if self.high_exclusive else f"at most {high}"
        if self.high == math.inf:
            return above
        if self.low == -math.inf:
            return below
        return f"{above} and {below}" if self.low_exclusive or self.high_exclusive else f"{low} to {high}"


@dataclass(frozen=True)
class Range:
    """A union of intervals: `Range.exact(1) | Range.between(4, 8)`."""

    intervals: tuple[Interval, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "intervals", tuple(sorted(set(self.intervals))))

    @classmethod
    def exact(cls, *values: float) -> Range:
        """Returns the range of just these values."""
        return cls(tuple(Interval(value, value) for value in values))

    @classmethod
    def between(cls, low: float, high: float) -> Range:
        """Returns the range from `low` to `high`, both included."""
        return cls((Interval(low, high),))

    @classmethod
    def at_least(cls, low: float) -> Range:
        """Returns a range with no upper bound."""
        return cls((Interval(low=low),))

    @classmethod
    def at_most(cls, high: float) -> Range:
        """Returns a range with no lower bound."""
        return cls((Interval(high=high),))

    def __or__(self, other: Range) -> Range:
        return Range(self.intervals + other.intervals)

    def __contains__(self, value: float) -> bool:
        return any(value in interval for interval in self.intervals)

    def __str__(self) -> str:
        return " or ".join(map(str, self.intervals))


def as_range(amount: Range | float) -> Range:
    return amount if isinstance(amount, Range) else Range.exact(amount)
