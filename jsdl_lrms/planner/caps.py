"""The caps of a site with the setting `untrusted`, which hold for the most that a job could be given."""

from collections.abc import Iterator

from ..frozen import replace
from ..model.counts import ceil_div
from ..model.plan import Note, Plan
from ..model.report import Fate
from ..model.site import Site
from .queue_limits import limits_for


def with_time_limit(site: Site) -> Site:
    """So that a job cannot pass the cap by stating no time."""
    if not site.untrusted:
        return site
    cap = site.untrusted.max_wall_time
    return replace(site, defaults=replace(site.defaults, wall_time=min(site.defaults.wall_time or cap, cap)))


def excesses(plan: Plan) -> Iterator[Note]:
    if not (caps := plan.site.untrusted):
        return
    shape, amounts = plan.shape, plan.amounts
    # Left to itself, the scheduler may put each slot on a node of its own.
    nodes = shape.nodes.greatest if shape.nodes else shape.slots
    grows = shape.moldable and shape.actual != "processes"
    processes = shape.processes.greatest if grows else shape.least_processes
    cpus = max(shape.total_cpus, nodes * shape.least_cpus_on_a_node if shape.nodes else 0)
    memory = (amounts.memory_per_node or 0) * nodes or (amounts.memory_per_cpu or 0) * cpus
    if per_cpu := limits_for(plan.placement, plan.cluster).max_memory_per_cpu:
        # The scheduler adds CPUs until each has no more than its share of the memory.
        for_nodes = nodes * ceil_div(amounts.memory_per_node or 0, per_cpu)
        cpus = max(for_nodes, cpus * max(1, ceil_div(amounts.memory_per_cpu or 0, per_cpu)))
    gpus = (amounts.gpus_per_node or 0) * nodes or (amounts.gpus_per_process or 0) * processes
    for needed, cap, what, elements in (
        (nodes, caps.max_nodes, "nodes", ["TotalResourceCount"]),
        (
            cpus,
            caps.max_cpus,
            "CPUs",
            ["TotalCPUCount", "IndividualCPUCount", "NumberOfProcesses", "Parallelism"],
        ),
        (memory, caps.max_memory, "bytes of memory", ["TotalPhysicalMemory", "IndividualPhysicalMemory"]),
        (gpus, caps.max_gpus, "GPUs", ["IndividualGPUCount", "GPUsPerProcess"]),
        (plan.wall_time or 0, caps.max_wall_time, "seconds", ["WallTime", "WallTimeLimit"]),
    ):
        if cap is not None and needed > cap:
            yield _refuse(plan, elements, f"the job may take {needed:,} {what}, and this site allows {cap:,}")
    if cpus <= caps.max_cpus < (threads := processes * shape.thread_count):
        cause = f"the job may start {threads:,} threads in all, and this site allows {caps.max_cpus:,}"
        yield _refuse(plan, ["NumberOfProcesses", "ThreadsPerProcess", "Parallelism"], cause)
    if caps.max_memory and not memory and plan.site.memory_style != "none":
        cause = (
            f"this site allows {caps.max_memory:,} bytes of memory, and the job does not say what it needs"
        )
        yield Note("Resources", Fate.REFUSED, cause, "add IndividualPhysicalMemory")


def _refuse(plan: Plan, elements: list[str], cause: str) -> Note:
    element = next((each for each in elements if each in plan.elements), "Resources")
    return Note(element, Fate.REFUSED, cause, "ask for less")
