"""A plan as Slurm's options."""

import re
from collections.abc import Iterator

from ...model.counts import Counts
from ...model.plan import Note, Plan, Shape, Tasks
from ...model.report import Fate
from ...model.timing import LEAST_TIME_ELEMENTS
from ...model.tracking import SubmitParams
from ..base import Directive, Request
from ..dependencies import dependency_list
from .extras import extra_notes, extra_options, generic_resources, host_features
from .options import refused_launcher_options, with_extra_directives
from .srun import srun_context

_NODES = ("TotalResourceCount",)
_CPUS = ("IndividualCPUCount", "TotalCPUCount")
_MEMORY = ("IndividualPhysicalMemory", "TotalPhysicalMemory", "MemoryLimit")
_GPUS = ("IndividualGPUCount", "GPUsPerProcess", "GPUType")
_FEATURES = ("Constraint", "OperatingSystemName", "OperatingSystemVersion", "CPUArchitectureName")
# From this release on, --nodes takes a list of sizes.
_TAKES_LISTS = (23, 2)
_MAX_LISTED_SIZES = 64
_GPU_VARIABLES = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"}
# Slurm's fields for megabytes wrap round, or turn into flags, not far above this.
_MAX_BYTES = 2**50
# Slurm rounds a limit up to a minute, and the time that is left until a deadline down.
_DEADLINE_MARGIN = 120
LOG_NAME = "scheduler-{}.log"


def make_request(plan: Plan, params: SubmitParams | None) -> Request:
    name = re.sub(r"[^\w .+-]", "_", plan.name)[:200]
    planned = (
        Directive("--job-name", name, ("JobName",)),
        *(_tasks(plan, plan.tasks) if plan.tasks else _shape(plan)),
        *_amounts(plan),
        *_times(plan, params),
        *_placement(plan),
        *extra_options(plan),
        *(_tracking(params) if params else ()),
    )
    directives, remarks = with_extra_directives(plan, planned)
    # A stored job has had its report.
    notes = (
        () if params else (*_notes(plan, name), *extra_notes(plan), *remarks, *refused_launcher_options(plan))
    )
    return Request(directives=directives, notes=notes, context=srun_context(plan))


