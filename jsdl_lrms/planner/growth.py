"""Turns the smallest shape into a moldable one, where the launch can grow.

Schedulers range only over nodes. So this fixes the shape on a node, and finds the node counts for it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod

from ..frozen import replace
from ..model.counts import ONE, Counts
from ..model.plan import Shape
from .demand import MAX_CPUS_ON_A_NODE, PROCESSES, Demand, Threads, fit_threads
from .room import Room


@dataclass(frozen=True)
class NodeShape:
    processes: int
    threads: tuple[int, ...]
    cpus: int
    sizes: Counts


def can_grow(demand: Demand) -> bool:
    if demand.total_cpus and not demand.total_cpus.varies:
        return False
    if demand.actual == "threads":
        return demand.per_host is not None
    return demand.processes.varies or any(level.allowed.varies for level in demand.threads)


def capped(demand: Demand, smallest: Shape, factor: int) -> Demand:
    """Gives a top to each range that has none: `factor` times its bottom, or what other elements force."""

    def cap(counts: Counts, forced: int, bottom: int | None) -> Counts:
        return counts.up_to(max(factor * bottom, forced)) if bottom else counts

    forced = {
        "TotalResourceCount": smallest.nodes.least if smallest.nodes else 1,
        "IndividualCPUCount": smallest.cpus_per_node or 1,
        "TotalCPUCount": smallest.total_cpus,
        PROCESSES: smallest.least_processes,
    }
    terms = {
        name: cap(counts, forced.get(name, 1), demand.open_bottoms.get(name))
        for name, counts in demand.terms.items()
    }
    threads = tuple(
        replace(level, allowed=cap(level.allowed, least, level.open_bottom))
        for level, least in zip(demand.threads, smallest.least_threads, strict=True)
    )
    return replace(demand, terms=terms, threads=threads)


def grown_shape(demand: Demand, room: Room | None, most_nodes: int) -> Shape | None:
    """The moldable shape of a capped demand; None where no shape on a node gives each thread a CPU."""
    if demand.fills and not ({"TotalResourceCount", "TotalCPUCount"} & demand.terms.keys()):
        most_nodes = min(most_nodes, demand.nodes.least)
    choice = _choose(demand, room, most_nodes)
    if choice is None:
        return None
    processes = demand.processes.up_to(choice.sizes.greatest * choice.processes)
    least = _processes_on(demand, choice, choice.sizes.least)
    return Shape(
        nodes=choice.sizes,
        cpus_per_node=choice.cpus,
        total_cpus=choice.sizes.least * choice.cpus,
        least_processes=least,
        least_threads=choice.threads,
        processes=processes & Counts.span(least),
        per_node=choice.processes,
        threads=tuple(level.allowed for level in demand.threads),
    )


def largest_scattered(demand: Demand, room: Room) -> Demand | None:
    """The demand fixed at the largest launch that the free CPUs hold, on whichever nodes they lie."""
    levels, total, launches = tuple(level.allowed for level in demand.threads), demand.total_cpus, []
    for threads in {fit_threads(levels, budget) for budget in range(1, max(room.free) + 1)}:
        each = 1 if demand.actual else prod(threads)
        allowed = demand.processes & total.exactly_divided(each) if total else demand.processes
        allowed &= demand.limits.processes & demand.limits.cpus.exactly_divided(each)
        held = sum(min(free // each, room.processes_on_a_node) for free in room.free)
        if processes := allowed.at_most(held):
            launches.append((processes, each, threads))
    if not launches:
        return None
    processes, each, threads = max(launches)
    terms = {**demand.terms, PROCESSES: Counts.of(processes), "TotalCPUCount": Counts.of(processes * each)}
    return replace(demand, terms=terms, threads=tuple(Threads.rigid(Counts.of(count)) for count in threads))


def _choose(demand: Demand, room: Room | None, most_nodes: int) -> NodeShape | None:
    def held(shapes: Iterator[NodeShape]) -> list[NodeShape]:
        return [shape for shape in shapes if not room or shape.processes <= room.processes_on_a_node]

    stated = demand.terms.get("IndividualCPUCount")
    if stated and not stated.varies:
        return max(
            held(_node_shapes(demand, stated.least, most_nodes, budgets_vary=False)),
            key=lambda shape: (
                _processes_on(demand, shape, shape.sizes.greatest),
                -shape.sizes.greatest,
                # Full nodes keep the smaller sizes; among equals, the most even.
                -shape.sizes.least,
                _processes_on(demand, shape, shape.sizes.least),
                -shape.processes,
            ),
            default=None,
        )
    if room:
        shapes = held(_node_shapes(demand, max(room.idle), most_nodes, budgets_vary=True))
        if choice := _largest_now(demand, shapes, room.free) or _soonest(demand, shapes, room):
            return choice
    usual = replace(demand, threads=tuple(_held_at_usual(level) for level in demand.threads))
    least = _node_shapes(usual, MAX_CPUS_ON_A_NODE, most_nodes, budgets_vary=demand.actual == "threads")
    return next(least, None)


def _held_at_usual(level: Threads) -> Threads:
    return Threads.rigid(Counts.of(level.usual))


def _largest_now(demand: Demand, shapes: list[NodeShape], free: Sequence[int]) -> NodeShape | None:
    """Processes come before threads, both before room to shrink, and all before few nodes."""
    ranked = {
        (
            _processes_on(demand, shape, nodes),
            prod(shape.threads),
            demand.shrinks and nodes > shape.sizes.least,
            -nodes,
            -shape.cpus,
        ): shape
        for shape, nodes in _fitting(shapes, free)
    }
    return ranked[max(ranked)] if ranked else None


def _soonest(demand: Demand, shapes: list[NodeShape], room: Room) -> NodeShape | None:
    """With nothing free, choose a shape that starts as soon as the job's least size is free.

    Of those, it is the smallest on a node that can reach the most processes.
    """
    ranked = {
        (
            prod(shape.threads) >= demand.usual_threads,
            -shape.sizes.least * (1 if room.whole_nodes else shape.cpus),
            _processes_on(demand, shape, nodes),
            -shape.cpus,
        ): shape
        for shape, nodes in _fitting(shapes, room.idle)
    }
    return ranked[max(ranked)] if ranked else None


def _fitting(shapes: list[NodeShape], cpus: Sequence[int]) -> Iterator[tuple[NodeShape, int]]:
    hosts_with = {size: sum(each >= size for each in cpus) for size in {shape.cpus for shape in shapes}}
    for shape in shapes:
        if nodes := shape.sizes.at_most(hosts_with[shape.cpus]):
            yield shape, nodes


def _processes_on(demand: Demand, shape: NodeShape, nodes: int) -> int:
    return demand.processes.at_most(nodes * shape.processes) or 0


def _node_shapes(
    demand: Demand, node_size: int, most_nodes: int, *, budgets_vary: bool
) -> Iterator[NodeShape]:
    """Each way to fill a node of at most `node_size` CPUs that some node count goes with, smallest first."""
    levels = tuple(level.allowed for level in demand.threads)
    for processes in _processes_on_a_node(demand, node_size):
        hosts = demand.processes.groups_of(processes).up_to(most_nodes)
        most = node_size if demand.actual == "threads" else node_size // processes
        budgets = range(1, most + 1) if budgets_vary else [most]
        if demand.actual == "threads":
            choices: list[tuple[int, ...]] = [(budget,) for budget in budgets]
        else:
            choices = sorted({fit_threads(levels, budget) for budget in budgets})
        for threads in choices:
            cpus = _cpus_for(demand, processes, prod(threads))
            if not cpus or cpus > node_size:
                continue
            if sizes := demand.nodes_with(cpus) & hosts & demand.limits.nodes_with(cpus, processes):
                yield NodeShape(processes, threads, cpus, sizes)


def _processes_on_a_node(demand: Demand, node_size: int) -> Counts:
    if demand.per_host:
        return Counts.of(demand.per_host)
    if demand.fills and demand.node_cpus is None and demand.total_cpus is None:
        return ONE
    return Counts.span(1, min(node_size // demand.least_threads, demand.processes.greatest))


def _cpus_for(demand: Demand, processes: int, threads: int) -> int | None:
    needed = {"processes": processes, "threads": threads, None: processes * threads}[demand.actual]
    if demand.node_cpus is None:
        return needed
    if demand.actual:
        return needed if needed in demand.node_cpus else None
    return demand.node_cpus.at_least(needed)
