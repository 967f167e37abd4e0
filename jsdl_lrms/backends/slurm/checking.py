"""Asking Slurm whether a job could ever run."""

import re
from collections.abc import Iterator, Sequence

from ...model.cluster import Cluster
from ...model.errors import Unreachable, refusal
from ...model.plan import Plan
from ...transports.base import Reply
from .listings import Fields
from .sbatch import complaint, raise_for_failure

TEST_COMMAND = ("sbatch", "--test-only")
_FORECAST = re.compile(r"Job \d+ (to start at .* in partition (\S+))")


def read_forecast(reply: Reply) -> tuple[str, str | None]:
    """Return what Slurm expects, and the partition that it chose."""
    if reply.code:
        raise_for_failure(reply)
        raise Unreachable(f"sbatch gave no sure answer: {complaint(reply)}")
    found = _FORECAST.search(reply.stderr)
    return (f"Slurm expects it {found[1]}", found[2]) if found else ("Slurm would accept it", None)


def doubts(
    plan: Plan, options: Fields, queues: Sequence[str], cluster: Cluster, partitions: Sequence[Fields]
) -> Iterator[str]:
    """Yield what may keep a job that passed sbatch's test waiting. Raise `Refused` if something surely would.

    `options` are those of its script, which may come from the site's directives too.
    """
    account, qos = options.get("--account"), options.get("--qos")
    obstacles = {queue: list(_obstacles(plan, cluster, queue, account, qos)) for queue in queues}
    open_queues = [queue for queue in queues if not obstacles[queue]]
    if not open_queues:
        cause = "; ".join(each for found in obstacles.values() for each in found)
        if not qos or any(cluster.limits_of(queue).variants for queue in queues):
            raise refusal(
                f"the job would wait for ever: {cause}", "change the request, or choose another queue"
            )
        yield f"{cause}, unless the QoS {qos} lifts that"
    states = [each["State"] for each in partitions if each["PartitionName"] in (open_queues or queues)]
    if states and "UP" not in states:
        yield "its queue starts no jobs at present"


def _obstacles(
    plan: Plan, cluster: Cluster, queue: str, account: str | None, qos: str | None
) -> Iterator[str]:
    limits, shape, amounts = cluster.limits_of(queue, account, qos), plan.shape, plan.amounts
    # A site's filter may give a job the QoS that it lacks, and sbatch's test does not tell.
    if limits.variants:
        allowed = sorted({name for its_account, name in limits.variants if name and its_account == account})
        named = (
            f"the QoS {', '.join(allowed)}" if allowed else f"other accounts than {account or 'your default'}"
        )
        yield f"{queue} allows you only {named}"
    fewest, most = (shape.nodes.least, shape.nodes.greatest) if shape.nodes else (1, shape.slots)
    gpus = (amounts.gpus_per_node or 0) * fewest or (amounts.gpus_per_process or 0) * shape.least_processes
    memory = (amounts.memory_per_node or 0) * fewest or (amounts.memory_per_cpu or 0) * shape.total_cpus
    for needed, limit, what in (
        (plan.timing.least_wall_time or plan.wall_time or 0, limits.max_wall_time, "seconds"),
        (fewest, limits.max_nodes, "nodes"),
        (shape.total_cpus, limits.max_cpus, "CPUs"),
        (gpus, limits.max_gpus, "GPUs"),
        (memory, limits.max_memory, "bytes of memory"),
    ):
        if limit is not None and needed > limit:
            yield f"it needs {needed:,} {what}, and {queue} allows {limit:,}"
    # Options that are passed on unchecked may ask for more than the plan does.
    for offered, limit, what in (
        (most, limits.min_nodes, "nodes"),
        (shape.total_cpus, None if limits.whole_nodes or shape.moldable else limits.min_cpus, "CPUs"),
        (gpus, None if plan.placement.options or plan.site.directives else limits.min_gpus, "GPUs"),
    ):
        if limit and offered < limit:
            yield f"it asks for {offered:,} {what}, and {queue} takes no job with fewer than {limit:,}"
