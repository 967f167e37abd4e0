"""Gathers the solver's demand from the elements that bear on a job's shape."""

import math
import re
from dataclasses import dataclass

from ..frozen import replace
from ..model.counts import ANY, ONE, UNBOUNDED, Counts
from ..model.job import Application, Job, Level, stated_ranges
from ..model.ranges import Interval, Range, as_range
from ..model.vocabulary import MAX_COUNT
from .demand import MAX_CPUS_ON_A_NODE, PAIRED_AMOUNTS, PER_HOST, PROCESSES, Demand, Threads
from .notes import Notes

COUNT_ELEMENTS = {
    "TotalResourceCount": MAX_COUNT,
    "IndividualCPUCount": MAX_CPUS_ON_A_NODE,
    "TotalCPUCount": MAX_COUNT,
}
THREADED_TYPES = ("openmp", "threads")
_LARGEST_SQUARE_ROOT = 1024
_THREAD_LIST = re.compile(r"\s*[1-9]\d{0,7}\s*(?:,\s*[1-9]\d{0,7}\s*)*", re.ASCII)


@dataclass(frozen=True)
class _Sizes:
    """What one level allows, once its topology is applied."""

    number: int
    level: Level
    allowed: Counts
    squeezed: Counts
    usual: int
    open_bottom: int | None


def gather_demand(job: Job, host_count: int, notes: Notes) -> Demand:
    """A term that is refused is left out, so that the rest can still be checked."""
    application, spmd = job.application, job.application.spmd
    terms = _resource_terms(job, notes)
    open_bottoms = {
        name: terms[name].least
        for name in COUNT_ELEMENTS
        if name in terms and terms[name].greatest == UNBOUNDED
    }
    if host_count:
        terms["CandidateHosts"] = Counts.span(1, host_count)
    process_level, thread_levels = _levels(application, notes)
    starts_once = not spmd and not has_process_level(application)
    processes = ONE if starts_once else _processes(application, process_level, notes)
    terms[PROCESSES] = processes or (process_level.allowed if process_level else ANY)
    if process_level and process_level.open_bottom:
        open_bottoms[PROCESSES] = process_level.open_bottom
    demand = Demand(
        terms=terms,
        threads=_threads(application, thread_levels, bool(_cpu_terms(terms)), notes),
        actual="processes"
        if spmd and spmd.processes == "actual"
        else "threads"
        if spmd and spmd.threads == "actual"
        else None,
        fills=processes is None,
        starts_once=starts_once,
        shrinks=bool(process_level and process_level.level.malleable),
        open_bottoms=open_bottoms,
    )
    if demand.actual and application.parallel:
        notes.refuse(
            "Levels", "cannot stand beside an SPMD count that is read from the allocation", "remove one"
        )
        demand = replace(demand, threads=demand.threads[:1])
    per_host = _per_host(job, demand)
    return replace(demand, terms=terms | {PER_HOST: Counts.of(per_host)}) if per_host else demand


def has_process_level(application: Application) -> bool:
    return application.parallel is not None and application.parallel.type not in THREADED_TYPES


def amount_counts(allowed: Range) -> Counts:
    """Whole bytes or seconds. A single value between two is rounded up."""
    points = [
        math.ceil(min(part.low, UNBOUNDED + 1))
        for part in allowed.intervals
        if part.is_point and part.low > 0
    ]
    return Counts.within(allowed, least=0) | Counts.of(*points).up_to(UNBOUNDED)


def _cpu_terms(terms: dict[str, Counts]) -> set[str]:
    return {"IndividualCPUCount", "TotalCPUCount"} & terms.keys()


def _resource_terms(job: Job, notes: Notes) -> dict[str, Counts]:
    terms = {}
    for name, allowed in stated_ranges(job.resources).items():
        if name in COUNT_ELEMENTS:
            counts = _counts(name, allowed, COUNT_ELEMENTS[name], notes)
        elif name.endswith(PAIRED_AMOUNTS):
            if not (counts := amount_counts(allowed)):
                notes.refuse(name, f"{allowed} is not an amount that a machine can have")
        else:
            continue
        if counts:
            terms[name] = counts
    return terms


def _counts(name: str, allowed: Range, most: int, notes: Notes, of: str | None = None) -> Counts | None:
    counts = Counts.within(allowed)
    if min(part.low for part in allowed.intervals) > most or (counts and counts.least > most):
        notes.refuse(name, f"{allowed} is above the limit of {most:,}", of=of)
    elif not counts:
        notes.refuse(name, f"{allowed} allows no whole number of at least 1", "give a whole number", of)
    else:
        return counts if counts.greatest == UNBOUNDED else counts.up_to(most)
    return None


def _levels(application: Application, notes: Notes) -> tuple[_Sizes | None, list[_Sizes]]:
    if not application.parallel:
        return None, []
    kind, levels = application.parallel.type, application.parallel.levels
    if kind == "mpi_openmp" and len(levels) == 1:
        notes.refuse("Levels", "is 1, but mpi_openmp has processes and threads", "describe both, or use mpi")
    first_of_threads = 2 if has_process_level(application) else 1
    sizes = [
        _sizes(number, level, number >= first_of_threads, notes) for number, level in enumerate(levels, 1)
    ]
    return (sizes[0], sizes[1:]) if first_of_threads == 2 else (None, sizes)


