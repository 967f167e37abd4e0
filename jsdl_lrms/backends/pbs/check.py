"""Whether a job could ever run. qsub has no trial mode, so this judges from the hosts and the limits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...model.cluster import Host
from ...model.errors import Fault, Refused, refusal
from ...model.plan import Plan
from ...planner.placement import usable_hosts
from ..base import Directive
from .chunks import Chunk, megabytes
from .pbsnodes import Survey
from .replies import Attributes, quantity
from .request import features_of, make_request, planned_chunks


def judge(plan: Plan, survey: Survey) -> str:
    directives = make_request(plan, None).directives
    # Of an option that is given twice, qsub takes the last.
    destination = {each.option: each.value for each in directives}.get("-q") or ""
    name, _, server = destination.partition("@")
    if server:
        return f"nothing was checked, since -q {destination} names a server"
    name = name or survey.cluster.default_queue or ""
    if name not in survey.queues:
        cause = f"PBS has no queue {name}" if name else "PBS has no default queue"
        raise refusal(cause, f"use one of {', '.join(survey.queues)}")
    queue, chunks = survey.queues[name], planned_chunks(plan)
    routes = queue.get("queue_type") == "Route"
    causes = [] if queue.get("enabled") == "True" else [f"the queue {name} takes no jobs"]
    spread_by_site = plan.site.resource_style == "job-wide" and sum(chunk.count for chunk in chunks) > 1
    asked, hosts = _asked(plan, chunks, directives), _hosts(plan, None if routes else name, survey)
    causes += _broken_limits(asked, name, {**survey.server, **queue})
    causes += _missing_totals(asked, hosts) if spread_by_site else _missing_hosts(chunks, hosts)
    if causes:
        raise Refused(*(Fault(cause=f"PBS could never run the job: {cause}") for cause in causes))
    remarks = ["; it is stopped for now"] * (queue.get("started") != "True")
    remarks += ["; the limits of the queues that it routes to were not checked"] * routes
    limits = f"within the limits of the queue {name}{''.join(remarks)}"
    if spread_by_site:
        return (
            f"the job is {limits}; whether PBS has hosts for it was not checked, "
            "since only the site can spread a job-wide request over several"
        )
    return f"PBS has hosts for the job, and it is {limits}"


def _asked(plan: Plan, chunks: Sequence[Chunk], directives: Sequence[Directive]) -> Attributes:
    """The job's totals, whoever set them."""
    settings = ((each.value or "").partition("=") for each in directives if each.option == "-l")
    job_wide = {resource: text for resource, _, text in settings}
    if plan.site.resource_style == "job-wide":
        return job_wide
    return job_wide | {
        "nodect": str(sum(chunk.count for chunk in chunks)),
        "ncpus": str(sum(chunk.count * chunk.cpus for chunk in chunks)),
        "mpiprocs": str(sum(chunk.count * chunk.processes for chunk in chunks)),
        "mem": megabytes(sum(chunk.count * chunk.memory for chunk in chunks)),
        "ngpus": str(sum(chunk.count * chunk.gpus for chunk in chunks)),
    }


def _broken_limits(asked: Attributes, name: str, limits: Attributes) -> Iterator[str]:
    for resource, text in asked.items():
        for kind, sign, words in (("max", 1, "at most"), ("available", 1, "in all"), ("min", -1, "at least")):
            limit = limits.get(f"resources_{kind}.{resource}", "")
            needed, bound = quantity(text), quantity(limit)
            if needed and bound is not None and sign * needed > sign * bound:
                yield f"it asks for {resource}={text}, and the queue {name} takes {limit} {words}"


def _hosts(plan: Plan, queue: str | None, survey: Survey) -> list[Host]:
    """Hosts that are busy or down count: they may come back."""
    placement = replace(
        plan.placement, queue=queue, features=features_of(plan), constraint=None, threads_per_core=1
    )
    hosts = usable_hosts(placement, replace(survey.cluster, default_queue=None))
    return sorted(hosts, key=lambda host: (host.gpus, host.cpus, host.memory or 0))


def _missing_totals(asked: Attributes, hosts: Sequence[Host]) -> Iterator[str]:
    if int(asked["ncpus"]) > (cpus := sum(host.cpus for host in hosts)):
        yield f"it asks for ncpus={asked['ncpus']}, and the hosts that could serve have {cpus} in all"


def _missing_hosts(chunks: Sequence[Chunk], hosts: Sequence[Host]) -> Iterator[str]:
    for chunk in sorted(chunks, key=lambda chunk: (chunk.gpus, chunk.cpus), reverse=True):
        taken = [host for host in hosts if chunk.fits(host)][: chunk.count]
        if len(taken) < chunk.count:
            yield f"it asks for {chunk}, and only {len(taken)} of the hosts could serve"
        names = {host.name for host in taken}
        hosts = [host for host in hosts if host.name not in names]
