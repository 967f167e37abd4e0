"""Puts the members of a sweep or a batch inside workers, and works out what those ask for."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from ..backends.base import Backend
from ..frozen import replace
from ..model.cluster import Cluster
from ..model.counts import Counts, ceil_div
from ..model.errors import Fault
from ..model.plan import Plan
from ..model.vocabulary import MAX_SECONDS
from ..model.workers import Workers
from ..planner.notes import plural
from ..script.size import counts_cpus
from .compiler import Compiler
from .stage import Group, Stage

# For a worker's own start and end.
_MARGIN = 60
# A worker that can queue itself again asks for no more, unless one member needs it.
_LONGEST_TURN = 86400


def in_workers(stage: Stage, compiler: Compiler, most: int, slots: int | None) -> Stage:
    """Returns the stage with its members in at most `most` workers, or with the faults that prevent it."""
    backend, groups, slots = compiler.backend, stage.groups, slots or 1
    if limit := min(filter(None, (each.plan.placement.max_running for each in groups)), default=None):
        slots = min(slots, limit)
        most = min(most, limit // slots)
    causes = obstacles(stage, backend)
    if most < len(groups):
        causes.append("there are too few workers: members that differ in more than text cannot share one")
    cluster = None if causes else compiler.known_cluster()
    causes += (cause for each in groups if slots > 1 for cause in _slot_faults(each.plan, slots, cluster))
    if causes:
        return with_findings(stage, faults=[Fault(cause=cause) for cause in dict.fromkeys(causes)])
    counts = shares([ceil_div(len(each.members or ()), slots) for each in groups], most)
    array_size = backend.site.max_array_size or backend.capabilities.array_size
    groups = [
        replace(each, workers=_workers(each, min(count, array_size), slots, backend, cluster))
        for each, count in zip(groups, counts, strict=True)
    ]
    warnings = dict.fromkeys(warning for each in groups for warning in _warnings(each, backend))
    return with_findings(replace(stage, groups=groups), warnings=list(warnings))


def queued_jobs(stage: Stage) -> int:
    """Returns how many jobs the stage counts as, under a limit on queued jobs."""
    return sum(it.workers.count if it.workers else len(it.members or [it]) for it in stage.groups)


def shares(sizes: Sequence[int], total: int) -> list[int]:
    """Divides `total` in proportion to the sizes. Each gets at least one, and at most its size."""
    if total >= sum(sizes):
        return list(sizes)
    spare, wanted = max(0, total - len(sizes)), [*accumulate((size - 1 for size in sizes), initial=0)]
    return [1 + high - low for low, high in pairwise(spare * each // max(1, wanted[-1]) for each in wanted)]


def worker_plan(member: Plan, workers: Workers) -> Plan:
    """Returns what a worker asks of the scheduler."""
    placement = replace(member.placement, rerunnable=True, max_running=None)
    plan, slots = replace(member, placement=placement, wall_time=workers.wall_time), workers.slots
    if slots == 1:
        return plan
    cpus, amounts = member.shape.total_cpus * slots, member.amounts
    return replace(
        plan,
        shape=replace(member.shape, nodes=Counts.of(1), cpus_per_node=cpus, total_cpus=cpus),
        amounts=replace(
            amounts,
            memory_per_node=amounts.memory_per_node and amounts.memory_per_node * slots,
            disk_per_node=amounts.disk_per_node and amounts.disk_per_node * slots,
        ),
    )


def obstacles(stage: Stage, backend: Backend) -> list[str]:
    """Returns why no number of workers could run the stage's members."""
    site, plans = backend.site, [each.plan for each in stage.groups]
    checks = (
        (not backend.capabilities.workers, "on this back end"),
        (site.untrusted, "at a site that takes untrusted documents"),
        (site.remote_home, "at a site with remote_home"),
        (stage.job.events or any(it.supervised for it in plans), "members that have times or events"),
        (any(it.transfer_jobs for it in plans), "members whose files are moved by transfer jobs"),
        (any(it.shape.moldable for it in plans), "members whose number of nodes is a range"),
        (any(it.warning for it in plans), "members that ask for a signal before their time limit"),
    )
    return [f"workers cannot run {what}" for applies, what in checks if applies]


