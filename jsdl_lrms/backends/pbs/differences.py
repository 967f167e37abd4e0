"""A note for each element that PBS cannot honour as the planner assumes."""

import re
from collections.abc import Iterator, Sequence

from ...model.plan import Note, Plan
from ...model.report import Fate
from ...model.timing import LEAST_TIME_ELEMENTS
from .chunks import Chunk
from .options import is_feature

_AS_AN_OPTION = "name the site's resource in a SchedulerOption, as -l name=value"
# Larger counts overflow in PBS.
_MAX_CPUS = 2**31 - 1
_MAX_BYTES = 2**60


def takes_whole_hosts(plan: Plan, chunks: Sequence[Chunk]) -> bool:
    """A job-wide request says nothing of hosts, so only their whole CPUs can stand for a number of them."""
    several = sum(chunk.count for chunk in chunks) > 1
    return plan.site.resource_style == "job-wide" and (several or plan.placement.exclusive)


def shrinks(plan: Plan) -> bool:
    """Only independent copies outlive the loss of a host: mpiexec would end the job."""
    independent = all(launcher.pmi == "none" for launcher in plan.launch.launchers.values())
    return plan.launch.malleable_processes and plan.shape.moldable and independent


def differences(plan: Plan, chunks: Sequence[Chunk]) -> Iterator[Note]:
    yield from _of_placement(plan, chunks)
    yield from _of_amounts(plan, chunks)
    if plan.site.resource_style == "job-wide":
        yield from _of_job_wide(plan, chunks)
    if plan.launch.malleable_processes and plan.shape.moldable and not shrinks(plan):
        detail = "the job can be resized only while it waits, since its launcher would not outlive a host"
        yield Note("LevelDescription", Fate.ADJUSTED, detail, of="1", warn=True)
    for element in ("WallTime", "WallTimeLimit"):
        yield Note(element, None, "PBS has the same limit, so its own TERM and KILL can cut the grace short")
    for element in LEAST_TIME_ELEMENTS if plan.timing.least_wall_time else ():
        yield Note(element, None, "PBS gives the members of an array the whole time")
    for number, rule in enumerate(plan.rules):
        for place in (place for place, event in enumerate(rule.events) if event == "preempted"):
            detail = "only PBS's job history tells a preempted job from one that was deleted"
            yield Note("MessageEvent", Fate.UNCHECKED, detail, of=f"{number}.{place}", warn=True)
    if plan.launch.resize_signal:
        cause = "PBS signals every process of a job, its own shell too, which ends the job"
        yield Note("ResizeSignal", Fate.REFUSED, cause, "have the application watch JSDL_SIZE_FILE")


def _of_placement(plan: Plan, chunks: Sequence[Chunk]) -> Iterator[Note]:
    placement = plan.placement
    if placement.qos:
        yield Note("QoS", Fate.REFUSED, "PBS has no quality of service", f"use a Queue, or {_AS_AN_OPTION}")
    for element, name in (("Queue", placement.queue), ("Reservation", placement.reservation)):
        if name and not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
            cause = f"{name!r} is not the name of one {element.lower()} of this server"
            yield Note(element, Fate.REFUSED, cause, "give one name")
    if placement.reservation and placement.queue:
        detail = "a reservation is a queue of its own in PBS, and replaces this one"
        yield Note("Queue", Fate.ADJUSTED, detail, warn="Queue" in plan.elements)
    if placement.account and not placement.account.isprintable():
        yield Note("JobProject", Fate.REFUSED, "an account must be printable, and on one line")
    if chosen := [chunk.host for chunk in chunks if chunk.host]:
        how = "from what was free at submission" if plan.cluster else "without knowing what is free"
        if len(chosen) < len(placement.hosts):
            detail = f"PBS takes no list to choose from, so {', '.join(chosen)} was chosen {how}"
            yield Note("HostName", Fate.ADJUSTED, detail)
    for source, text in (("Constraint", placement.constraint), *((None, f) for f in placement.features)):
        if text and not all(map(is_feature, text.split("&"))):
            cause = f"PBS cannot ask for the feature {text!r}"
            yield Note(source, Fate.REFUSED, cause, "write resources of a host as name or name=value, and &")
    if placement.threads_per_core > 1:
        detail = "PBS counts the CPUs that the site declared, be they cores or threads"
        yield Note("ThreadsPerCore", Fate.UNCHECKED, detail, warn=True)
    else:
        yield Note("ThreadsPerCore", Fate.ADJUSTED, "a CPU is whatever the site declared to PBS as one")
    if placement.exclusive and plan.shape.actual:
        detail = "the hosts are not shared, but the job counts only the CPUs that it asked for"
        yield Note("ExclusiveExecution", Fate.ADJUSTED, detail, "ask for all of them", warn=True)


def _of_amounts(plan: Plan, chunks: Sequence[Chunk]) -> Iterator[Note]:
    amounts, site = plan.amounts, plan.site
    queue = site.queues.get(plan.placement.queue or "")
    for element in ("IndividualDiskSpace", "TotalDiskSpace"):
        if not (amounts.disk_per_node and element in plan.elements):
            continue
        if site.nodes.disk or (queue and queue.nodes.disk):
            yield Note(element, Fate.SITE, "the site's nodes have that much, but PBS reserves none")
        else:
            yield Note(element, Fate.UNCHECKED, "PBS has no resource for disk", _AS_AN_OPTION, warn=True)
    if (kind := amounts.gpu_type) and not is_feature(site.features.get(kind, "")):
        mend = f'give it as "{kind}" = "name=value" under [features] in the site profile'
        yield Note("GPUType", Fate.REFUSED, "each PBS site has its own resource for the type of a GPU", mend)
    if amounts.gpus_per_process and any(chunk.gpus > amounts.gpus_per_process for chunk in chunks):
        detail = "a host gets the GPUs of all its processes, and each process sees them all"
        yield Note("GPUsPerProcess", Fate.ADJUSTED, detail, warn=True)
    cpus, memory = (sum(c.count * c.cpus for c in chunks), sum(c.count * c.memory for c in chunks))
    if cpus > _MAX_CPUS or memory > _MAX_BYTES:
        yield Note(
            "Resources", Fate.REFUSED, "PBS cannot count so many CPUs, or so much memory", "ask for less"
        )


def _of_job_wide(plan: Plan, chunks: Sequence[Chunk]) -> Iterator[Note]:
    if not takes_whole_hosts(plan, chunks):
        return
    if not (cpus := plan.site.nodes.cpus):
        cause = "this site takes only job-wide requests, so whole hosts can be asked for only by their CPUs"
        yield Note("Resources", Fate.REFUSED, cause, "set cpus under [nodes] in the site profile")
        return
    detail = f"this site takes only job-wide requests, so the job asks for all {cpus} CPUs of each host"
    yield Note("Resources", Fate.ADJUSTED, detail, warn=plan.shape.cpus_per_node != cpus)
    for element in ("TotalResourceCount", "IndividualCPUCount", "TotalCPUCount", "ExclusiveExecution"):
        yield Note(element, Fate.ADJUSTED, detail)
    if len(chunks) > 1 and chunks[0].host:
        yield Note("HostName", Fate.REFUSED, "a job-wide request can name only one host", "remove them", "0")
