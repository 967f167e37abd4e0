"""Memory, disk and GPUs."""

from ..model.counts import Counts, ceil_div
from ..model.job import Job
from ..model.plan import Amounts, Shape
from ..model.report import Fate
from ..model.site import Site
from .demand import Demand, least_amount
from .notes import Notes, plural, size
from .room import Room

MIB = 2**20


def shares(demand: Demand, amount: str, nodes: int) -> Counts | None:
    """What one of `nodes` equal nodes may have of an amount; None where the document is silent."""
    each, total = demand.terms.get(f"Individual{amount}"), demand.terms.get(f"Total{amount}")
    if total is None:
        return each
    return total.shared_by(nodes) if each is None else each & total.shared_by(nodes)


def per_node(demand: Demand, amount: str, shape: Shape) -> int | None:
    nodes = shape.nodes or Counts.of(1)
    smallest, largest = shares(demand, amount, nodes.least), shares(demand, amount, nodes.greatest)
    if not smallest:
        return None
    return least_amount((largest and smallest & largest) or smallest)


def kept_within_totals(shape: Shape, demand: Demand, room: Room | None, notes: Notes) -> Shape:
    """A node's share is fixed at submission, so a Total can rule out some sizes of a moldable job."""
    free = room.nodes_free_with(shape.least_cpus_on_a_node) if room else 0
    # CPU time is shared out at start, and virtual memory is not asked for.
    for amount in ("PhysicalMemory", "DiskSpace"):
        sizes = shape.nodes
        if not (sizes and shape.moldable and f"Total{amount}" in demand.terms):
            continue
        from_least = _sizes_with_one_share(shape, demand, amount, sizes)
        from_free = _sizes_with_one_share(
            shape, demand, amount, sizes & Counts.span(sizes.at_most(free) or 1)
        )
        kept = max(from_least, from_free, key=lambda each: each.at_most(free) or 0)
        if kept != sizes:
            detail = f"a node's share is fixed at submission, which leaves {plural(kept, 'node')} of {sizes}"
            notes.remark(f"Total{amount}", detail, f"to keep the range, use Individual{amount}")
        shape = shape.at_size(kept)
    return shape


def _sizes_with_one_share(shape: Shape, demand: Demand, amount: str, sizes: Counts) -> Counts:
    each = per_node(demand, amount, shape.at_size(sizes))
    total = demand.terms[f"Total{amount}"]
    return sizes & (total.exactly_divided(each) | Counts.of(sizes.least)) if each else sizes


def decide_amounts(job: Job, demand: Demand, shape: Shape, site: Site, notes: Notes) -> Amounts:
    memory_per_node, memory_per_cpu = _memory(job, demand, shape, site, notes)
    disk = per_node(demand, "DiskSpace", shape)
    _note_share("DiskSpace", disk, "on each node", demand, notes)

    gpus_per_node, gpus_per_process = _gpus(job, shape, notes)
    return Amounts(
        memory_per_node=memory_per_node,
        memory_per_cpu=memory_per_cpu,
        disk_per_node=_whole_mebibytes(disk),
        gpus_per_node=gpus_per_node,
        gpus_per_process=gpus_per_process,
        gpu_type=job.resources.gpu_type,
        memory_per_gpu=None
        if site.memory_style == "none"
        else _whole_mebibytes(job.resources.memory_per_gpu),
        total_gpus=job.resources.total_gpu_count or None,
        host_resources=tuple(each.partition("=")[::2] for each in job.resources.host_resources),
    )


def _whole_mebibytes(amount: int | None) -> int | None:
    return ceil_div(amount, MIB) * MIB if amount else None


def _note_share(amount: str, share: int | None, where: str, demand: Demand, notes: Notes) -> None:
    for element in (f"Individual{amount}", f"Total{amount}"):
        if element not in demand.terms:
            continue
        if not share:
            notes.add(element, Fate.INFORMATIONAL, "asks for no amount, so the site's default applies")
        elif share < MIB:
            detail = f"{size(share)} {where} is rounded up to 1 MiB"
            notes.warn(element, Fate.ADJUSTED, detail, "mind that the unit is bytes")
        elif share % MIB:
            notes.add(element, Fate.ADJUSTED, f"{size(share)} {where}, rounded up to whole MiB")
        else:
            notes.add(element, Fate.SCHEDULER, f"{size(share)} {where}")


def _memory(
    job: Job, demand: Demand, shape: Shape, site: Site, notes: Notes
) -> tuple[int | None, int | None]:
    on_a_node, on_a_cpu = per_node(demand, "PhysicalMemory", shape), None
    if on_a_node and not shape.nodes and "IndividualPhysicalMemory" not in demand.terms:
        on_a_node, on_a_cpu = (
            None,
            ceil_div(least_amount(demand.terms["TotalPhysicalMemory"]), shape.total_cpus),
        )
    _note_share(
        "PhysicalMemory", on_a_node or on_a_cpu, "for each CPU" if on_a_cpu else "on each node", demand, notes
    )
    on_a_cpu = _for_each_unit(job, bool(on_a_node or on_a_cpu), site, notes) or on_a_cpu
    if (limit := job.application.limits.memory) is not None:
        on_a_node, on_a_cpu = _with_process_limit(
            limit, shape, bool(job.resources.exclusive_execution), on_a_node, on_a_cpu, notes
        )
    stated = [name for name in ("IndividualPhysicalMemory", "TotalPhysicalMemory") if name in demand.terms]
    stated += ["MemoryLimit"] if limit else []
    if site.memory_style == "none":
        for element in stated:
            notes.unchecked(element, "this site takes no memory request")
        return None, None
    if site.memory_style == "cpu" and on_a_node:
        return None, _whole_mebibytes(_for_each_cpu(on_a_node, shape, stated, notes))
    return _whole_mebibytes(on_a_node), _whole_mebibytes(on_a_cpu)