def _slot_faults(plan: Plan, slots: int, cluster: Cluster | None) -> Iterator[str]:
    """The members of one worker share all that it has, and nothing would keep these apart."""
    shape, amounts = plan.shape, plan.amounts
    is_on_one_node = shape.total_cpus == shape.slot_cpus or (shape.nodes and shape.nodes.greatest == 1)
    for applies, what in (
        (plan.launch.launchers or plan.command.script, "use a launcher, or are a job script"),
        (not is_on_one_node, "may span nodes"),
        (counts_cpus(shape) or plan.launch.binding, "take all of their job's CPUs, or are bound to them"),
        (amounts.gpus_per_node or amounts.gpus_per_process or amounts.total_gpus, "use GPUs"),
        (amounts.host_resources, "ask for a HostResource"),
    ):
        if applies:
            yield f"a worker has only one slot for members that {what}"
    cpus, memory = shape.total_cpus * slots, (amounts.memory_per_node or 0) * slots
    hosts = cluster.hosts if cluster and cluster.version else ()
    if hosts and not any(host.cpus >= cpus and (host.memory or memory) >= memory for host in hosts):
        yield f"no node has the CPUs and the memory for {slots:,} slots"


def _workers(group: Group, count: int, slots: int, backend: Backend, cluster: Cluster | None) -> Workers:
    plan, can, size = group.plan, backend.capabilities, len(group.members or ())
    slots = min(slots, size)
    if not (plan.wall_time and can.kills_scripts):
        return Workers(count=count, slots=slots)
    where, each = plan.placement, plan.wall_time + plan.site.grace
    limits = cluster.limits_of(where.queue, where.account, where.qos) if cluster else None
    queues = (plan.site.queues.get(where.queue or ""), limits)
    needed = ceil_div(size, count * slots) * each + _MARGIN
    longest = max(_LONGEST_TURN, each + _MARGIN) if can.requeues_workers else MAX_SECONDS
    allowed = min(filter(None, (it.max_wall_time for it in queues if it)), default=longest)
    return Workers(count=count, slots=slots, wall_time=max(plan.wall_time, min(needed, longest, allowed)))


def _warnings(group: Group, backend: Backend) -> Iterator[Fault]:
    plan, can, workers = group.plan, backend.capabilities, group.workers
    if workers and can.kills_scripts and not can.requeues_workers:
        turns = ceil_div(len(group.members or ()), workers.count * workers.slots)
        if turns > 1 and (workers.wall_time or 0) <= turns * ((plan.wall_time or 0) + plan.site.grace):
            cause = (
                "a worker's time may run out early, and here it has a successor only if jobs may submit jobs"
            )
            yield Fault(cause=cause, mend="if they may not, `jsdl resubmit --failed` runs the rest")
    if plan.placement.rerunnable:
        yield Fault(cause="a member of a worker runs at most once, although it is Rerunnable")
    if plan.command.script:
        cause = "the members of a worker share its job id"
        yield Fault(cause=cause, mend="the script must name its files by the array's index")


def with_findings(stage: Stage, faults: Sequence[Fault] = (), warnings: Sequence[Fault] = ()) -> Stage:
    """Returns the stage with these in its report, whose summary tells of its workers."""
    report, summary = stage.report, stage.report.summary.partition("; inside ")[0]
    if stage.groups and (workers := stage.groups[0].workers):
        summary += f"; inside {plural(queued_jobs(stage), 'worker')} of {plural(workers.slots, 'slot')}"
    faults, warnings = (*report.faults, *faults), tuple(dict.fromkeys([*report.warnings, *warnings]))
    return replace(stage, report=replace(report, summary=summary, faults=faults, warnings=warnings))
