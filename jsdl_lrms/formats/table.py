"""Reads a CSV or TSV file, as a spreadsheet saves it or a person types it."""

import csv
import io
import re
from array import array
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import BinaryIO, NamedTuple

from ..model.errors import Fault, Refused
from ..model.findings import Invalid, shown
from ..model.table import MAX_MEMBERS, Table

MAX_BYTES = 32 * 2**20
MAX_COLUMNS = 1000
# The header is looked for among this many rows.
_TOP_ROWS = 50
# No text holds a NUL, so by that one each line is one value.
_DELIMITERS = ("\0", "\t", ",", ";")
_NUMBER = re.compile(r"[+-]?\d[\d.,]*([eE][+-]?\d+)?")
_NO_UNIT = re.compile(r"-?|\(.*\)|\[.*\]")
_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)


class _Header(NamedTuple):
    delimiter: str
    line: int
    cells: list[str]

    @property
    def names(self) -> list[str]:
        return [" ".join(cell.split()) for cell in self.cells]

    @property
    def is_padded(self) -> bool:
        """Whether the table was typed with spaces beside its delimiters."""
        return any(cell != cell.strip() for cell in self.cells)


class _Misread(Invalid):
    def __init__(self, line: int | None, cause: str, mend: str = "") -> None:
        super().__init__(cause, mend)
        self.line = line


def read_table(file: BinaryIO, name: str, wanted: Collection[str] = ()) -> Table:
    """Reads the rows under the header. `wanted` are names that it may have, which tell it from a title."""
    try:
        text = _text(file.read(MAX_BYTES + 1))
        return _table(text, _header(text, wanted), name)
    except _Misread as error:
        raise Refused(Fault(file=name, line=error.line, cause=error.cause, mend=error.mend)) from None


def _text(data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise _Misread(None, f"the table is larger than the limit of {MAX_BYTES >> 20} MiB", "split it")
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
    raise _Misread(None, "the table is not UTF-8 text", 'save it as "CSV UTF-8"')


def _rows(
    text: str, delimiter: str, *, strict: bool = False, padded: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each row with its first line."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=strict, skipinitialspace=padded)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells] if padded else cells
            line = reader.line_num + 1
    except csv.Error as error:
        mend = 'close each quotation mark, and write one inside a quoted value as ""'
        raise _Misread(line, f"this row cannot be read: {error}", mend) from None


def _header(text: str, wanted: Collection[str]) -> _Header:
    """The row, by whichever delimiter, with the most wanted names. Of several, the first of the widest."""
    candidates: list[_Header] = []
    for delimiter in _DELIMITERS:
        with suppress(_Misread):
            for line, cells in islice(_rows(text, delimiter), _TOP_ROWS):
                candidates.append(_Header(delimiter, line, cells))

    def rank(row: _Header) -> tuple[int, ...]:
        names = [name.strip('"') for name in row.names if name]
        return len(set(names).intersection(wanted)), len(names), -row.line

    header = max(candidates, key=rank, default=None)
    if header is None or not any(header.names):
        raise _Misread(None, "the table has no header", "give it a row of names, and a row for each member")
    return header


def _table(text: str, header: _Header, file: str) -> Table:
    padded = header.is_padded
    rows = _rows(text, header.delimiter, strict=True, padded=padded)
    header = header._replace(cells=next((cells for line, cells in rows if line >= header.line), []))
    names = _names(header)
    columns, lines = {name: list[str]() for name in names if name}, array("I")
    kept = [(at, columns[name]) for at, name in enumerate(names) if name]
    named = {at for at, _ in kept}
    after_gap = False
    for line, cells in rows:
        if not "".join(cells).strip():
            after_gap = True
            continue
        # To the left of the first name stands a margin, or the rows' numbers.
        strays = (cell for at, cell in enumerate(cells) if at > kept[0][0] and at not in named)
        if len(cells) <= kept[-1][0] or "".join(strays).strip():
            cause = f"this row's values do not line up with the {len(kept):,} names of line {header.line}"
            raise _Misread(line, cause, "give each column a value, and quote one that holds the delimiter")
        values = [cells[at] for at, _ in kept]
        if values == list(columns):
            raise _Misread(line, "this row repeats the header", "remove it")
        if after_gap and len(values) > 1 and not any(values[1:]):
            raise _Misread(
                line, "this row may be a note, or a member", "remove it, or the empty row before it"
            )
        if len(lines) == MAX_MEMBERS:
            raise _Misread(line, f"the table has more rows than the limit of {MAX_MEMBERS:,}", "split it")
        for (_, column), value in zip(kept, values, strict=True):
            column.append(value)
        lines.append(line)
        after_gap = False
    if not lines:
        raise _Misread(header.line, "no row follows this header", "add one for each member")
    _check_ends(list(columns.values()), lines)
    return Table({name: tuple(values) for name, values in columns.items()}, file, lines)


def _check_ends(columns: Sequence[Sequence[str]], lines: Sequence[int]) -> None:
    """Refuses a row of units under the header, and a row of sums at the end."""
    if len(columns) < 2 or len(lines) < 3:
        return
    are_numbers = [all(map(_NUMBER.fullmatch, column[1:])) for column in columns]
    if any(are_numbers) and all(
        not _NUMBER.fullmatch(column[0]) if is_numbers else _NO_UNIT.fullmatch(column[0])
        for column, is_numbers in zip(columns, are_numbers, strict=True)
    ):
        raise _Misread(lines[0], "this row may be the columns' units", "remove it, or move it down")
    if _TOTAL.fullmatch(columns[0][-1]):
        raise _Misread(lines[-1], "this row may be the columns' totals", "remove it, or move it up")


def _names(header: _Header) -> list[str]:
    counts = Counter(filter(None, names := header.names))
    if not counts or len(names) > MAX_COLUMNS:
        raise _Misread(header.line, f"a header has from 1 to {MAX_COLUMNS:,} names")
    for name, count in counts.items():
        if count > 1:
            raise _Misread(header.line, f"{count} columns are named {shown(name)!r}", "rename all but one")
    return names
