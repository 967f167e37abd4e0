"""Tells the jobs that Slurm cancelled because a prolog failed.

22.05 says so in the job's log. 24.11 leaves the job with no log, and only the drained node says why.
"""

import re
from collections.abc import Mapping

from ...frozen import replace
from ...model.host_lists import expand_hosts
from ...model.status import Reason, State
from ...transports.base import Reply
from .queries import Row

DRAINS_COMMAND = ("sinfo", "--all", "--noheader", "--Node", "--list-reasons", "--format=%N %H %E")
# A node reports the failure only after it has had the job cancelled.
_REPORT_SECONDS = 5


def read_drains(reply: Reply) -> dict[str, int]:
    """Return when each node was drained for its prolog, in seconds since the epoch."""
    return {node: int(time) for node, time in re.findall(r"^(\S+) (\d+) Prolog error", reply.stdout, re.M)}


def is_unexplained(row: Row) -> bool:
    """Return whether the job was cancelled after it got its nodes, and nothing says why."""
    return bool(row.nodes) and row.status.state is State.CANCELLED and not row.status.reason


def as_victim(row: Row, drains: Mapping[str, int]) -> Row | None:
    """Return the row as that of a node failure, if one of the job's nodes was drained while it had them."""
    started, ended = row.status.started, row.status.ended
    if not (drains and started and ended):
        return None
    for node in filter(drains.__contains__, expand_hosts(row.nodes)):
        if started.timestamp() <= drains[node] <= ended.timestamp() + _REPORT_SECONDS:
            message = f"a node could not be made ready (Prolog error on {node})"
            status = replace(row.status, state=State.FAILED, reason=Reason.NODE_FAILURE, message=message)
            return replace(row, status=status)
    return None
