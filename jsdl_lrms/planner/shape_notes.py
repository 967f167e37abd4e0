"""Says what a shape made of each element that bears on it."""

from ..model.counts import UNBOUNDED, Counts
from ..model.job import Job
from ..model.plan import Shape
from ..model.ranges import Range
from ..model.report import Fate
from .demand import Demand
from .notes import Notes, plural
from .terms import has_process_level


def describe(shape: Shape) -> str:
    if shape.nodes and shape.cpus_per_node:
        allocation = f"{plural(shape.nodes, 'node')} of {plural(shape.cpus_per_node, 'CPU')}"
    else:
        allocation = f"{plural(shape.total_cpus, 'CPU')} on {plural(shape.nodes or 'any', 'node')}"
    processes = (
        "one process for each CPU" if shape.actual == "processes" else plural(shape.processes, "process")
    )
    threads = plural(" x ".join(map(str, shape.least_threads)), "thread")
    if shape.actual == "threads":
        threads = "one thread for each CPU of its node"
    on_each = (
        f", {shape.per_node} to a node"
        if shape.per_node and shape.processes.greatest > 1 and shape.actual != "processes"
        else ""
    )
    return f"{allocation}; {processes} with {threads}{on_each}"


def note_shape(
    job: Job, demand: Demand, shape: Shape, chosen_nodes: int | None, cap: int, notes: Notes
) -> None:
    """`chosen_nodes` is the size that was picked for a scheduler that takes no range."""
    chosen_from, shape = shape.nodes, shape.at_size(Counts.of(chosen_nodes)) if chosen_nodes else shape
    _note_allocation(demand, shape, cap, notes)
    _note_spmd(job, demand, shape, notes)
    _note_levels(job, shape, cap, notes)
    if chosen_nodes:
        detail = (
            f"{describe(shape)}: this scheduler takes no range, so of {plural(chosen_from, 'node')} "
            "this is the most that were free at submission, or else the least"
        )
        for element in ("TotalResourceCount", "TotalCPUCount", "Parallelism"):
            notes.add(element, Fate.ADJUSTED, detail, "1" if element == "Parallelism" else None)
    if not job.application.script:
        _warn_of_mismatch(demand, shape, notes)
    if demand.shrinks and not (chosen_from and chosen_from.varies):
        detail = "the job has one number of nodes, so it cannot be resized"
        notes.remark(
            "LevelDescription", detail, "to spread it over more, set a small IndividualCPUCount", "1"
        )


def _note_allocation(demand: Demand, shape: Shape, cap: int, notes: Notes) -> None:
    total = Counts.of(shape.total_cpus)
    if shape.nodes and shape.cpus_per_node:
        total = Counts.span(shape.total_cpus, shape.nodes.greatest * shape.cpus_per_node)
    for element, taken, noun in (
        ("TotalResourceCount", shape.nodes, "node"),
        ("IndividualCPUCount", Counts.of(shape.cpus_per_node or 0), "CPU"),
        ("TotalCPUCount", total, "CPU"),
    ):
        allowed = demand.terms.get(element)
        if not (allowed and taken):
            continue
        if taken.varies:
            detail = f"{plural(taken, noun)}, the most that are free at start{_cap_remark(allowed, cap)}"
            notes.add(element, Fate.SCHEDULER if allowed.greatest != UNBOUNDED else Fate.ADJUSTED, detail)
        elif allowed.varies:
            notes.add(element, Fate.ADJUSTED, f"{plural(taken, noun)}, fixed at submission to fit the launch")
        else:
            notes.add(element, Fate.SCHEDULER, plural(taken, noun))


def _cap_remark(allowed: Counts, cap: int) -> str:
    return (
        f"; a range with no top is capped at {cap} times its bottom" if allowed.greatest == UNBOUNDED else ""
    )


def _note_spmd(job: Job, demand: Demand, shape: Shape, notes: Notes) -> None:
    read = "read from the allocation at start"
    notes.add(
        "NumberOfProcesses",
        Fate.SCRIPT,
        read if shape.actual == "processes" else plural(shape.processes, "process"),
    )
    notes.add("ThreadsPerProcess", Fate.SCRIPT, read if shape.actual == "threads" else "sets OMP_NUM_THREADS")
    remainder = shape.least_processes % demand.per_host if demand.per_host else 0
    if remainder:
        notes.add("ProcessesPerHost", Fate.ADJUSTED, f"the last host takes the remainder, {remainder}")
    else:
        notes.add("ProcessesPerHost", Fate.SCRIPT, f"{demand.per_host} on each host")


def _note_levels(job: Job, shape: Shape, cap: int, notes: Notes) -> None:
    parallel = job.application.parallel
    if not parallel:
        return
    notes.add("Levels", Fate.SCRIPT, describe(shape))
    offset = 2 if has_process_level(job.application) else 1
    for number, level in enumerate(parallel.levels, 1):
        of, of_threads = str(number), number >= offset
        if number - offset >= len(shape.threads):
            continue
        taken = Counts.of(shape.least_threads[number - offset]) if of_threads else shape.processes
        detail = plural(taken, "thread" if of_threads else "process")
        notes.add("LevelDescription", Fate.SCRIPT, detail + (", malleable" if level.malleable else ""), of)
        notes.add("Topology", Fate.SCRIPT, f"only {level.topology} sizes are used", of)
        allowed = Counts.within(level.parallelism) if isinstance(level.parallelism, Range) else taken
        if allowed and taken.least < allowed.least and allowed.varies:
            notes.remark(
                "Parallelism",
                f"{detail} fit, which is below its range; it is malleable, so it shrinks",
                of=of,
            )
        if allowed == taken and not taken.varies:
            notes.add("Parallelism", Fate.SCRIPT, detail, of)
            continue
        why = (
            "as many as fit the CPUs planned for a process"
            if of_threads
            else "the most that fit the nodes granted"
        )
        fixed = (
            f"; {shape.per_node} to a node is fixed at submission"
            if shape.per_node and not of_threads
            else ""
        )
        notes.add(
            "Parallelism", Fate.ADJUSTED, f"{detail}, {why}{fixed}{_cap_remark(allowed or taken, cap)}", of
        )


def _warn_of_mismatch(demand: Demand, shape: Shape, notes: Notes) -> None:
    element = next((name for name in ("TotalCPUCount", "IndividualCPUCount") if name in demand.terms), None)
    threads = shape.least_processes * shape.thread_count
    if not shape.cpus_per_process:
        how = f"{plural(threads, 'thread')} share {plural(shape.total_cpus, 'CPU')}"
        if threads <= shape.total_cpus:
            how = "a node may have more threads than CPUs"
        mend = "allocate more CPUs, or start fewer threads"
        notes.remark(element, f"the job is overcommitted: {how}", mend)
    if shape.nodes and shape.least_processes < shape.nodes.least:
        started = (
            "the application starts once"
            if demand.starts_once
            else f"only {plural(shape.least_processes, 'process')} start"
        )
        element = "TotalResourceCount" if "TotalResourceCount" in demand.terms else element
        detail = f"{plural(shape.nodes, 'node')} are allocated, and {started}"
        notes.remark(element, detail, "it must use the other nodes by its own means")
    elif shape.nodes is None and demand.starts_once:
        detail = (
            f"{shape.total_cpus} CPUs may lie on several nodes, and the application starts only on the first"
        )
        notes.remark(element, detail, "to keep them together, set TotalResourceCount to 1")
