"""The smallest allocation that satisfies every element at once, and the launch that fits it.

The only search is over the CPUs on one node, which are few. All else is arithmetic on runs of numbers.
"""

from collections.abc import Iterator
from fractions import Fraction
from math import prod

from ..frozen import replace
from ..model.counts import ONE, Counts, ceil_div
from ..model.plan import Shape
from .demand import MAX_CPUS_ON_A_NODE, PER_HOST, Demand, fit_threads


def satisfiable(demand: Demand) -> bool:
    # A launch can always overcommit, so only the allocation can contradict itself.
    if demand.node_cpus is not None:
        return any(_even_choices(demand))
    return bool(demand.nodes if demand.total_cpus is None else demand.nodes.up_to(demand.total_cpus.greatest))


def clashing_terms(demand: Demand) -> list[str]:
    """Terms that cannot all hold, though they can with any one of them left out."""
    for term in list(demand.terms):
        if not satisfiable(looser := demand.without(term)):
            demand = looser
    return list(demand.terms)


def leaves_nodes_open(demand: Demand) -> bool:
    return demand.node_cpus is None and demand.stated_nodes is None and not demand.per_host


def smallest_shape(demand: Demand, node_size: int | None) -> Shape:
    """Solves a satisfiable demand. `node_size`, the CPUs of the largest node, guides choices left open."""
    if demand.node_cpus is not None:
        return _even_shape(demand, *_least_even(demand, node_size))
    if leaves_nodes_open(demand):
        shape = _free_shape(demand, node_size)
    else:
        shape = _counted_shape(demand, _least_nodes(demand, node_size))
    return shape if shape.cpus_per_process else _served_by_equal_nodes(demand, node_size) or shape


def _served_by_equal_nodes(demand: Demand, node_size: int | None) -> Shape | None:
    """Equal nodes that give every thread a CPU, where the cluster has any so large."""
    sizes = Counts.span(1, node_size or MAX_CPUS_ON_A_NODE)
    equal = replace(demand, terms={**demand.terms, "IndividualCPUCount": sizes})
    shape = smallest_shape(equal, node_size) if satisfiable(equal) else None
    return shape if shape and shape.cpus_per_process else None


def _even_choices(demand: Demand) -> Iterator[tuple[int, Counts]]:
    for cpus in (demand.node_cpus or Counts.of()).up_to(MAX_CPUS_ON_A_NODE):
        if nodes := demand.nodes_with(cpus):
            yield cpus, nodes


