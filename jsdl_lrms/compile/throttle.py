"""Keeps a sweep within its `max_running`, though a scheduler throttles each array only by itself."""

from collections.abc import Sequence

from ..frozen import replace
from .stage import Group


def throttled(groups: Sequence[Group]) -> list[Group]:
    """Shares the limit among the arrays of one sweep. Those that get none of it queue behind the others."""
    limit = min(filter(None, (each.plan.placement.max_running for each in groups)), default=None)
    if not limit or groups[0].members is None or groups[0].workers:
        return list(groups)
    largest = max(len(each.members or ()) for each in groups)
    side_by_side = min(len(groups), limit // min(limit, largest))
    return [
        replace(each, max_running=limit // side_by_side, behind=side_by_side if at >= side_by_side else 0)
        for at, each in enumerate(groups)
    ]
