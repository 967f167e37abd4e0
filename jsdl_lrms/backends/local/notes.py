"""What becomes of the elements that only a scheduler could enforce."""

from collections.abc import Iterator

from ...model.plan import Note, Plan
from ...model.report import Fate
from ...planner.notes import plural

_NO_SCHEDULER = "the local back end has no scheduler"
# Any of these can be why a job needs several nodes; the first that it has is the likeliest.
_SPREADING = ("TotalResourceCount", "ProcessesPerHost", "IndividualCPUCount", "IndividualGPUCount")


def local_notes(plan: Plan) -> Iterator[Note]:
    yield from _shape(plan)
    for element in ("JobName", "JobProject", "Project"):
        yield Note(element, Fate.INFORMATIONAL, "nothing is queued or charged")
    yield Note("MaxRunning", Fate.SCHEDULER, "the most members of a sweep that run at once")
    yield Note("StartTime", Fate.INFORMATIONAL, "the job starts at once")
    if plan.placement.start:
        yield Note("StartTime", Fate.REFUSED, f"the job would start at once: {_NO_SCHEDULER}", "remove it")
    yield Note("Rerunnable", Fate.INFORMATIONAL, "a local job never starts twice")
    yield Note("ExclusiveExecution", Fate.INFORMATIONAL, "the machine is shared")
    for elements, detail in _unenforced(plan).items():
        for element in sorted(plan.elements.intersection(elements)):
            yield Note(element, Fate.UNCHECKED, f"{detail}: {_NO_SCHEDULER}", warn=True)


def _shape(plan: Plan) -> Iterator[Note]:
    shape = plan.shape
    if shape.nodes and shape.nodes.least > 1:
        element = next((name for name in _SPREADING if name in plan.elements), "Resources")
        cause = f"the job needs {shape.nodes.least} nodes, and the local back end has one"
        yield Note(element, Fate.REFUSED, cause, "make it fit one node, or use a cluster")
    yield Note("TotalResourceCount", Fate.SITE, "one node, this machine")
    for element in ("IndividualCPUCount", "TotalCPUCount"):
        detail = f"the launch is sized for {plural(shape.total_cpus, 'CPU')}, but none is reserved"
        yield Note(element, Fate.ADJUSTED, detail)
    yield Note("HostName", Fate.SITE, "the job runs only if this machine is among the candidates")


def _unenforced(plan: Plan) -> dict[tuple[str, ...], str]:
    placement, amounts = plan.placement, plan.amounts
    applies = {
        ("IndividualPhysicalMemory", "TotalPhysicalMemory", "MemoryLimit", "MemoryPerCPU", "MemoryPerGPU"): (
            amounts.memory_per_node or amounts.memory_per_cpu or amounts.memory_per_gpu,
            "memory is neither reserved nor limited",
        ),
        ("IndividualDiskSpace", "TotalDiskSpace"): (amounts.disk_per_node, "no disk space is reserved"),
        ("IndividualGPUCount", "GPUsPerProcess", "TotalGPUCount", "GPUType"): (
            True,
            "GPUs are neither counted nor reserved",
        ),
        ("Queue", "QoS", "Reservation", "SchedulerOption", "MailTo", "MailOn"): (True, "has no effect"),
        ("Constraint", "ThreadsPerCore", "HostResource", "ExcludedHost"): (
            True,
            "is not held against this machine",
        ),
        ("OperatingSystemName", "OperatingSystemVersion", "CPUArchitectureName"): (
            placement.features,
            "the site's features are not held against this machine",
        ),
        ("ExclusiveExecution",): (placement.exclusive, "other processes may share the machine"),
    }
    return {elements: detail for elements, (asked, detail) in applies.items() if asked}