def _sizes(number: int, level: Level, of_threads: bool, notes: Notes) -> _Sizes:
    of, pattern = str(number), _topology(level.topology)
    stated = None if level.parallelism is None else as_range(level.parallelism)
    counts = (_counts("Parallelism", stated, MAX_COUNT, notes, of) if stated else None) or ANY
    exact = stated is not None and all(map(_is_one_number, stated.intervals))
    if level.topology == "explicit" and not exact:
        notes.refuse(
            "Topology", "explicit needs a Parallelism of Exact values", "list them, or use unrestricted", of
        )
    allowed = (Counts.span(1, counts.greatest) if level.malleable and exact else counts) & pattern
    if level.topology == "explicit" and counts.varies:
        allowed = counts
    if not allowed:
        notes.refuse(
            "Topology", f"{level.topology} allows none of the Parallelism, {counts}", "change one", of
        )
        allowed = counts
    return _Sizes(
        number,
        level,
        allowed,
        squeezed=allowed | pattern.up_to(allowed.least) if level.malleable and of_threads else allowed,
        usual=allowed.at_least(counts.least) or allowed.greatest,
        open_bottom=counts.least if stated and counts.greatest == UNBOUNDED else None,
    )


def _is_one_number(part: Interval) -> bool:
    return part.high - part.low < 1


def _topology(name: str) -> Counts:
    if name == "power2":
        return Counts.of(*(2**power for power in range(MAX_COUNT.bit_length())))
    if name == "square":
        return Counts.of(*(root**2 for root in range(1, _LARGEST_SQUARE_ROOT + 1)))
    return ANY


def _processes(application: Application, level: _Sizes | None, notes: Notes) -> Counts | None:
    """None where no element counts them."""
    spmd = application.spmd
    if spmd and application.parallel and not level:
        notes.refuse(
            "ApplType",
            f"{application.parallel.type} has no processes, but SPMDApplication does",
            "remove one",
        )
    if spmd and isinstance(spmd.processes, int):
        if level and spmd.processes not in level.allowed:
            notes.refuse("NumberOfProcesses", _disagreement(spmd.processes, level), "make them agree")
        return (
            level.allowed.up_to(spmd.processes) or ONE
            if level and level.level.malleable
            else Counts.of(spmd.processes)
        )
    return level.allowed if level and level.level.parallelism is not None else None


def _threads(
    application: Application, levels: list[_Sizes], cpus_stated: bool, notes: Notes
) -> tuple[Threads, ...]:
    element, counts = _thread_counts(application, notes)
    if not levels:
        return tuple(Threads.rigid(Counts.of(count)) for count in counts or [1])
    of = "OMP_NUM_THREADS" if element == "Environment" else None
    if len(counts) > len(levels):
        notes.refuse(element, f"has {len(counts)} levels of threads, but Levels leaves {len(levels)}", of=of)
    threads = []
    for level, count in zip(levels, [*counts, *[None] * len(levels)], strict=False):
        if count is None:
            fixed = level.level.parallelism is None and not cpus_stated
            allowed = ONE if fixed else level.allowed
            threads.append(
                Threads(allowed, level.usual, allowed if fixed else level.squeezed, level.open_bottom)
            )
            continue
        if count not in level.allowed:
            notes.refuse(element, f"{of or 'the count'} {_disagreement(count, level)}", "make them agree", of)
        allowed = (level.level.malleable and level.squeezed.up_to(count)) or Counts.of(count)
        threads.append(Threads(allowed, count, allowed))
    return tuple(threads)


def _thread_counts(application: Application, notes: Notes) -> tuple[str, list[int]]:
    """The threads that ThreadsPerProcess or OMP_NUM_THREADS give, and which of the two gives them."""
    stated = application.spmd.threads if application.spmd else None
    text = application.environment.get("OMP_NUM_THREADS")
    if text is None:
        return "ThreadsPerProcess", [stated] if isinstance(stated, int) else []
    if not (isinstance(text, str) and _THREAD_LIST.fullmatch(text)):
        cause = f"OMP_NUM_THREADS is {text!r}, which is not a count of threads"
        notes.refuse("Environment", cause, "give a number, or remove it", "OMP_NUM_THREADS")
        return "Environment", []
    counts = [int(count) for count in text.split(",")]
    if stated is not None and stated != math.prod(counts):
        cause = f"OMP_NUM_THREADS is {text.strip()}, but ThreadsPerProcess is {stated}"
        notes.refuse("Environment", cause, "remove one", "OMP_NUM_THREADS")
    return "Environment", counts[:1] if stated == "actual" else counts


def _disagreement(count: int, level: _Sizes) -> str:
    return f"{count} disagrees with the Parallelism of level {level.number}, which allows {level.allowed}"


def _per_host(job: Job, demand: Demand) -> int | None:
    spmd, resources = job.application.spmd, job.resources
    if spmd and spmd.processes_per_host:
        return spmd.processes_per_host
    if demand.actual == "threads" and (demand.fills or "TotalResourceCount" not in demand.terms):
        return 1
    # With GPUs counted both ways, as many processes go on a node as it has GPUs for.
    if resources.individual_gpu_count and resources.gpus_per_process and not demand.starts_once:
        fit = max(1, resources.individual_gpu_count // resources.gpus_per_process)
        if demand.fills or demand.processes.varies or "TotalResourceCount" not in demand.terms:
            return fit
    return None