def duration(seconds: int) -> str:
    # With all its fields, since Slurm reads two as minutes and seconds.
    return f"{seconds // 86400}-{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _shape(plan: Plan) -> Iterator[Directive]:
    shape = plan.shape
    # With no launcher, the only Parallelism is that of threads.
    levels = ("Parallelism",)
    of_processes, of_threads = (levels, ()) if plan.launch.launchers else ((), levels)
    if shape.nodes:
        yield Directive(
            "--nodes", _sizes(shape.nodes, plan), (*_NODES, *levels) if shape.moldable else _NODES
        )
    if shape.moldable:
        # With a task count, 22.05 grants the least of a range, and later releases refuse to shrink the job.
        yield Directive("--mincpus", str(shape.cpus_per_node), _CPUS)
        return
    processes, threads = ("NumberOfProcesses", *of_processes), ("ThreadsPerProcess", *of_threads)
    if shape.nodes and shape.cpus_per_node:
        each = shape.per_node or 1
        alike = shape.cpus_per_node % each == 0 and shape.least_processes == shape.nodes.least * each
        tasks = shape.cpus_per_node if plan.slot_for_each_cpu else each if alike else 1
        yield Directive("--ntasks", str(shape.nodes.least * tasks), processes)
        yield Directive("--ntasks-per-node", str(tasks), ("ProcessesPerHost",))
        yield Directive("--cpus-per-task", str(shape.cpus_per_node // tasks), (*_CPUS, *threads))
        return
    yield Directive("--ntasks", str(_slots(shape)), (*processes, "TotalCPUCount"))
    if shape.per_node and shape.slots == shape.least_processes:
        yield Directive("--ntasks-per-node", str(shape.per_node), ("ProcessesPerHost",))
    elif shape.per_node:
        yield Directive("--mincpus", str(shape.least_cpus_on_a_node), ("ProcessesPerHost",))
    yield Directive("--cpus-per-task", str(shape.slot_cpus), ("TotalCPUCount", *threads))


def _tasks(plan: Plan, tasks: Tasks) -> Iterator[Directive]:
    """Only what a job script states, since its srun and mpirun go by what was asked for."""
    shape = plan.shape
    nodes = tasks.nodes or (shape.nodes if plan.site.count_nodes else None)
    # Given whole nodes and no count, Slurm would tell an MPI of a task for each CPU.
    count = tasks.count or (None if plan.has_own_script or tasks.per_node else shape.least_processes)
    is_uneven = tasks.cpus_per_node and tasks.cpus_per_node > (tasks.cpus_each or 1) * (tasks.per_node or 1)
    for option, value, because in (
        ("--nodes", nodes and _sizes(nodes, plan), _NODES),
        ("--ntasks", count, ("NumberOfProcesses",)),
        ("--ntasks-per-node", tasks.per_node, ("ProcessesPerHost",)),
        ("--cpus-per-task", tasks.cpus_each, ("ThreadsPerProcess", *_CPUS)),
        ("--mincpus", is_uneven and tasks.cpus_per_node, _CPUS),
    ):
        if value:
            yield Directive(option, str(value), because)


def _slots(shape: Shape) -> int:
    # Asked for 9 tasks at 4 to a node, 24.11 grants 3+3+3. Only full hosts are sure to hold 4+4+1.
    if shape.nodes and shape.per_node and not shape.cpus_per_node and shape.slots == shape.least_processes:
        return shape.nodes.least * shape.per_node
    return shape.slots


def _sizes(nodes: Counts, plan: Plan) -> str:
    if not nodes.varies:
        return str(nodes.least)
    count = sum(high - low + 1 for low, high in nodes.runs)
    if len(nodes.runs) > 1 and count <= _MAX_LISTED_SIZES and _takes_lists(plan):
        return ",".join(map(str, nodes))
    return f"{nodes.least}-{nodes.greatest}"


def _takes_lists(plan: Plan) -> bool:
    return plan.cluster is not None and plan.cluster.version >= _TAKES_LISTS


def _amounts(plan: Plan) -> Iterator[Directive]:
    amounts = plan.amounts
    for option, amount, because in (
        ("--mem", amounts.memory_per_node, _MEMORY),
        ("--mem-per-cpu", amounts.memory_per_cpu, (*_MEMORY, "MemoryPerCPU")),
        ("--mem-per-gpu", amounts.memory_per_gpu, ("MemoryPerGPU",)),
        ("--tmp", amounts.disk_per_node, ("IndividualDiskSpace", "TotalDiskSpace")),
    ):
        if amount:
            yield Directive(option, f"{amount // 2**20}M", because)
    kind = f"{amounts.gpu_type}:" if amounts.gpu_type else ""
    gpus = [f"gpu:{kind}{amounts.gpus_per_node}"] if amounts.gpus_per_node else []
    if gres := ",".join([*gpus, *generic_resources(plan)]):
        yield Directive("--gres", gres, (*(_GPUS if gpus else ()), "HostResource"))
    if amounts.gpus_per_process and (plan.tasks or not gpus):
        yield Directive("--gpus-per-task", f"{kind}{amounts.gpus_per_process}", _GPUS)
    if amounts.total_gpus:
        yield Directive("--gpus", f"{kind}{amounts.total_gpus}", ("TotalGPUCount", "GPUType"))


def _times(plan: Plan, params: SubmitParams | None) -> Iterator[Directive]:
    # With no limit of the job's own, a deadline would become one.
    if not plan.wall_time:
        return
    yield Directive("--time", duration(plan.wall_time), plan.timing.limit_elements)
    if least := plan.timing.least_wall_time:
        yield Directive("--time-min", duration(least), LEAST_TIME_ELEMENTS)
    if start := plan.latest_start(params.submitted if params else None):
        # Slurm removes a job that could no longer end by then.
        seconds = start + plan.wall_time + _DEADLINE_MARGIN
        yield Directive("--deadline", f"now+{seconds}", ("WaitingTime", "Deadline"))


def _placement(plan: Plan) -> Iterator[Directive]:
    placement = plan.placement
    if not plan.has_own_script or "ThreadsPerCore" in plan.elements:
        yield Directive("--threads-per-core", str(placement.threads_per_core), ("ThreadsPerCore",))
    constraint, features = placement.constraint, (*placement.features, *host_features(plan))
    if constraint and features and "|" in constraint and "[" not in constraint:
        constraint = f"({constraint})"
    for option, value, because in (
        ("--partition", placement.queue, ("Queue",)),
        ("--account", placement.account, ("JobProject",)),
        ("--qos", placement.qos, ("QoS",)),
        ("--reservation", placement.reservation, ("Reservation",)),
        ("--constraint", "&".join(filter(None, (constraint, *features))), _FEATURES),
    ):
        if value:
            yield Directive(option, value, because)
    if placement.hosts:
        yield from _hosts(plan)
    elif placement.excluded_hosts:
        yield Directive("--exclude", ",".join(placement.excluded_hosts), ("ExcludedHost",))
    if placement.exclusive:
        yield Directive("--exclusive", None, ("ExclusiveExecution",))
    yield Directive("--requeue" if placement.rerunnable else "--no-requeue", None, ("Rerunnable",))


def _hosts(plan: Plan) -> Iterator[Directive]:
    hosts, nodes = plan.placement.hosts, plan.shape.nodes
    known = plan.cluster.host_names if plan.cluster else ()
    if not known or (nodes and nodes.least == len(hosts)):
        yield Directive("--nodelist", ",".join(hosts), ("HostName", "ExcludedHost"))
    # --nodelist means all of them, or as many as it can get; only --exclude says "choose from these".
    elif others := [name for name in known if name not in hosts]:
        yield Directive("--exclude", ",".join(others), ("HostName",))


def _tracking(params: SubmitParams) -> Iterator[Directive]:
    yield Directive("--chdir", params.folder)
    yield Directive("--output", f"{params.folder.replace('%', '%%')}/{LOG_NAME.format('%j')}")
    yield Directive("--open-mode", "append")
    if params.held:
        yield Directive("--hold")
    if params.dependencies:
        yield Directive("--dependency", dependency_list(params.dependencies))
        # Else it waits for ever for a job that has failed.
        yield Directive("--kill-on-invalid-dep", "yes")
    # The tag is in the folder's name too: accounting keeps that always, and comments only if told to.
    yield Directive("--comment", f"jsdl-{params.tag}")


def _notes(plan: Plan, name: str) -> Iterator[Note]:
    shape, placement, amounts = plan.shape, plan.placement, plan.amounts
    if name == plan.name:
        yield Note("JobName", Fate.SCHEDULER, "the job's name")
    else:
        yield Note("JobName", Fate.ADJUSTED, f"Slurm is given the name {name}")
    knows_hosts = plan.cluster and plan.cluster.host_names
    if placement.hosts and not knows_hosts and shape.nodes and shape.nodes.least < len(placement.hosts):
        detail = "Slurm could not be asked for its nodes, so this needs release 23.02 or later"
        yield Note("HostName", Fate.ADJUSTED, detail, of="0", warn=True)
    if _slots(shape) > shape.slots and "TotalCPUCount" in plan.elements:
        detail = (
            f"{_slots(shape) * shape.slot_cpus} CPUs, since Slurm cannot be asked for a smaller last host"
        )
        yield Note("TotalCPUCount", Fate.ADJUSTED, detail, warn=True)
    if any(launcher.pmi for launcher in plan.launch.launchers.values()):
        for variable in plan.command.environment.keys() & _GPU_VARIABLES:
            detail = f"where Slurm manages GPUs, it sets {variable} for each process itself"
            yield Note("Environment", Fate.UNCHECKED, detail, "use GPUsPerProcess", variable, warn=True)
    if amounts.gpu_type and not re.fullmatch(r"[\w.-]+", amounts.gpu_type):
        yield Note("GPUType", Fate.REFUSED, f"{amounts.gpu_type!r} is not the name of a type of GPU")
    if (
        max(amounts.memory_per_node or 0, amounts.memory_per_cpu or 0, amounts.disk_per_node or 0)
        > _MAX_BYTES
    ):
        yield Note(
            "Resources", Fate.REFUSED, "memory and disk are limited to 1 PiB on a node", "ask for less"
        )
