"""Statuses as CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter

import click

from ..model.status import Status
from .terminal import plain

_FIELDS = (
    *("state", "reason", "exit_code", "elapsed", "started", "ended", "nodes", "processes", "threads"),
    *("cpu_seconds", "peak_memory", "name", "native_id", "message"),
)
_fields_of = attrgetter(*_FIELDS)
_NUMBER = re.compile(r"[+-]?(\d++\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
# Where a spreadsheet would start a formula. Some split cells at semicolons, whatever is quoted.
_FORMULA = re.compile(r"""(^|;)(?=[ "]*[=+@-])""")


def print_csv(statuses: Sequence[Status]) -> None:
    """Prints a row for each job: its id, its parameters, and how it stands."""
    names = list(dict.fromkeys(name for status in statuses for name in status.parameters))
    headings = [f"parameter {name}" if name in ("id", *_FIELDS) else name for name in names]
    stream = click.open_file("-", "w", encoding="utf-8")
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(_cell, ["id", *headings, *_FIELDS]))
    for status in statuses:
        own = _fields_of(status)
        writer.writerow(map(_cell, [status.id, *map(status.parameters.get, names), *own]))
    stream.flush()


def _cell(value: object) -> object:
    if not (value and isinstance(value, str)):
        return value.isoformat(timespec="seconds") if isinstance(value, datetime) else value
    return value if value.isalnum() or _NUMBER.fullmatch(value) else _FORMULA.sub(r"\1'", plain(value))
