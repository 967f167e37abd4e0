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
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [_GAP.join(map(str.ljust, row, widths)).rstrip() for row in cells]
    if not sys.stdout.isatty() or max(map(len, lines), default=0) <= (width := screen_width()):
        return lines
    starts = [0, *accumulate(each + len(_GAP) for each in widths[:-1])]
    if width - starts[-1] >= _LEAST_ROOM:
        return [_broken(line[starts[-1] :], line[: starts[-1]], starts[-1]) or line for line in lines]
    # The columns from here on go under the others.
    cut = max(place for place, start in enumerate(starts) if start - len(_GAP) <= width)
    under = (_broken(_GAP.join(filter(None, row[cut:])), " " * _INDENT, _INDENT) for row in cells)
    return [
        f"{line[: starts[cut]].rstrip()}\n{rest}".strip("\n") for line, rest in zip(lines, under, strict=True)
    ]


def wrapped(text: str) -> str:
    """A sentence, on as many lines as a terminal needs."""
    return _broken(plain(text), "", 0) if sys.stdout.isatty() else plain(text)


def screen_width() -> int:
    return shutil.get_terminal_size().columns


def _broken(text: str, head: str, indent: int) -> str:
    return textwrap.fill(
        text,
        screen_width(),
        initial_indent=head,
        subsequent_indent=" " * indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
