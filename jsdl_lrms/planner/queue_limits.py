"""The sizes that a job's queue allows, so that a range is not planned past them."""

from ..frozen import replace
from ..model.cluster import Cluster, QueueLimits
from ..model.counts import UNBOUNDED, Counts
from ..model.job import Job
from ..model.plan import Placement
from ..model.report import Fate
from .demand import Demand, SizeLimits, least_amount
from .notes import Notes

_NO_LIMITS = QueueLimits(name="")


def limits_for(placement: Placement, cluster: Cluster | None) -> QueueLimits:
    """Return what the scheduler shows of the limits for a job's queue, account and QoS."""
    return cluster.limits_of(placement.queue, placement.account, placement.qos) if cluster else _NO_LIMITS


def note_sharing(job: Job, limits: QueueLimits, notes: Notes) -> None:
    if job.resources.exclusive_execution is False and limits.whole_nodes:
        detail = f"the queue {limits.name} gives every job whole nodes"
        notes.warn("ExclusiveExecution", Fate.ADJUSTED, detail, "to share nodes, choose another queue")


def within_queue(demand: Demand, job: Job, limits: QueueLimits) -> Demand:
    """Adds the limits that the scheduler shows for the queue. They narrow a range, and refuse nothing."""
    if limits is _NO_LIMITS:
        return demand
    memory = demand.terms.get("IndividualPhysicalMemory")
    by_node = (
        (limits.max_nodes, 1),
        (limits.max_memory, least_amount(memory) if memory else None),
        (limits.max_gpus, job.resources.individual_gpu_count),
    )
    by_process = (
        (limits.max_memory, job.application.limits.memory),
        (limits.max_gpus, job.resources.gpus_per_process),
    )
    return replace(
        demand,
        limits=SizeLimits(
            nodes=_span(limits.min_nodes, *by_node),
            cpus=_span(limits.min_cpus, (limits.max_cpus, 1)),
            processes=_span(None, *by_process),
        ),
    )


def _span(least: int | None, *shared: tuple[int | None, int | None]) -> Counts:
    """From `least` up to as many as each total holds of its share."""
    most = (total // share for total, share in shared if total is not None and share)
    return Counts.span(least or 1, min(most, default=UNBOUNDED))
