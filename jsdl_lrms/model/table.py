"""The values of a sweep's members, by column."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from .errors import Fault, Refused
from .findings import Invalid
from .values import as_text, without_enum

MAX_MEMBERS = 1_000_000


def too_many(count: int) -> Invalid:
    amount = f"{count:,}" if count < 10**18 else "far too many"
    return Invalid(f"makes {amount} members, and the limit is {MAX_MEMBERS:,}", "split the sweep")


@dataclass(frozen=True)
class Table:
    """Columns of text, all equally long. One that was read from a file has the line of each row."""

    columns: Mapping[str, tuple[str, ...]]
    file: str | None = None
    lines: Sequence[int] = ()

    @classmethod
    def of(cls, rows: Iterable[Mapping[str, object]]) -> Table:
        """From a dict for each row. A value becomes text as `str` makes it."""
        columns: dict[str, list[str]] = {}
        for number, row in enumerate(rows):
            if not isinstance(row, Mapping):
                raise TypeError(
                    'a sweep takes a dict for each member, as in [{"n": 1}, {"n": 2}], or a range'
                )
            if number == 0:
                columns = {name: [] for name in row}
            try:
                _add(columns, row, number)
            except Invalid as invalid:
                raise Refused(Fault(element="Sweep", cause=invalid.cause, mend=invalid.mend)) from None
        return cls({str(without_enum(name)): tuple(values) for name, values in columns.items()})


def _add(columns: Mapping[str, list[str]], row: Mapping[str, object], number: int) -> None:
    if number == MAX_MEMBERS:
        raise Invalid(f"has more members than the limit of {MAX_MEMBERS:,}", "split the sweep")
    if odd := row.keys() ^ columns.keys():
        cause = f"only one of the members 0 and {number} has the parameter {min(map(str, odd))!r}"
        raise Invalid(cause, "give all the same parameters")
    for name, given in row.items():
        value = without_enum(given)
        try:
            columns[name].append(str(value) if isinstance(value, int | float) else as_text(value))
        except Invalid as invalid:
            raise Invalid(f"in member {number}, {name} {invalid.cause}", invalid.mend) from None
