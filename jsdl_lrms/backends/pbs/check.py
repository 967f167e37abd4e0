"""Whether a job could ever run. qsub has no trial mode, so this judges from the hosts and the limits."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from ...frozen import replace
from ...model.cluster import Host
from ...model.errors import Fault, Refused, refusal
from ...model.plan import Plan
from ...planner.placement import usable_hosts
from ..base import Directive
from .chunks import Chunk, megabytes
from .limits import Limits, destinations, routes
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
    behind = {each: _refusals(plan, each, survey) for each in destinations(name, survey.queues)}
    taker = next((each for each, causes in behind.items() if not causes), None)
    causes = [] if name in behind else _refusals(plan, name, survey)
    if not taker:
        causes += [*chain(*behind.values())] or [f"the queue {name} routes to no queue that runs jobs"]
    if causes or not taker:
        raise Refused(
            *(Fault(cause=f"PBS could never run the job: {each}") for each in dict.fromkeys(causes))
        )
    if taker not in survey.queues:
        return f"it is within the limits of the queue {name}; {taker}, to which that routes, was not checked"
    is_stopped = any(survey.queues[each].get("started") != "True" for each in (name, taker))
    remarks = [f", to which {name} routes"] * (taker != name) + ["; it is stopped for now"] * is_stopped
    limits = f"within the limits of the queue {taker}{''.join(remarks)}"
    if _is_spread_by_site(plan):
        return (
            f"the job is {limits}; whether PBS has hosts for it was not checked, "
            "since only the site can spread a job-wide request over several"
        )
    return f"PBS has hosts for the job, and it is {limits}"


def _refusals(plan: Plan, name: str, survey: Survey) -> list[str]:
    """Why one queue would never run the job, or pass it on. That of another server may take any job."""
    if not (queue := survey.queues.get(name)):
        return []
    directives, chunks = make_request(plan, None).directives, planned_chunks(plan)
    asked, owner = _asked(plan, chunks, directives), {**survey.owner, **dict(_chosen_owner(directives))}
    causes = [] if queue.get("enabled") == "True" else [f"the queue {name} takes no jobs"]
    causes += _broken_limits(asked, name, Limits(queue, survey.server, owner))
    if not routes(queue):
        hosts = _hosts(plan, name, survey)
        causes += _missing_totals(asked, hosts) if _is_spread_by_site(plan) else _missing_hosts(chunks, hosts)
    return causes


def _is_spread_by_site(plan: Plan) -> bool:
    return plan.site.resource_style == "job-wide" and sum(chunk.count for chunk in planned_chunks(plan)) > 1


def _chosen_owner(directives: Sequence[Directive]) -> Iterator[tuple[str, str]]:
    for each in directives:
        if each.option == "-P":
            yield "p", each.value or ""
        elif group := re.fullmatch(r"-W group_list=([^@,]+).*", str(each)):
            yield "g", group[1]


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


def _broken_limits(asked: Attributes, name: str, limits: Limits) -> Iterator[str]:
    for resource, text in asked.items():
        needed = quantity(text)
        for limit, sign, words in (
            (limits.most(resource), 1, "at most"),
            (limits.least(resource), -1, "at least"),
        ):
            if needed and limit and sign * needed > sign * limit.amount:
                takes = f"{limit.text} {words} ({limit.attribute})"
                yield f"it asks for {resource}={text}, and the queue {name} takes {takes}"


def _hosts(plan: Plan, queue: str, survey: Survey) -> list[Host]:
    """Hosts that are busy or down count: they may come back."""
    placement = replace(
        plan.placement, queue=queue, features=features_of(plan), constraint=None, threads_per_core=1
    )
    hosts = usable_hosts(placement, survey.for_job_with(placement.features))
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
