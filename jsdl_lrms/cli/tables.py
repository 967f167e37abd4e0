"""Laying out rows of text."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from itertools import accumulate

from .terminal import plain

_GAP = "  "
# With less room than this, a last column goes under its row.
_LEAST_ROOM, _INDENT = 28, 6


def aligned(rows: Iterable[Sequence[object]]) -> list[str]:
    """Each row, in columns. On a terminal a long one continues on further lines, and no word is broken."""
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(width_of, column)) for column in zip(*cells, strict=True)]

    def line(row: Sequence[str]) -> str:
        return "".join(it + " " * (size - width_of(it)) + _GAP for it, size in zip(row, widths, strict=False))

    lines = [line(row).rstrip() for row in cells]
    if not sys.stdout.isatty() or max(map(width_of, lines), default=0) <= (width := screen_width()):
        return lines
    starts = [0, *accumulate(each + len(_GAP) for each in widths[:-1])]
    if width - starts[-1] >= _LEAST_ROOM:
        lasts = (_broken(row[-1], starts[-1]).lstrip() for row in cells)
        return [(line(row[:-1]) + last).rstrip() for row, last in zip(cells, lasts, strict=True)]
    # The columns from here on go under the others.
    cut = max(place for place, start in enumerate(starts) if start - len(_GAP) <= width)
    under = (_broken(_GAP.join(filter(None, row[cut:])), _INDENT) for row in cells)
    return [f"{line(row[:cut]).rstrip()}\n{rest}".strip("\n") for row, rest in zip(cells, under, strict=True)]


def width_of(text: str) -> int:
    """The columns that a terminal gives the text: two for a Chinese character, and none for an accent."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def shortened(text: str, room: int) -> str:
    """The text, or as much of its start as fits in so many columns with three dots."""
    if width_of(text) <= room:
        return text
    return text[: sum(end <= room - 3 for end in accumulate(map(width_of, text)))] + "..."


def wrapped(text: str) -> str:
    """A sentence, on as many lines as a terminal needs."""
    return _broken(plain(text), 0) if sys.stdout.isatty() else plain(text)


def screen_width() -> int:
    return shutil.get_terminal_size().columns


def _broken(text: str, indent: int) -> str:
    return textwrap.fill(
        text,
        screen_width(),
        initial_indent=" " * indent,
        subsequent_indent=" " * indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
