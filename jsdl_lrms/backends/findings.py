"""What a check of the doctor comes to."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Self


class Outcome(StrEnum):
    """From the mildest to the gravest."""

    OK = "ok"
    SKIPPED = "skipped"
    WARNING = "warning"
    NEVER_STARTED = "never-started"
    FAILED = "failed"


@dataclass(frozen=True)
class Finding:
    """The result of one check. Runs are compared by `outcome` and `detail`."""

    outcome: Outcome
    detail: str
    mend: str = ""
    check: str = ""
    # What may differ from one run to the next on a site that has not changed, such as a measurement.
    note: str = ""
    # The scheduler's id of the job that went wrong.
    native_id: str | None = None
    # Where the check's jobs ran, as far as that is known.
    hosts: tuple[str, ...] = ()
    seconds: float = 0

    @classmethod
    def ok(cls, detail: str, note: str = "") -> Self:
        return cls(Outcome.OK, detail, note=note)

    @classmethod
    def skipped(cls, detail: str, mend: str = "") -> Self:
        return cls(Outcome.SKIPPED, detail, mend)

    @classmethod
    def warning(cls, detail: str, mend: str, note: str = "") -> Self:
        return cls(Outcome.WARNING, detail, mend, note=note)

    @classmethod
    def failed(cls, detail: str, mend: str, note: str = "") -> Self:
        return cls(Outcome.FAILED, detail, mend, note=note)

    @classmethod
    def worst(cls, troubles: Iterable["Finding"], otherwise: "Finding") -> "Finding":
        """Return all the troubles as one finding, the gravest first, or `otherwise` if there are none."""
        ordered = sorted(troubles, key=lambda each: -list(Outcome).index(each.outcome))
        if len(ordered) < 2:
            return ordered[0] if ordered else otherwise
        detail, mend, note = (
            "; ".join(dict.fromkeys(filter(None, (getattr(each, name) for each in ordered))))
            for name in ("detail", "mend", "note")
        )
        return cls(ordered[0].outcome, detail, mend, note=note, native_id=ordered[0].native_id)


def listed(names: Iterable[str], most: int = 8) -> str:
    """Return the names in order, with a count in place of those past `most`."""
    ordered = sorted(set(names))
    return ", ".join(ordered[:most]) + (f" and {len(ordered) - most} more" if len(ordered) > most else "")
