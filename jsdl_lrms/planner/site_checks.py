"""Holds a job against what the site profile says of its queues and nodes."""

from difflib import get_close_matches

from ..frozen import replace
from ..model.job import Job, stated_ranges
from ..model.plan import Plan, Shape
from ..model.report import Fate
from ..model.site import NodeFacts, Queue, Site
from .amounts import per_node
from .demand import Demand
from .notes import Notes, size


def queue_of(site: Site, name: str | None, notes: Notes) -> Queue:
    """A queue's limits, with the site's node facts where it gives none of its own."""
    # A profile need not list every queue, but a slip of the pen would escape the limits.
    if name and name not in site.queues and (near := get_close_matches(name, site.queues, n=1)):
        notes.remark(None, f"the site profile has no queue {name}", f"did you mean {near[0]}?")
    if not (queue := site.queues.get(name or "")):
        return Queue(nodes=site.nodes)
    own = {fact: value for fact, value in vars(queue.nodes).items() if value is not None}
    return replace(queue, nodes=replace(site.nodes, **own))


def check_hardware(job: Job, facts: NodeFacts, notes: Notes) -> None:
    ranges = stated_ranges(job.resources)
    for element, fact, unit in (
        ("IndividualCPUSpeed", facts.cpu_speed, "Hz"),
        ("IndividualNetworkBandwidth", facts.network_bandwidth, "bit/s"),
    ):
        if element not in ranges:
            continue
        if fact is None:
            notes.unchecked(element, "the site does not say what its nodes have")
        elif fact in ranges[element]:
            notes.add(element, Fate.SITE, f"the site's nodes have {fact:,} {unit}")
        else:
            notes.refuse(element, f"asks for {ranges[element]}, but the site's nodes have {fact:,} {unit}")


def check_virtual_memory(demand: Demand, shape: Shape, facts: NodeFacts, notes: Notes) -> None:
    needed, fact = per_node(demand, "VirtualMemory", shape) or 0, facts.virtual_memory
    for element in _stated(demand, "IndividualVirtualMemory", "TotalVirtualMemory"):
        if fact is None:
            notes.unchecked(
                element, "schedulers allocate none, and the site does not say what its nodes have"
            )
        elif needed > fact:
            notes.refuse(element, f"needs {size(needed)} on a node, but the site's nodes have {size(fact)}")
        else:
            notes.add(element, Fate.SITE, f"the site's nodes have {size(fact)}")


def check_limits(
    job: Job,
    demand: Demand,
    plan: Plan,
    queue: Queue,
    notes: Notes,
) -> None:
    """Refuses what could never run there, by the element that most likely asked for it."""
    facts, shape, amounts = queue.nodes, plan.shape, plan.amounts
    cpus, threads_per_core = shape.least_cpus_on_a_node, plan.placement.threads_per_core
    memory = amounts.memory_per_node or (amounts.memory_per_cpu or 0) * cpus
    timed = ["WallTime"] * bool(job.resources.wall_time) + ["WallTimeLimit"] * bool(
        job.application.limits.wall_time
    )
    counted = ["IndividualGPUCount" if job.resources.individual_gpu_count else "GPUsPerProcess"]

    def check(elements: list[str], needed: int | None, most: int | None, what: str) -> None:
        if needed and most is not None and needed > most:
            cause = f"the job needs {needed:,} {what}, and the site allows {most:,}"
            notes.refuse(next(iter(elements), "Resources"), cause, "ask for less, or choose another queue")

    def paired(amount: str) -> list[str]:
        return _stated(demand, f"Individual{amount}", f"Total{amount}")

    check(timed, plan.kept_wall_time, queue.max_wall_time, "seconds")
    check(
        _stated(demand, "TotalResourceCount"),
        shape.nodes.least if shape.nodes else 1,
        # What such a script counts may be parts of nodes.
        None if plan.has_own_script else most_nodes(queue),
        "nodes",
    )
    check(paired("CPUCount"), cpus, facts.cpus and facts.cpus * threads_per_core, "CPUs on a node")
    check(paired("PhysicalMemory"), memory, facts.memory, "bytes of memory on a node")
    check(paired("DiskSpace"), amounts.disk_per_node, facts.disk, "bytes of disk on a node")
    check(counted, amounts.gpus_per_node, facts.gpus, "GPUs on a node")


def most_nodes(queue: Queue) -> int | None:
    return min(filter(None, (queue.max_nodes, queue.nodes.count)), default=None)


def _stated(demand: Demand, *elements: str) -> list[str]:
    return [element for element in elements if element in demand.terms]
