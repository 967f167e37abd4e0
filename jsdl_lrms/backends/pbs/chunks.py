"""A shape as PBS's chunks, one for each host."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from ...frozen import replace
from ...model.cluster import Host
from ...model.counts import ceil_div
from ...model.errors import refusal
from ...model.plan import Plan, Shape

_MIB = 2**20


@dataclass(frozen=True, kw_only=True)
class Chunk:
    """So many hosts that are alike."""

    count: int
    cpus: int
    processes: int
    threads: int
    memory: int
    gpus: int
    # Resources that a host must have, as `name=value`.
    features: tuple[str, ...]
    host: str | None = None

    def __str__(self) -> str:
        # Without ompthreads, PBS would give each process as many threads as the chunk has CPUs.
        parts = (
            str(self.count),
            self.cpus and f"ncpus={self.cpus}",
            self.processes and f"mpiprocs={self.processes}",
            self.threads and f"ompthreads={self.threads}",
            self.memory and f"mem={megabytes(self.memory)}",
            self.gpus and f"ngpus={self.gpus}",
            *self.features,
            self.host and f"host={self.host}",
        )
        return ":".join(part for part in parts if part)

    def fits(self, host: Host, *, now: bool = False, exclusive: bool = False) -> bool:
        cpus, memory, gpus = (
            (host.free_cpus, host.free_memory, host.free_gpus) if now else (host.cpus, host.memory, host.gpus)
        )
        return (
            self.host in (None, host.name)
            and cpus >= max(self.cpus, host.cpus if exclusive else 0)
            and (memory is None or memory >= self.memory)
            and gpus >= self.gpus
        )


def megabytes(amount: int) -> str:
    return f"{ceil_div(amount, _MIB)}mb"


def make_chunks(plan: Plan, features: tuple[str, ...], *, for_each_task: bool = False) -> list[Chunk]:
    """The largest come first, as the script deals out the processes."""
    shape, amounts = plan.shape, plan.amounts
    nodes = plan.chosen_nodes or (shape.nodes.least if shape.nodes else 1)
    chunks = []
    loads = [(shape.least_processes, shape.thread_count, 1)] if for_each_task else _loads(shape, nodes)
    for count, cpus, processes in loads:
        threads = shape.thread_count if plan.launch.parallel or plan.tasks else cpus
        gpus = amounts.gpus_per_node or (amounts.gpus_per_process or 0) * processes
        gpus = max(gpus, ceil_div(amounts.total_gpus or 0, nodes))
        memory = (amounts.memory_per_cpu or 0) * cpus or (amounts.memory_per_gpu or 0) * gpus
        chunk = Chunk(
            count=count,
            cpus=cpus,
            # A host with no mpiprocs would be missing from the node file.
            processes=cpus if plan.slot_for_each_cpu else max(1, processes),
            threads=threads,
            memory=amounts.memory_per_node or memory,
            gpus=gpus,
            features=features,
        )
        chunks.append(chunk)
    return [
        replace(one, count=sum(chunk.count for chunk in alike))
        for one, alike in groupby(chunks, lambda chunk: replace(chunk, count=1))
    ]


def on_candidates(chunks: Sequence[Chunk], plan: Plan, usable: Sequence[Host]) -> list[Chunk]:
    """PBS takes no list to choose from, so each chunk gets a candidate: a free one, else one that fits."""
    hosts, exclusive = {host.name: host for host in usable}, plan.placement.exclusive

    def worth(name: str, chunk: Chunk) -> tuple[bool, bool, bool]:
        if not (host := hosts.get(name)):
            return False, False, False
        return chunk.fits(host, now=True, exclusive=exclusive), chunk.fits(host), host.free_cpus > 0

    left, placed = list(plan.placement.hosts), []
    for chunk in chunks:
        left.sort(key=lambda name: worth(name, chunk), reverse=True)
        placed += [replace(chunk, count=1, host=name) for name in left[: chunk.count]]
        del left[: chunk.count]
    return placed


def select(chunks: Iterable[Chunk]) -> str:
    return "+".join(map(str, chunks))


def resized(selection: str, nodes: int) -> str:
    """The `select` of a moldable job, whose hosts are alike, for another number of them."""
    chunks = selection.split("+")
    if ":host=" not in selection:
        return f"{nodes}:{chunks[0].partition(':')[2]}"
    if nodes > len(chunks):
        cause = "PBS knows only the candidate hosts that were chosen for this job, so it cannot grow"
        raise refusal(cause, "submit it again")
    return "+".join(chunks[:nodes])


def _loads(shape: Shape, nodes: int) -> Iterator[tuple[int, int, int]]:
    """Runs of hosts, as their number and the CPUs and processes on each."""
    if shape.moldable and shape.cpus_per_node and shape.per_node:
        yield nodes, shape.cpus_per_node, shape.per_node
        return
    total, each = shape.least_processes, shape.per_node
    # CPUs come in slots. A host gets those of its processes, and at least one; the rest are dealt round.
    share = shape.cpus_per_process or 0

    def processes(place: int) -> int:
        return max(0, min(each, total - place * each)) if each else _dealt(total, nodes, place)

    def needed(place: int) -> int:
        return max(1, ceil_div(processes(place) * share, shape.slot_cpus))

    steps = {0, nodes, *((total // each, total // each + 1) if each else (total % nodes,))}
    edges = sorted({min(step, nodes) for step in steps})
    spare = shape.slots - sum((end - start) * needed(start) for start, end in pairwise(edges))
    for start, end in pairwise(sorted({*edges, max(0, spare) % nodes})):
        slots = needed(start) + _dealt(max(0, spare), nodes, start)
        yield end - start, shape.cpus_per_node or slots * shape.slot_cpus, processes(start)


def _dealt(total: int, hands: int, place: int) -> int:
    return total // hands + (place < total % hands)
