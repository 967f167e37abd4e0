"""What became of each element of a document."""

from dataclasses import dataclass
from enum import StrEnum

from .errors import Fault


class Fate(StrEnum):
    SCHEDULER = "enforced by the scheduler"
    SCRIPT = "enforced by the script"
    SITE = "checked against the site"
    ADJUSTED = "adjusted"
    INFORMATIONAL = "informational"
    UNCHECKED = "unchecked"
    REFUSED = "refused"


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One row of a `Report`: what becomes of one element or directive."""

    element: str
    line: int | None
    value: str
    fate: Fate
    detail: str
    # The scheduler's options that this element led to.
    options: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Report:
    """The answer of `explain`. A report with faults is of a job that would be refused."""

    summary: str
    entries: tuple[Entry, ...]
    warnings: tuple[Fault, ...]
    faults: tuple[Fault, ...]
