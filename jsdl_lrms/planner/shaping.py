"""Decides a job's shape, and says what that made of each element."""

from dataclasses import replace

from ..model.cluster import Capabilities
from ..model.counts import ANY, UNBOUNDED, Counts
from ..model.job import Job
from ..model.plan import Shape
from ..model.vocabulary import MOST_COUNT
from .demand import MOST_CPUS_ON_A_NODE, PER_HOST, PROCESSES, Demand
from .growth import Room, can_grow, capped, grown_shape
from .notes import Notes, plural
from .solver import clashing_terms, satisfiable, smallest_shape


def decide_shape(
    job: Job,
    demand: Demand,
    room: Room | None,
    can: Capabilities,
    most_nodes: int | None,
    cap: int,
    notes: Notes,
) -> Shape | None:
    if not satisfiable(demand):
        _refuse_clash(job, demand, notes)
        return None
    node_size = max(room.idle) if room else None
    shape = smallest_shape(demand, node_size)
    if shape.nodes is None and not can.free_placement:
        counted = replace(
            demand, terms={**demand.terms, "TotalResourceCount": Counts.span(1, most_nodes or UNBOUNDED)}
        )
        shape = smallest_shape(counted, node_size)
    if can_grow(demand):
        shape = grown_shape(capped(demand, shape, cap), room, most_nodes or MOST_COUNT) or shape
    shape = _reading_actual_cpus(shape, demand)
    if max(shape.cpus_per_node or shape.slot_cpus, shape.crowd or 1) > MOST_CPUS_ON_A_NODE:
        cause = f"the job needs more CPUs or processes on one node than the limit of {MOST_CPUS_ON_A_NODE:,}"
        notes.refuse("Resources", cause, "allow more nodes, or fewer threads")
        return None
    return shape


def largest_free_size(shape: Shape, room: Room | None) -> int | None:
    """For a scheduler with no ranges: the largest allowed size that is free now, else the smallest."""
    if not (shape.nodes and shape.moldable):
        return None
    free = sum(cpus >= shape.least_cpus_on_a_node for cpus in room.free) if room else 0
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
    spmd, terms = job.application.spmd, clashing_terms(demand)
    counted_by_spmd = spmd and spmd.processes is not None
    names = {
        PROCESSES: "NumberOfProcesses" if counted_by_spmd else "Parallelism",
        PER_HOST: "ProcessesPerHost"
        if spmd and spmd.processes_per_host
        else "ThreadsPerProcess"
        if demand.actual == "threads"
        else "GPUsPerProcess",
    }

    def shown(term: str) -> str:
        value = (
            "one for each CPU" if term == PROCESSES and demand.actual == "processes" else demand.terms[term]
        )
        if term == "CandidateHosts":
            value = plural(demand.terms[term].greatest, "host")
        return f"{names.get(term, term)} ({value})"

    for term in terms:
        others = " and ".join(shown(other) for other in terms if other != term)
        name = "HostName" if term == "CandidateHosts" else names.get(term, term)
        cause = (
            f"{shown(term)} cannot hold together with {others}" if others else f"{shown(term)} cannot hold"
        )
        notes.refuse(
            name,
            cause,
            "change or remove one of them",
            "0" if name == "HostName" else "1" if name == "Parallelism" else None,
        )
