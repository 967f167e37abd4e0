"""Whether a job could ever run. qsub has no trial mode, so this judges from the hosts and the limits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...model.errors import Fault, Refused, refusal
from ...model.plan import Plan
from ...planner.placement import usable_hosts
from .chunks import Chunk, megabytes
from .pbsnodes import Survey
from .replies import Attributes, quantity
from .request import duration, features_of, planned_chunks, queue_of


def judge(plan: Plan, survey: Survey) -> str:
    name = (queue_of(plan) or survey.cluster.default_queue or "").partition("@")[0]
    if name not in survey.queues:
        cause = f"PBS has no queue {name}" if name else "PBS has no default queue"
        raise refusal(cause, f"use one of {', '.join(survey.queues)}")
    queue, chunks = survey.queues[name], planned_chunks(plan)
    routes = queue.get("queue_type") == "Route"
    causes = [] if queue.get("enabled") == "True" else [f"the queue {name} takes no jobs"]
    causes += _broken_limits(plan, chunks, name, {**survey.server, **queue})
    causes += _missing_hosts(plan, chunks, None if routes else name, survey)
    if causes:
        raise Refused(*(Fault(cause=f"PBS could never run the job: {cause}") for cause in causes))
    remarks = ["; it is stopped for now"] * (queue.get("started") != "True")
    remarks += ["; the limits of the queues that it routes to were not checked"] * routes
    return f"PBS has hosts for the job, and it is within the limits of the queue {name}{''.join(remarks)}"


def _broken_limits(plan: Plan, chunks: Sequence[Chunk], name: str, limits: Attributes) -> Iterator[str]:
    asked = {
        "walltime": duration(plan.wall_time or 0),
        "nodect": str(sum(chunk.count for chunk in chunks)),
        "ncpus": str(sum(chunk.count * chunk.cpus for chunk in chunks)),
        "mpiprocs": str(sum(chunk.count * chunk.processes for chunk in chunks)),
        "mem": megabytes(sum(chunk.count * chunk.memory for chunk in chunks)),
        "ngpus": str(sum(chunk.count * chunk.gpus for chunk in chunks)),
    }
    for resource, text in asked.items():
        for kind, sign, words in (("max", 1, "at most"), ("available", 1, "in all"), ("min", -1, "at least")):
            limit = limits.get(f"resources_{kind}.{resource}", "")
            needed, bound = quantity(text), quantity(limit)
            if needed and bound is not None and sign * needed > sign * bound:
                yield f"it asks for {resource}={text}, and the queue {name} takes {limit} {words}"


def _missing_hosts(plan: Plan, chunks: Sequence[Chunk], queue: str | None, survey: Survey) -> Iterator[str]:
    """Hosts that are busy or down count: they may come back."""
    placement = replace(
        plan.placement, queue=queue, features=features_of(plan), constraint=None, threads_per_core=1
    )
    hosts = usable_hosts(placement, replace(survey.cluster, default_queue=None))
    hosts.sort(key=lambda host: (host.gpus, host.cpus, host.memory or 0))
    for chunk in sorted(chunks, key=lambda chunk: (chunk.gpus, chunk.cpus), reverse=True):
        taken = [host for host in hosts if chunk.fits(host)][: chunk.count]
        if len(taken) < chunk.count:
            yield f"it asks for {chunk}, and only {len(taken)} of the hosts could serve"
        names = {host.name for host in taken}
        hosts = [host for host in hosts if host.name not in names]
