"""What the client's methods take."""

from typing import Literal, TypedDict

from ..model.job import Job
from ..model.sweep import Sweep

Submittable = Job | Sweep


class PlanOptions(TypedDict, total=False):
    """Taken by every method that plans a job. All but `strict` are fields of `Overrides`."""

    strict: bool
    queue: str | None
    account: str | None
    wall_time: int | None
    time_policy: Literal["worst", "backfill"] | None


class SubmitOptions(PlanOptions, total=False):
    """Taken by every method that queues one."""

    inherit_env: bool
