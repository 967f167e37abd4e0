"""Control jobs that wait as they run can use up a user's limit, so that what they wait for never starts."""

from collections.abc import Iterator, Sequence

from ..model.cluster import Cluster
from ..model.errors import Fault
from ..model.graph import Node
from ..planner.notes import plural
from .graph_checks import fault_in
from .stage import Stage

_MEND = "use fewer handlers, or set defaults.queue in the site profile to a queue with room for control jobs"


def deadlocks(
    stages: Sequence[Stage], nodes: Sequence[Node], cluster: Cluster, control_queue: str | None
) -> Iterator[Fault]:
    """Yield a fault for each stage for which control jobs may leave no room.

    With no `control_queue`, a control job is in the queue of the job that it serves.
    """
    by_key, waiting = {node.key: node for node in nodes}, _most_waiting_at_once(nodes)
    watched = (by_key[key].stage for node in nodes for key in node.watches if key in by_key)
    for stage in (stages[place] for place in dict.fromkeys(watched)):
        plan = max((group.plan for group in stage.groups), key=lambda plan: plan.requested_shape.total_cpus)
        where = plan.placement
        # A limit of one queue alone does not set a job in it against a job in another.
        both = [
            cluster.limits_of(it, where.account, where.qos)
            for it in (where.queue, control_queue or where.queue)
        ]
        for noun, needed, limits in (
            ("jobs", waiting + 1, [each.max_running_jobs for each in both]),
            ("CPUs", waiting + plan.requested_shape.total_cpus, [each.max_running_cpus for each in both]),
        ):
            if all(limit is not None and limit < needed for limit in limits):
                cause = (
                    f"{plural(waiting, 'control job')} may run while this job waits for its turn. "
                    f"That takes {needed:,} running {noun}, and your limit is {limits[0]:,}"
                )
                yield fault_in(stage, "JobName", cause, _MEND)
                break


def _most_waiting_at_once(nodes: Sequence[Node]) -> int:
    """Return an upper bound: the number of chains into which they fall, each running one after another."""
    before: dict[str, frozenset[str]] = {}
    chain_ends: list[str] = []
    for node in nodes:
        earlier = frozenset[str]().union(*(before.get(key, ()) for key in node.parents))
        if node.watches:
            if ended := next((key for key in chain_ends if key in earlier), None):
                chain_ends.remove(ended)
            chain_ends.append(node.key)
        # Only the end of a chain can be continued, so the others need not be remembered.
        before[node.key] = frozenset(key for key in chain_ends if key in earlier or key == node.key)
    return len(chain_ends)
