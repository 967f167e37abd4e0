"""What a control job or a transfer job asks for: the least that its site takes from any job. Pure."""

from collections.abc import Sequence

from ..frozen import replace
from ..model.cluster import Cluster
from ..model.counts import ceil_div
from ..model.job import Resources
from ..model.plan import Plan


def idle_resources(
    served: Plan, queue: str | None, seconds: int | None, cluster: Cluster, options: Sequence[str]
) -> list[Resources]:
    """Return what a job of ours could ask for on behalf of `served`, with the likeliest first.

    Those after the first are for sites that demand more than their scheduler shows.
    """
    placement, amounts = served.placement, served.amounts
    is_beside = queue == placement.queue

    def least(qos: str | None) -> Resources:
        limits = cluster.limits_of(queue, placement.account, qos)
        nodes = limits.min_nodes or 1
        return Resources(
            queue=queue,
            qos=qos,
            project=placement.project,
            reservation=placement.reservation if is_beside else None,
            wall_time=min(filter(None, (seconds, limits.max_wall_time)), default=None),
            total_resource_count=nodes if nodes > 1 else None,
            individual_cpu_count=limits.min_cpus and ceil_div(limits.min_cpus, nodes),
            individual_physical_memory=limits.min_memory and ceil_div(limits.min_memory, nodes),
            individual_gpu_count=limits.min_gpus and ceil_div(limits.min_gpus, nodes),
            scheduler_options=options,
        )

    choices = [least(placement.qos)]
    if not is_beside:
        choices += [least(qos) for qos in {served.site.defaults.qos} - {placement.qos}]
    has_gpus = amounts.gpus_per_node or amounts.gpus_per_process or amounts.total_gpus
    if is_beside and (has_gpus or placement.constraint):
        gpus = choices[0].individual_gpu_count or (1 if has_gpus else None)
        choices.append(
            replace(
                choices[0],
                individual_gpu_count=gpus,
                gpu_type=amounts.gpu_type,
                constraint=placement.constraint,
            )
        )
    return choices
