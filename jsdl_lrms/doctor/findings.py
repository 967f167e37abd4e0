"""What a check comes to."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

from ..model.errors import JsdlError, Refused


class Outcome(StrEnum):
    OK = "ok"
    SKIPPED = "skipped"
    WARNING = "warning"
    NEVER_STARTED = "never-started"
    FAILED = "failed"


@dataclass(frozen=True)
class Finding:
    """A detail holds nothing that differs from one run to the next, so that runs can be compared."""

    outcome: Outcome
    detail: str
    mend: str = ""
    check: str = ""
    # The scheduler's id of the job that went wrong.
    native_id: str | None = None
    seconds: float = 0


class Concluded(Exception):
    """Ends a check early."""

    def __init__(self, finding: Finding) -> None:
        self.finding = finding


def ok(detail: str) -> Finding:
    return Finding(Outcome.OK, detail)


def skipped(detail: str, mend: str = "") -> Finding:
    return Finding(Outcome.SKIPPED, detail, mend)


def warning(detail: str, mend: str) -> Finding:
    return Finding(Outcome.WARNING, detail, mend)


def failed(detail: str, mend: str) -> Finding:
    return Finding(Outcome.FAILED, detail, mend)


def worst(troubles: Iterable[Finding], otherwise: Finding) -> Finding:
    """All the troubles as one finding, the gravest first."""
    ordered = sorted(troubles, key=lambda each: -list(Outcome).index(each.outcome))
    if not ordered:
        return otherwise
    details, mends = (each.detail for each in ordered), dict.fromkeys(each.mend for each in ordered)
    return Finding(ordered[0].outcome, "; ".join(details), "; ".join(mends))


def listed(names: Iterable[str], most: int = 8) -> str:
    ordered = sorted(set(names))
    return ", ".join(ordered[:most]) + (f" and {len(ordered) - most} more" if len(ordered) > most else "")


def carried_out(name: str, check: Callable[[], Finding], mend: str) -> Finding:
    """An error fails this check alone. `mend` is for a failure that brings none of its own."""
    began = time.monotonic()
    try:
        finding = check()
    except Concluded as early:
        finding = early.finding
    except Refused as refused:
        causes = (str(replace(fault, mend="")) for fault in refused.faults)
        mends = dict.fromkeys(fault.mend for fault in refused.faults if fault.mend)
        finding = failed("; ".join(causes), "; ".join(mends))
    except JsdlError as error:
        finding = failed(str(error), "")
    usual = mend if finding.outcome is Outcome.FAILED else ""
    return replace(finding, check=name, mend=finding.mend or usual, seconds=time.monotonic() - began)
