"""What can go wrong, sorted by what the caller should do about it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .status import Status

MAX_FAULTS = 100


@dataclass(frozen=True, kw_only=True)
class Fault:
    """One thing wrong with a document or a call, where it is, and how to mend it."""

    cause: str
    mend: str = ""
    element: str | None = None
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        text = ": ".join(part for part in (place, self.element, self.cause) if part)
        return f"{text}; {self.mend}" if self.mend else text


def by_line(faults: Iterable[Fault]) -> tuple[Fault, ...]:
    """In the document's order, each once, and no more than anyone would read."""
    ordered = sorted(dict.fromkeys(faults), key=lambda fault: fault.line or 0)
    if len(rest := ordered[MAX_FAULTS:]) < 2:
        return tuple(ordered)
    more = Fault(file=rest[0].file, line=rest[0].line, cause=f"{len(rest):,} more from here on are not shown")
    return (*ordered[:MAX_FAULTS], more)


class JsdlError(Exception):
    """The base of every error that this package raises on purpose."""


class Refused(JsdlError):
    """The document, the call or the request is wrong. Nothing was submitted or changed."""

    def __init__(self, *faults: Fault) -> None:
        super().__init__(*faults)
        self.faults = faults

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))


class NotFound(Refused):
    """There is no such job, or no such file of a job's, among those that the client may see."""


class TryLater(Refused):
    """The scheduler refused for now, as at a limit on queued jobs. The same call may work later."""


class Unreachable(JsdlError):
    """The scheduler or the store did not answer. Nothing was submitted, and no state changed."""


class NotAuthenticated(Unreachable):
    """The scheduler does not accept the caller's token, as when it has expired. A new one may work."""


class OutcomeUnknown(JsdlError):
    """The scheduler may or may not have taken the job. `submission` is the id to ask about."""

    def __init__(self, message: str, submission: str | None = None) -> None:
        super().__init__(message)
        self.submission = submission


class PartlySubmitted(OutcomeUnknown):
    """`submit_many` stopped part way. `outcomes` has each document's submission, or else its own error."""

    def __init__(self, message: str, outcomes: Iterable[Any] = ()) -> None:
        super().__init__(message)
        self.outcomes = list(outcomes)


class JobFailed(JsdlError):
    """The job of a `ClusterExecutor` ended before a call returned. `status` says how it ended."""

    def __init__(self, status: Status) -> None:
        super().__init__(status)
        self.status = status

    def __str__(self) -> str:
        status = self.status
        state = f"{status.state} ({status.reason})" if status.reason else status.state
        told = f"the call gave no result, and its job {status.id} is {state}"
        return f"{told}{status.message and ': '}{status.message}; see `jsdl logs --stderr {status.id}`"


def refusal(cause: str, mend: str = "") -> Refused:
    """A refusal that is about the call, not about a place in a document."""
    return Refused(Fault(cause=cause, mend=mend))
