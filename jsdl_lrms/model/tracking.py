"""What passes between the client and a back end about a submitted job."""

from dataclasses import dataclass
from datetime import datetime

from .status import Reason, State


@dataclass(frozen=True)
class NativeId:
    id: str
    # Set where the scheduler named the cluster that took the job.
    cluster: str | None = None


@dataclass(frozen=True, kw_only=True)
class Ticket:
    """Ties a script to a stored job. The token must be findable at the scheduler if its reply is lost."""

    token: str
    folder: str
    directory: str
    held: bool = False
    # The job that must have ended first and, with `needs_success`, have succeeded.
    after: NativeId | None = None
    needs_success: bool = False

    @property
    def dependency(self) -> str | None:
        return f"{'afterok' if self.needs_success else 'afterany'}:{self.after.id}" if self.after else None


@dataclass(frozen=True, kw_only=True)
class Handle:
    token: str
    folder: str
    submitted: datetime
    # None after a lost reply.
    native: NativeId | None


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """What the scheduler says of one of its jobs. For one that failed, no reason means "see its record"."""

    native: NativeId
    state: State
    native_state: str
    reason: Reason | None = None
    message: str = ""
    exit_code: int | None = None
    started: datetime | None = None
    ended: datetime | None = None
    # Counted from 1.
    attempt: int | None = None
