"""What a call sets, whatever the document says."""

from dataclasses import dataclass

from .errors import refusal
from .vocabulary import MOST_SECONDS


@dataclass(frozen=True, kw_only=True)
class Overrides:
    queue: str | None = None
    account: str | None = None
    wall_time: int | None = None

    def __post_init__(self) -> None:
        for what, name in (("queue", self.queue), ("account", self.account)):
            if name is not None and not (name.strip() and name.isprintable()):
                raise refusal(f"{name!r} cannot be the name of the {what}")
        seconds = self.wall_time
        if seconds is not None and not (type(seconds) is int and 0 < seconds <= MOST_SECONDS):
            raise refusal(
                f"the wall time {seconds!r} is not a whole number of seconds, from one to ten years"
            )
