"""The steps by which a job's script finds its size in what the scheduler granted."""

from collections.abc import Iterator

from ..model.counts import Counts
from ..model.plan import Plan, Shape
from .quoting import Code


def counts_cpus(shape: Shape) -> bool:
    """Whether the number of processes or threads depends on the CPUs that the job gets."""
    return bool(shape.actual) or _threads_vary(shape)


def needs_hostfile(plan: Plan, own_starter: bool) -> bool:
    shape = plan.shape
    return own_starter or bool(plan.launch.launchers and (shape.has_remainder or shape.actual == "processes"))


def size_steps(shape: Shape, *, hostfile: bool) -> list[Code]:
    return list(map(Code, _steps(shape, hostfile)))


def _steps(shape: Shape, hostfile: bool) -> Iterator[str]:
    if shape.nodes and shape.moldable:
        yield f"jsdl_fit_nodes {_sizes(shape.nodes)}"
    else:
        yield f"jsdl_take_nodes {shape.nodes.least}" if shape.nodes else "jsdl_take_nodes"
    if counts_cpus(shape) and (shape.usable_cpus or shape.cpus_per_node):
        if shape.usable_total:
            yield f'jsdl_fit_cpus "1-$(({shape.usable_total} / JSDL_NODES))"'
        if shape.usable_cpus:
            yield f"jsdl_fit_cpus {_sizes(shape.usable_cpus)}"
    yield f"jsdl_set_size processes={_processes(shape)} threads={_threads(shape)}"
    if hostfile and shape.actual == "processes":
        yield "jsdl_spread_over_hosts 1"
    elif hostfile and shape.per_node:
        yield f"jsdl_fill_hosts {shape.per_node}"
    elif hostfile:
        yield f"jsdl_spread_over_hosts {shape.cpus_per_process or 0}"


def _processes(shape: Shape) -> str:
    if shape.actual == "processes":
        return f'"$(jsdl_largest "$(jsdl_all_cpus)" {_sizes(shape.processes)})"'
    if shape.moldable:
        return f'"$(jsdl_largest $((JSDL_NODES * {shape.per_node})) {_sizes(shape.processes)})"'
    return str(shape.least_processes)


def _threads(shape: Shape) -> str:
    if shape.actual == "threads":
        return '"$(jsdl_fewest_cpus)"'
    if _threads_vary(shape):
        levels = " ".join(f"'{_sizes(level)}'" for level in shape.threads)
        return f'"$(jsdl_fit_threads {shape.crowd} {levels})"'
    return ",".join(map(str, shape.least_threads)) or "1"


def _threads_vary(shape: Shape) -> bool:
    return shape.actual != "threads" and bool(shape.crowd) and any(level.varies for level in shape.threads)


def _sizes(counts: Counts) -> str:
    return " ".join(str(low) if low == high else f"{low}-{high}" for low, high in counts.runs)
