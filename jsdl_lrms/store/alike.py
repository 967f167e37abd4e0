"""One status for many members, so that a large sweep costs little to judge, to store and to read. Pure."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any

from msgspec import Meta

from ..model.status import Status

# What members that ran alike still differ in: the Unix times of its start and end, its CPU seconds and its
# native id, with commas between them. A figure may be empty, and so is the whole if it never ran.
# As text, they take half the time and memory of a tuple.
Figures = Annotated[str, Meta(pattern=r"^(\d{0,11},\d{0,11},(\d+(\.\d+)?)?,|\Z)")]


@dataclass(frozen=True, eq=False)
class Alike:
    """A job's status, which may hold for other members of its unit. `Task.status` gives each its own."""

    status: Status
    # By id.
    figures: dict[str, Figures] = field(default_factory=dict)

    def own_fields(self, id: str) -> dict[str, Any]:
        """Returns a member's own figures, for those fields that the shared status has."""
        if not (figures := self.figures.get(id)):
            return {}
        (started, ended, seconds, native_id), shared = figures.split(",", 3), self.status
        own: dict[str, Any] = {"native_id": native_id}
        if started and shared.started:
            own["started"] = datetime.fromtimestamp(int(started), UTC)
        if ended and shared.ended:
            own["ended"] = datetime.fromtimestamp(int(ended), UTC)
        if seconds and shared.cpu_seconds is not None:
            own["cpu_seconds"] = float(seconds)
        return own

    def ended(self, id: str) -> datetime | None:
        """Returns when one member ended."""
        ended: datetime | None = self.own_fields(id).get("ended", self.status.ended)
        return ended
