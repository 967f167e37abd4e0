"""The limits that a queue and the server set on one user's jobs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...frozen import replace
from ...model.cluster import QueueLimits
from .replies import Attributes, quantity

# PBS's names for a job's user, group and project are the keys: u, g and p.
Owner = Mapping[str, str]
DEFAULT_PROJECT = "_pbs_project_default"
# These bound the sum over several jobs, and so each job too.
_OF_RUNNING_SUMS = ("resources_available", "max_run_res", "max_user_res", "max_group_res")
_OF_SUMS = (*_OF_RUNNING_SUMS, "max_queued_res", "queued_jobs_threshold_res")
_OF_RUNNING_JOBS = ("max_run", "max_running", "max_user_run", "max_group_run")
_OF_QUEUED_JOBS = ("max_queued", "max_queuable", "queued_jobs_threshold")


@dataclass(frozen=True)
class Limit:
    attribute: str
    text: str
    amount: int


@dataclass(frozen=True)
class Limits:
    """Those of one queue, with the server's."""

    queue: Attributes
    server: Attributes
    owner: Owner

    def most(self, resource: str) -> Limit | None:
        # A queue's own maximum replaces the server's, even if it is larger.
        single = _limits({**self.server, **self.queue}, f"resources_max.{resource}", self.owner)
        return self._tightest([f"{kind}.{resource}" for kind in _OF_SUMS], *single)

    def least(self, resource: str) -> Limit | None:
        return next(_limits(self.queue, f"resources_min.{resource}", self.owner), None)

    def summary(self, name: str) -> QueueLimits:
        def amount(limit: Limit | None) -> int | None:
            return limit.amount if limit else None

        return QueueLimits(
            name=name,
            max_wall_time=amount(self.most("walltime")),
            max_nodes=amount(self.most("nodect")),
            max_cpus=amount(self.most("ncpus")),
            max_memory=amount(self.most("mem")),
            max_gpus=amount(self.most("ngpus")),
            min_nodes=amount(self.least("nodect")),
            min_cpus=amount(self.least("ncpus")),
            # In a routing queue, max_running counts the jobs that are being routed.
            max_running_jobs=None if routes(self.queue) else amount(self._tightest(_OF_RUNNING_JOBS)),
            max_running_cpus=amount(self._tightest([f"{kind}.ncpus" for kind in _OF_RUNNING_SUMS])),
            max_queued_jobs=amount(self._tightest(_OF_QUEUED_JOBS)),
        )

    def _tightest(self, attributes: Sequence[str], *others: Limit) -> Limit | None:
        found = (
            limit
            for holder in (self.queue, self.server)
            for attribute in attributes
            for limit in _limits(holder, attribute, self.owner)
        )
        return min((*others, *found), key=lambda limit: limit.amount, default=None)


def routes(queue: Attributes) -> list[str]:
    """The queues to which a routing queue passes its jobs; none for a queue that runs them."""
    return re.findall(r"[^,\s]+", queue.get("route_destinations", ""))


def destinations(name: str, queues: Mapping[str, Attributes]) -> list[str]:
    """The queues in which a job that is submitted to this one may run. Some may be of another server."""
    reached = [name]
    for each in reached:
        reached += [route for route in routes(queues.get(each, {})) if route not in reached]
    return [each for each in reached if not routes(queues.get(each, {}))]


def through_routing(own: QueueLimits, behind: Sequence[QueueLimits]) -> QueueLimits:
    """A routing queue allows what it does itself, as far as some queue behind it does too."""
    narrowed: dict[str, Any] = {}
    # A job waits in the routing queue until there is room behind it, so max_queued_jobs is its own.
    for field in {name for name in vars(own) if name.startswith(("max_", "min_"))} - {"max_queued_jobs"}:
        loosest, tightest = (max, min) if field.startswith("max") else (min, max)
        theirs = [getattr(limits, field) for limits in behind]
        both = [getattr(own, field), loosest(theirs) if theirs and None not in theirs else None]
        narrowed[field] = tightest((each for each in both if each is not None), default=None)
    return replace(own, **narrowed)


def _limits(holder: Attributes, attribute: str, owner: Owner) -> Iterator[Limit]:
    """The attribute is one value, or a list such as `[o:PBS_ALL=64],[u:PBS_GENERIC=8],[u:alice=16]`."""
    value = holder.get(attribute, "")
    listed = {(kind, name): text for kind, name, text in re.findall(r'\[(\w):"?(.*?)"?=(\w[\w:]*)\]', value)}
    # A limit that names the user, group or project replaces the generic one.
    own = (listed.get((kind, name)) or listed.get((kind, "PBS_GENERIC")) for kind, name in owner.items())
    for text in (value, listed.get(("o", "PBS_ALL")), *own):
        if text and (amount := quantity(text)) is not None:
            yield Limit(attribute, text, amount)
