"""Plans a job whose program is a job script: it runs once, in an allocation for the tasks that it starts."""

from ..frozen import replace
from ..model.counts import Counts, ceil_div
from ..model.job import Job, Spmd
from ..model.plan import Tasks
from ..model.ranges import as_range
from ..model.report import Fate
from ..model.script import OWN_TASKS
from ..model.vocabulary import MAX_COUNT
from .notes import Notes, plural


def stated_tasks(job: Job, notes: Notes) -> Tasks | None:
    """The counts that the script states. None for a job that has no script."""
    application, resources = job.application, job.resources
    spmd = application.spmd or Spmd(variation=OWN_TASKS)
    if not application.script:
        return None
    for element, is_stated in (
        ("Executable", application.executable),
        ("ApplType", application.parallel),
        ("TotalCPUCount", resources.total_cpu_count),
        ("SPMDVariation", spmd.variation != OWN_TASKS or "actual" in (spmd.processes, spmd.threads)),
    ):
        if is_stated:
            mend = (
                f"remove it, and count the script's tasks in an SPMDApplication of the variation {OWN_TASKS}"
            )
            notes.refuse(element, "cannot stand beside a Script, which starts its own programs", mend)
    nodes, cpus = (
        None if amount is None else Counts.within(as_range(amount)).up_to(MAX_COUNT) or None
        for amount in (resources.total_resource_count, resources.individual_cpu_count)
    )
    return Tasks(
        nodes=nodes,
        count=spmd.processes if isinstance(spmd.processes, int) else None,
        per_node=spmd.processes_per_host,
        threads=spmd.threads if isinstance(spmd.threads, int) else None,
        cpus_per_node=cpus.least if cpus else None,
    )


def at_least_size(job: Job, tasks: Tasks) -> Job:
    """The job with one size for the solver, filled in as the schedulers fill in what a script leaves out."""
    nodes, per_node = tasks.nodes.least if tasks.nodes else None, tasks.per_node
    count = tasks.count or (nodes or 1) * (per_node or 1)
    if tasks.nodes and nodes:
        enough = ceil_div(count, per_node) if per_node else 1
        nodes = min(tasks.nodes.at_least(enough) or nodes, count)
        # Beside a count of tasks, the count for each node is only the most that a node may get.
        per_node = per_node if nodes <= enough else None
    spmd = Spmd(variation=OWN_TASKS, processes=count, processes_per_host=per_node, threads=tasks.threads)
    # These are for the script to read. They size nothing.
    environment = {
        name: text for name, text in job.application.environment.items() if name != "OMP_NUM_THREADS"
    }
    return replace(
        job,
        application=replace(job.application, spmd=spmd, parallel=None, environment=environment),
        resources=replace(job.resources, total_resource_count=nodes or job.resources.total_resource_count),
    )


def note_tasks(tasks: Tasks, takes_ranges: bool, notes: Notes) -> None:
    notes.add("SPMDVariation", Fate.SCRIPT, "the script runs once, and starts its tasks itself")
    notes.add("NumberOfProcesses", Fate.SCHEDULER, f"room for {plural(tasks.count, 'task')}")
    notes.add("ProcessesPerHost", Fate.SCHEDULER, f"room for {plural(tasks.per_node, 'task')} on each node")
    notes.add("ThreadsPerProcess", Fate.SCHEDULER, f"{plural(tasks.threads, 'CPU')} for each task")
    if tasks.nodes and tasks.nodes.varies and takes_ranges:
        notes.add(
            "TotalResourceCount", Fate.SCHEDULER, f"{tasks.nodes} nodes, the most that are free at start"
        )
    elif tasks.nodes and tasks.nodes.varies:
        notes.warn(
            "TotalResourceCount", Fate.ADJUSTED, "this scheduler takes no range, so the least is asked for"
        )
