"""What a call sets, whatever the document says."""

from dataclasses import dataclass
from typing import Literal

from .errors import refusal
from .vocabulary import MAX_SECONDS


@dataclass(frozen=True, kw_only=True)
class Overrides:
    queue: str | None = None
    account: str | None = None
    wall_time: int | None = None
    time_policy: Literal["worst", "backfill"] | None = None

    def __post_init__(self) -> None:
        for what, name in (("queue", self.queue), ("account", self.account)):
            if name is not None and not (name.strip() and name.isprintable()):
                raise refusal(f"{name!r} cannot be the name of the {what}")
        if self.time_policy not in (None, "worst", "backfill"):
            raise refusal(f"there is no time policy {self.time_policy!r}", "use worst or backfill")
        seconds = self.wall_time
        if seconds is not None and not (type(seconds) is int and 0 < seconds <= MAX_SECONDS):
            raise refusal(
                f"the wall time {seconds!r} is not a whole number of seconds, from one to ten years"
            )