def _least_even(demand: Demand, node_size: int | None) -> tuple[int, int]:
    """The fewest nodes, then CPUs on each, that give every thread a CPU; failing that, the least crowded."""
    processes, threads = demand.processes.least, demand.usual_threads
    ranked = []
    for cpus, allowed in _even_choices(demand):
        enough = 1 if demand.per_host else ceil_div(processes, max(1, cpus // threads))
        if demand.actual == "threads":
            enough = 1 if demand.per_host else processes
        nodes = allowed.at_least(enough) or allowed.greatest
        crowd = 1 if demand.actual == "threads" else _crowd(demand, nodes)
        load = max(1, Fraction(crowd * threads, cpus))
        ranked.append((load, cpus > (node_size or cpus), nodes, cpus))
        if load == 1 and nodes == demand.nodes.least:
            break
    *_, nodes, cpus = min(ranked)
    return nodes, cpus


def _least_nodes(demand: Demand, node_size: int | None) -> int:
    total = demand.total_cpus
    allowed = demand.nodes.up_to(total.greatest) if total else demand.nodes
    if not node_size:
        return allowed.least
    enough = ceil_div(total.least, node_size) if total else 1
    if not demand.per_host:
        processes = demand.processes.least
        each = (
            min(demand.usual_threads, ceil_div(total.greatest, processes)) if total else demand.usual_threads
        )
        enough = max(enough, ceil_div(processes, max(1, node_size // each)))
    return allowed.at_least(enough) or allowed.greatest


def _least_processes(demand: Demand, nodes: int) -> int:
    if not demand.per_host:
        return (demand.fills and demand.processes.at_least(nodes)) or demand.processes.least
    on_all = range((nodes - 1) * demand.per_host + 1, nodes * demand.per_host + 1)
    count = demand.processes.at_most(on_all[-1]) if demand.fills else demand.processes.at_least(on_all[0])
    return count or on_all[-1]


def _crowd(demand: Demand, nodes: int) -> int:
    processes = _least_processes(demand, nodes)
    return min(demand.per_host, processes) if demand.per_host else ceil_div(processes, nodes)


def _most_processes(demand: Demand, nodes: int, room: int) -> int:
    """The most processes that `room` takes. A range overcommits only where its least value does."""
    if demand.per_host:
        least = _least_processes(demand, nodes)
        return max(least, demand.processes.at_most(min(room, nodes * demand.per_host)) or least)
    return demand.processes.at_most(room) or demand.processes.least


def _thread_levels(demand: Demand, cpus: int) -> tuple[Counts, ...]:
    fits = demand.least_threads <= cpus
    return tuple(level.allowed if fits else level.squeezed for level in demand.threads)


def _most_threads(demand: Demand, cpus: int) -> tuple[int, ...]:
    return fit_threads(_thread_levels(demand, cpus), cpus)


def _even_shape(demand: Demand, nodes: int, cpus: int) -> Shape:
    processes = _most_processes(demand, nodes, nodes * (cpus // demand.least_threads))
    crowd = min(demand.per_host or ceil_div(processes, nodes), processes)
    levels = _thread_levels(demand, cpus // crowd)
    return Shape(
        nodes=Counts.of(nodes),
        cpus_per_node=cpus,
        total_cpus=nodes * cpus,
        least_processes=processes,
        least_threads=(cpus,) if demand.actual == "threads" else fit_threads(levels, cpus // crowd),
        processes=Counts.of(processes),
        per_node=crowd if demand.per_host or processes % nodes == 0 or crowd == 1 else None,
        threads=levels,
    )


def _counted_shape(demand: Demand, nodes: int) -> Shape:
    """The nodes are counted, but no element says that they must be alike."""
    threads, total = demand.usual_threads, demand.total_cpus
    wanted = max(_least_processes(demand, nodes), nodes) * threads
    alike = nodes * _crowd(demand, nodes) * threads
    cpus = wanted
    if total and wanted not in total:
        cpus = total.at_least(alike if demand.per_host else wanted) or total.greatest
    uneven = _uneven_shape(demand, nodes, cpus)
    shapes = [_even_shape(demand, nodes, cpus // nodes), uneven] if cpus % nodes == 0 else [uneven]
    if not demand.per_host and not demand.actual and uneven.least_processes % nodes == 0:
        # Equal processes on each node need no whole slots: the spare CPUs may lie anywhere.
        per_host = Counts.of(uneven.least_processes // nodes)
        shapes.append(_uneven_shape(replace(demand, terms={**demand.terms, PER_HOST: per_host}), nodes, cpus))
    return max(shapes, key=_merit)


def _merit(shape: Shape) -> tuple[bool, int, int]:
    if not shape.cpus_per_process:
        return False, 0, 0
    return True, shape.least_processes, shape.thread_count


def _free_shape(demand: Demand, node_size: int | None) -> Shape:
    wanted, total = demand.processes.least * demand.usual_threads, demand.total_cpus
    cpus = (total.at_least(wanted) or total.greatest) if total else wanted
    shape = _uneven_shape(demand, None, cpus)
    on_one_node = shape.slots == 1 or (shape.least_processes == 1 and not shape.cpus_per_process)
    if on_one_node:
        return _even_shape(demand, 1, cpus)
    # Where the CPUs do not cut into whole slots, counted nodes may serve the threads better.
    counted = [_counted_shape(demand, _least_nodes(demand, node_size))] if node_size else []
    return max([shape, *counted], key=_merit)


def _uneven_shape(demand: Demand, nodes: int | None, cpus: int) -> Shape:
    """Cuts the CPUs into equal slots, which a scheduler keeps whole on a node."""
    least_nodes = nodes or 1
    processes = _most_processes(demand, least_nodes, cpus // demand.least_threads)
    shape = Shape(
        nodes=Counts.of(nodes) if nodes else None,
        cpus_per_node=None,
        total_cpus=cpus,
        least_processes=processes,
        least_threads=(),
        processes=Counts.of(processes),
        per_node=min(demand.per_host, processes) if demand.per_host else None,
        threads=(),
    )
    # A range of threads, and then a malleable level, steps down until the slots come out whole.
    budget = min(cpus // processes, MAX_CPUS_ON_A_NODE)
    while True:
        threads = _most_threads(demand, budget)
        count = 1 if demand.actual else prod(threads)
        slot = _slot_cpus(demand, least_nodes, cpus, processes, count)
        shape = replace(shape, slot_cpus=slot, least_threads=threads, threads=tuple(map(Counts.of, threads)))
        budget = prod(threads) - 1
        if shape.cpus_per_process or _most_threads(demand, budget) == threads:
            return shape


def _slot_cpus(demand: Demand, nodes: int, cpus: int, processes: int, threads: int) -> int:
    if demand.per_host:
        return threads if cpus == processes * threads else 1
    # What starts once is not held to one node: it may start processes of its own on the others.
    spreads = demand.starts_once and demand.threads[0].allowed == ONE
    if cpus % processes == 0 and processes >= nodes and not spreads:
        return cpus // processes
    return threads if cpus % threads == 0 and cpus // threads >= nodes else 1