def _for_each_unit(job: Job, has_other: bool, site: Site, notes: Notes) -> int | None:
    """Checks the memory for each CPU and for each GPU, and returns the first."""
    resources = job.resources
    for_a_cpu, for_a_gpu = resources.memory_per_cpu, resources.memory_per_gpu
    for element, amount, others in (
        ("MemoryPerCPU", for_a_cpu, has_other),
        ("MemoryPerGPU", for_a_gpu, has_other or for_a_cpu or job.application.limits.memory),
    ):
        if amount and others:
            notes.refuse(element, "the job asks for its memory in another way too", "remove one")
        elif amount and site.memory_style == "none":
            notes.unchecked(element, "this site takes no memory request")
    if for_a_gpu and not _has_gpus(job):
        notes.refuse("MemoryPerGPU", "no GPU is asked for", "ask for GPUs, or for memory in another way")
    if for_a_cpu and site.memory_style != "none":
        notes.add("MemoryPerCPU", Fate.SCHEDULER, f"{size(ceil_div(for_a_cpu, MIB) * MIB)} for each CPU")
    return for_a_cpu


def _has_gpus(job: Job) -> bool:
    resources = job.resources
    return bool(resources.individual_gpu_count or resources.gpus_per_process or resources.total_gpu_count)


def _for_each_cpu(on_a_node: int, shape: Shape, stated: list[str], notes: Notes) -> int:
    if shape.nodes and "IndividualPhysicalMemory" not in stated:
        share = ceil_div(on_a_node * shape.nodes.least, shape.total_cpus)
    else:
        share = ceil_div(on_a_node, shape.least_cpus_on_a_node)
    for element in stated:
        notes.add(element, Fate.ADJUSTED, f"{size(share)} for each CPU, which is how this site counts")
    if "IndividualPhysicalMemory" in stated and not shape.cpus_per_node:
        in_all = size(share * shape.total_cpus)
        detail = f"this site counts memory by CPU, so on unequal nodes it comes to {in_all} in all"
        notes.remark("IndividualPhysicalMemory", detail, "add an IndividualCPUCount")
    return share


def _with_process_limit(
    limit: int, shape: Shape, exclusive: bool, on_a_node: int | None, on_a_cpu: int | None, notes: Notes
) -> tuple[int | None, int | None]:
    """Linux has no limit on one process's physical memory, so the allocation stands in for it."""
    if not limit:
        notes.refuse("MemoryLimit", "nothing can run in 0 bytes", "give a size, or remove it")
    elif not (on_a_node or on_a_cpu):
        notes.add("MemoryLimit", Fate.ADJUSTED, f"the job is allocated {size(limit)} for each process")
        if shape.actual != "processes" and (shape.crowd or exclusive):
            return limit * shape.usual_crowd, None
        return None, ceil_div(limit * shape.least_processes, shape.total_cpus)
    elif on_a_node and on_a_node <= limit:
        notes.add("MemoryLimit", Fate.SCHEDULER, "the memory allocated on a node is within it")
    else:
        notes.unchecked("MemoryLimit", "only the memory of the whole allocation is limited, which is more")
    return on_a_node, on_a_cpu


def fills_whole_nodes(job: Job, shape: Shape) -> bool:
    """Whether the processes on a node are as many as its CPUs, which are not known before the job starts."""
    pinned = shape.usable_cpus is not None and not shape.usable_cpus.varies
    return shape.actual == "processes" and bool(job.resources.exclusive_execution) and not pinned


def _gpus(job: Job, shape: Shape, notes: Notes) -> tuple[int | None, int | None]:
    resources = job.resources
    on_a_node, for_a_process = resources.individual_gpu_count, resources.gpus_per_process
    notes.add("IndividualGPUCount", Fate.SCHEDULER, f"{plural(on_a_node, 'GPU')} on each node")
    notes.add("GPUsPerProcess", Fate.SCHEDULER, f"{plural(for_a_process, 'GPU')} for each process")
    notes.add("GPUType", Fate.SCHEDULER, "the type of the GPUs")
    if resources.gpu_type and not _has_gpus(job):
        notes.refuse("GPUType", "no GPU is asked for", "add IndividualGPUCount or GPUsPerProcess")
    if resources.total_gpu_count and (on_a_node or for_a_process) and not job.application.script:
        notes.refuse("TotalGPUCount", "the job counts its GPUs in another way too", "remove one")
    if not for_a_process or job.application.script:
        return on_a_node or None, for_a_process or None
    crowd = shape.crowd or (1 if shape.least_processes == 1 else None)
    if fills_whole_nodes(job, shape):
        crowd = None
    if crowd and on_a_node is not None and crowd * for_a_process > on_a_node:
        cause = f"a node's processes need {crowd * for_a_process}, but IndividualGPUCount is {on_a_node}"
        notes.refuse("GPUsPerProcess", cause, "change one of them")
    if crowd:
        return on_a_node or crowd * for_a_process, for_a_process
    if on_a_node is not None or shape.slots != shape.least_processes or shape.actual:
        notes.refuse("GPUsPerProcess", "the processes on a node are not fixed", "add ProcessesPerHost")
    return None, for_a_process
