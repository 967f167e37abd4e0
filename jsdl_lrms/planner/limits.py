"""Wall time, CPU time and the POSIX limits."""

from ..model.counts import UNBOUNDED, ceil_div
from ..model.job import Job
from ..model.plan import Shape, TimeWarning, Ulimit
from ..model.report import Fate
from ..model.site import Queue, Site
from ..model.vocabulary import LIMITS, MAX_SECONDS
from .amounts import fills_whole_nodes
from .demand import Demand
from .notes import Notes, plural

DEFAULT_WARNING_TIME = 60
# Linux counts a limit of CPU time in nanoseconds, in 64 bits.
MAX_CPU_SECONDS = 2**63 // 10**9
# The flag of bash's ulimit, and how many of the element's units make one of its own.
_ULIMITS = {
    "FileSizeLimit": ("f", 1024),
    "CoreDumpLimit": ("c", 1024),
    "DataSegmentLimit": ("d", 1024),
    "LockedMemoryLimit": ("l", 1024),
    "OpenDescriptorsLimit": ("n", 1),
    "StackSizeLimit": ("s", 1024),
    "ProcessCountLimit": ("u", 1),
    "VirtualMemoryLimit": ("v", 1024),
}


def decide_wall_time(
    job: Job,
    override: int | None,
    demand: Demand,
    shape: Shape | None,
    site: Site,
    queue: Queue,
    notes: Notes,
) -> int | None:
    stated = {"WallTime": job.resources.wall_time, "WallTimeLimit": job.application.limits.wall_time}
    if site.cpu_time_is_wall_time:
        cpus = shape.total_cpus if shape else 1
        for element, sharers in (("IndividualCPUTime", 1), ("TotalCPUTime", cpus)):
            if allowed := demand.terms.get(element):
                stated[element] = ceil_div(
                    allowed.least if allowed.greatest == UNBOUNDED else allowed.greatest, sharers
                )
    given = {element: seconds for element, seconds in stated.items() if seconds is not None}
    default = site.defaults.wall_time and min(site.defaults.wall_time, queue.max_wall_time or MAX_SECONDS)
    is_timed = job.resources.execution_times or job.resources.execution_increment_step
    limit = override or min(given.values(), default=None if is_timed else default)
    for element, seconds in given.items():
        if not 0 < seconds <= MAX_SECONDS:
            notes.refuse(
                element, f"{seconds} is not between a second and ten years", "change it, or remove it"
            )
        elif seconds != limit:
            why = "the call's wall time replaces it" if override else "a shorter limit prevails"
            notes.add(element, Fate.ADJUSTED, f"{plural(limit, 'second')}: {why}")
        elif element.endswith("CPUTime"):
            notes.add(
                element, Fate.ADJUSTED, f"{plural(limit, 'second')} of wall time, as this site reads it"
            )
        else:
            notes.add(element, Fate.SCRIPT, f"TERM after {plural(limit, 'second')}, KILL {site.grace} later")
    return limit


def decide_warning(job: Job, wall_time: int | None, notes: Notes) -> TimeWarning | None:
    signal, seconds = job.resources.warning_signal, job.resources.warning_time
    seconds = DEFAULT_WARNING_TIME if seconds is None else seconds
    if not signal:
        if job.resources.warning_time is not None:
            notes.refuse("WarningTime", "names no signal to send", "add a WarningSignal")
        return None
    for element in ("WarningSignal", "WarningTime"):
        notes.add(element, Fate.SCRIPT, f"{signal} is sent {plural(seconds, 'second')} before the time limit")
    if not wall_time:
        notes.refuse("WarningSignal", "the job has no wall time to be warned of", "give it one")
    elif seconds >= wall_time:
        # At the very start, the application could not have set its trap.
        seconds = wall_time // 2
        notes.warn("WarningSignal", Fate.ADJUSTED, "would come before the start, so it is sent at half time")
    return TimeWarning(signal, seconds)


def decide_ulimits(job: Job, demand: Demand, shape: Shape, site: Site, notes: Notes) -> tuple[Ulimit, ...]:
    limits, ulimits = job.application.limits, []
    for element, (flag, unit) in _ULIMITS.items():
        if (value := getattr(limits, LIMITS[element])) is not None:
            ulimits.append(Ulimit(flag=flag, value=ceil_div(value, unit)))
            detail = f"ulimit -{flag} {ulimits[-1].value} for each process"
            notes.add(
                element,
                *((Fate.ADJUSTED, f"{detail}, in whole KiB") if value % unit else (Fate.SCRIPT, detail)),
            )
    if limits.pipe_size is not None:
        notes.unchecked("PipeSizeLimit", "Linux has no such limit for a process")
    if limits.thread_count is not None:
        notes.add(
            "ThreadCountLimit", Fate.ADJUSTED, "sets OMP_THREAD_LIMIT; threads of other kinds are not limited"
        )
        if job.application.environment.get("OMP_THREAD_LIMIT", str(limits.thread_count)) != str(
            limits.thread_count
        ):
            notes.refuse(
                "Environment",
                "OMP_THREAD_LIMIT disagrees with ThreadCountLimit",
                "remove one",
                "OMP_THREAD_LIMIT",
            )
        if limits.thread_count < shape.thread_count:
            cause = f"{limits.thread_count} is below the {plural(shape.thread_count, 'thread')} of a process"
            notes.refuse("ThreadCountLimit", cause, "change one of them")
    return (*ulimits, *_cpu_time(job, demand, shape, site, notes))


def _cpu_time(job: Job, demand: Demand, shape: Shape, site: Site, notes: Notes) -> list[Ulimit]:
    """CPU time can only be limited process by process, so a node's or a job's is shared out equally."""
    limits = {}
    if (seconds := job.application.limits.cpu_time) is not None:
        limits["CPUTimeLimit"] = Ulimit(flag="t", value=seconds)
    for element in () if site.cpu_time_is_wall_time else ("IndividualCPUTime", "TotalCPUTime"):
        allowed = demand.terms.get(element)
        if allowed and allowed.greatest == UNBOUNDED:
            notes.unchecked(
                element, "has no upper bound, so it sets no limit", "to ask for time, use WallTime"
            )
        elif allowed and element == "TotalCPUTime":
            limits[element] = Ulimit(flag="t", value=allowed.greatest, shared=shape.processes.greatest > 1)
        elif allowed and shape.nodes and fills_whole_nodes(job, shape):
            limits[element] = Ulimit(flag="t", value=allowed.greatest * shape.nodes.greatest, shared=True)
        elif allowed:
            limits[element] = Ulimit(flag="t", value=ceil_div(allowed.greatest, shape.usual_crowd))
    for element, limit in limits.items():
        if limit.value // (shape.least_processes if limit.shared else 1) > MAX_CPU_SECONDS:
            notes.refuse(element, "is more CPU time than can be counted", "remove it")
        elif not limit.value:
            notes.refuse(element, "nothing can run in 0 seconds", "give a time, or remove it")
        elif element == "CPUTimeLimit" or shape.processes.greatest == 1:
            notes.add(element, Fate.SCRIPT, f"ulimit -t {limit.value} for each process")
        else:
            notes.add(element, Fate.ADJUSTED, "each process is limited to an equal share, by ulimit -t")
    return list(limits.values())
