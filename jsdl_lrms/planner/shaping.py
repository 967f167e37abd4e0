"""Decides a job's shape, and says what that made of each element."""

from ..frozen import replace
from ..model.counts import ANY, UNBOUNDED, Counts
from ..model.job import Job
from ..model.plan import Shape
from ..model.vocabulary import MAX_COUNT
from .demand import MAX_CPUS_ON_A_NODE, NODES_THAT_SERVE, PER_HOST, PROCESSES, Demand
from .growth import can_grow, capped, grown_shape, largest_scattered
from .notes import Notes, plural
from .room import Room
from .solver import clashing_terms, leaves_nodes_open, satisfiable, smallest_shape


def decide_shape(
    job: Job,
    demand: Demand,
    room: Room | None,
    may_scatter: bool,
    most_nodes: int | None,
    cap: int,
    notes: Notes,
) -> Shape | None:
    if not satisfiable(demand):
        _refuse_clash(job, demand, notes)
        return None
    node_size = max(room.idle) if room else None
    scatters = may_scatter and leaves_nodes_open(demand)
    if not scatters or _counts_too_few_nodes(shape := smallest_shape(demand, node_size), room):
        demand = _on_enough_nodes(demand, room, most_nodes)
        shape = smallest_shape(demand, node_size)
    if can_grow(demand):
        bounded = capped(demand, shape, cap)
        shape = grown_shape(bounded, room, most_nodes or MAX_COUNT) or shape
        # Equal nodes are not free; unequal ones may be, and a range should not start later than a rigid job.
        if scatters and room and _must_wait(shape, room) and (fixed := largest_scattered(bounded, room)):
            shape = smallest_shape(fixed, node_size)
    shape = _reading_actual_cpus(shape, demand)
    if max(shape.cpus_per_node or shape.slot_cpus, shape.crowd or 1) > MAX_CPUS_ON_A_NODE:
        cause = f"the job needs more CPUs or processes on one node than the limit of {MAX_CPUS_ON_A_NODE:,}"
        notes.refuse("Resources", cause, "allow more nodes, or fewer threads")
        return None
    return shape


def on_equal_nodes(demand: Demand) -> Demand:
    """Where memory is counted by CPU, only equal nodes can each be given the same."""
    equal = replace(demand, alike=True)
    return equal if not leaves_nodes_open(demand) and not demand.fills and satisfiable(equal) else demand


def _must_wait(shape: Shape, room: Room) -> bool:
    return shape.nodes is not None and room.nodes_free_with(shape.least_cpus_on_a_node) < shape.nodes.least


def _counts_too_few_nodes(shape: Shape, room: Room | None) -> bool:
    """The solver may count the nodes to keep threads with their CPUs, and it sees CPUs alone."""
    return bool(room and shape.nodes and shape.least_processes > 1 and shape.nodes.least < room.fewest_nodes)


def _on_enough_nodes(demand: Demand, room: Room | None, most_nodes: int | None) -> Demand:
    """Counts the nodes, and no fewer than memory, disk and GPUs need, as far as the document allows."""
    fewest, most = room.fewest_nodes if room else 1, most_nodes or UNBOUNDED
    choices = (Counts.span(fewest, most), Counts.span(1, most), ANY)
    return next(
        filter(
            satisfiable, (replace(demand, terms={**demand.terms, NODES_THAT_SERVE: each}) for each in choices)
        )
    )


def largest_free_size(shape: Shape, room: Room | None) -> int | None:
    """For a scheduler with no ranges: the largest allowed size that is free now, else the smallest."""
    if not (shape.nodes and shape.moldable):
        return None
    free = room.nodes_free_with(shape.least_cpus_on_a_node) if room else 0
    return shape.nodes.at_most(free) or shape.nodes.least


def _reading_actual_cpus(shape: Shape, demand: Demand) -> Shape:
    total = demand.total_cpus
    shape = replace(
        shape,
        actual=demand.actual,
        usable_cpus=demand.node_cpus
        if demand.per_host and demand.actual == "processes"
        else demand.terms.get("IndividualCPUCount"),
        usable_total=total.greatest if total and total.greatest != UNBOUNDED else None,
    )
    if demand.actual == "processes":
        return replace(shape, processes=total or ANY)
    return shape


def _refuse_clash(job: Job, demand: Demand, notes: Notes) -> None:
    clash = [_as_stated(job, demand, term) for term in clashing_terms(demand)]
    for element, of, value in clash:
        others = " and ".join(f"{name} ({its_value})" for name, _, its_value in clash if name != element)
        cause = f"{value} cannot hold together with {others}" if others else f"{value} cannot hold"
        notes.refuse("HostName" if element == "CandidateHosts" else element, cause, "change one of them", of)


def _as_stated(job: Job, demand: Demand, term: str) -> tuple[str, str | None, str]:
    """The element behind a term, which of that name it is, and its value."""
    spmd, counts = job.application.spmd, demand.terms[term]
    if term == "CandidateHosts":
        return term, "0", plural(counts.greatest, "host")
    if term == PROCESSES and spmd and spmd.processes is not None:
        return "NumberOfProcesses", None, "one for each CPU" if demand.actual == "processes" else str(counts)
    if term == PROCESSES:
        return "Parallelism", "1", str(counts)
    if term == PER_HOST and spmd and spmd.processes_per_host:
        return "ProcessesPerHost", None, str(counts)
    if term == PER_HOST:
        element = "ThreadsPerProcess" if demand.actual == "threads" else "GPUsPerProcess"
        return element, None, f"{plural(counts, 'process')} on each host"
    return term, None, str(counts)
