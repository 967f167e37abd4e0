"""What the cluster's nodes can hold of a job. It guides the choices that a document leaves open."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..model.cluster import Capabilities, Cluster, Host
from ..model.counts import UNBOUNDED, ceil_div
from ..model.job import Job, stated_ranges
from ..model.plan import Placement
from ..model.ranges import Range
from ..model.site import NodeFacts, Site
from .demand import PAIRED_AMOUNTS, Demand, least_amount
from .placement import usable_hosts
from .queue_limits import limits_for
from .terms import COUNT_ELEMENTS

# For a profile that gives the size of its nodes, but not their number.
_MANY_NODES = 1024


@dataclass(frozen=True, kw_only=True)
class Room:
    # The CPUs that the job could use on each node: now, and once the node is idle.
    free: Sequence[int]
    idle: Sequence[int]
    # As memory, disk and GPUs allow.
    processes_on_a_node: int
    fewest_nodes: int
    # The job gets all of each node, however little of it it asks for.
    whole_nodes: bool = False

    def nodes_free_with(self, cpus: int) -> int:
        return sum(free >= cpus for free in self.free)


def may_scatter(job: Job, can: Capabilities, site: Site) -> bool:
    """Whether the scheduler may choose the number of nodes, which some amounts need to be shared out."""
    resources = job.resources
    # Whole nodes come with CPUs that were not asked for, and memory for each CPU would count those too.
    by_cpu = resources.total_physical_memory or job.application.limits.memory
    by_node = resources.total_disk_space or resources.individual_cpu_time
    may_choose = can.free_placement and not site.count_nodes
    return may_choose and not by_node and not (by_cpu and resources.exclusive_execution)


def depends_on_cluster(job: Job, can: Capabilities, site: Site) -> bool:
    """Whether the nodes that exist and are free can change the plan. Most jobs need no such query."""
    ranges = stated_ranges(job.resources)
    ranged = any(
        len(ranges[name].intervals) > 1 or not ranges[name].intervals[0].is_point
        for name in ranges.keys() & COUNT_ELEMENTS
    )
    paired = any({f"Individual{amount}", f"Total{amount}"} <= ranges.keys() for amount in PAIRED_AMOUNTS)
    spreads = bool(job.application.spmd) or "TotalCPUCount" in ranges
    needs_count = (
        paired or not may_scatter(job, can, site) or _may_leave_a_remainder(job, ranges.get("TotalCPUCount"))
    )
    counted_here = "TotalResourceCount" not in ranges and spreads and needs_count
    # A queue may give a job whole nodes, or more CPUs for its memory.
    memory = job.application.limits.memory or ranges.keys() & {
        "IndividualPhysicalMemory",
        "TotalPhysicalMemory",
    }
    may_get_more = job.resources.exclusive_execution is False or (site.untrusted and memory)
    placed = job.application.parallel or job.resources.candidate_hosts
    avoids = job.resources.excluded_hosts and not can.excludes_hosts
    return bool(ranged or placed or avoids or counted_here or may_get_more)


def _may_leave_a_remainder(job: Job, total: Range | None) -> bool:
    """CPUs that cut into no equal slots could be scattered singly, so threads need the nodes counted."""
    spmd = job.application.spmd
    if not (spmd and total and (spmd.threads or "OMP_NUM_THREADS" in job.application.environment)):
        return False
    counts = [count for count in (spmd.processes, spmd.threads) if isinstance(count, int)]
    return all(total.intervals[0].low % count for count in counts)


def find_room(
    job: Job, demand: Demand, placement: Placement, facts: NodeFacts, cluster: Cluster | None
) -> Room | None:
    whole_nodes = placement.exclusive or limits_for(placement, cluster).whole_nodes

    def least(term: str) -> int:
        return least_amount(demand.terms[term]) if term in demand.terms else 0

    def suits(memory: int | None, gpus: int) -> bool:
        enough = memory is None or memory >= least("IndividualPhysicalMemory")
        return enough and gpus >= (job.resources.individual_gpu_count or 0)

    def free_cpus(host: Host) -> int:
        shared = whole_nodes and host.free_cpus < host.cpus
        return host.free_cpus if suits(host.free_memory, host.free_gpus) and not shared else 0

    hosts = (
        [host for host in usable_hosts(placement, cluster) if suits(host.memory, host.gpus)]
        if cluster
        else []
    )
    # Nodes that the scheduler hides may all be busy.
    hosts = hosts or _described_hosts(facts, are_free=cluster is None or bool(cluster.hosts))
    if not hosts:
        return None
    memory, gpus = max(host.memory or 0 for host in hosts), max(host.gpus for host in hosts)
    per_process = ((memory, job.application.limits.memory), (gpus, job.resources.gpus_per_process))
    crowd = min((max(1, has // needs) for has, needs in per_process if has and needs), default=UNBOUNDED)
    totals = ((memory, "TotalPhysicalMemory"), (facts.disk, "TotalDiskSpace"))
    for_totals = [
        ceil_div(demand.terms[term].least, has) for has, term in totals if has and term in demand.terms
    ]
    return Room(
        free=[free_cpus(host) * placement.threads_per_core for host in hosts],
        idle=[host.cpus * placement.threads_per_core for host in hosts],
        processes_on_a_node=crowd,
        fewest_nodes=max([ceil_div(demand.processes.least, crowd), *for_totals]),
        whole_nodes=whole_nodes,
    )


def _described_hosts(facts: NodeFacts, *, are_free: bool) -> list[Host]:
    if not facts.cpus:
        return []
    gpus = UNBOUNDED if facts.gpus is None else facts.gpus
    host = Host(
        name="",
        cpus=facts.cpus,
        free_cpus=facts.cpus if are_free else 0,
        memory=facts.memory,
        gpus=gpus,
        free_gpus=gpus,
    )
    return [host] * min(facts.count or _MANY_NODES, _MANY_NODES)
