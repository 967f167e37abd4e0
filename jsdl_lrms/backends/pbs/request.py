"""A plan as PBS's options."""

import re
from collections.abc import Iterator, Sequence

from ...frozen import replace
from ...model.plan import Note, Plan
from ...model.report import Fate
from ...model.timing import LEAST_TIME_ELEMENTS
from ...model.tracking import SubmitParams
from ...planner.placement import usable_hosts
from ..base import Directive, Request
from ..dependencies import dependency_list
from .chunks import Chunk, make_chunks, megabytes, on_candidates, select
from .differences import differences, shrinks, takes_whole_hosts
from .extras import extra_notes, extra_options, on_other_hosts
from .job_script import chunk_for_each_task, listed_variables, own_shape, shape_notes, without_shape_options
from .options import extra_directives, is_feature
from .qstat import TAG_VARIABLE

_CPUS = (
    *("TotalResourceCount", "IndividualCPUCount", "TotalCPUCount"),
    *("NumberOfProcesses", "ProcessesPerHost", "ThreadsPerProcess", "Parallelism"),
)
_MEMORY = ("IndividualPhysicalMemory", "TotalPhysicalMemory", "MemoryLimit", "MemoryPerCPU", "MemoryPerGPU")
_GPUS = ("IndividualGPUCount", "GPUsPerProcess", "TotalGPUCount", "GPUType")
_FEATURES = (
    "Constraint",
    "HostResource",
    "OperatingSystemName",
    "OperatingSystemVersion",
    "CPUArchitectureName",
)
_LONGEST_NAME = 230


def make_request(plan: Plan, params: SubmitParams | None) -> Request:
    name = re.sub(r"[^\w.+-]", "_", plan.name, flags=re.ASCII)[:_LONGEST_NAME]
    chunks, depend = planned_chunks(plan), dependency_list(params.dependencies if params else ())
    variables = ",".join([f"{TAG_VARIABLE}={params.tag}", *listed_variables(plan)]) if params else ""
    planned = (
        Directive("-N", name, ("JobName",)),
        *(_in_chunks(plan, chunks) if plan.site.resource_style == "chunks" else _job_wide(plan, chunks)),
        *_placement(plan),
        *extra_options(plan, params.submitted if params else None),
        # A user's own login shell may be one that prints warnings, as tcsh does.
        Directive("-S", "/bin/sh"),
        Directive("-j", "oe"),
        # PBS can find a job by no comment, but it shows a job's variables. qsub runs in the job's folder.
        *((Directive("-o", "./"), Directive("-v", variables)) if params else ()),
        *((Directive("-h"),) if params and params.held else ()),
        *((Directive("-W", f"depend={depend}"),) if depend else ()),
    )
    extra, refusals = extra_directives(without_shape_options(plan) if plan.has_own_script else plan, planned)
    named = (
        Note("JobName", Fate.SCHEDULER, "the job's name")
        if name == plan.name
        else Note("JobName", Fate.ADJUSTED, f"PBS is given the name {name}")
    )
    notes = (named, *differences(plan, chunks), *extra_notes(plan, chunks), *shape_notes(plan), *refusals)
    context = {
        "settings": {"chunks": [f"{each.count}x{each.cpus}" for each in chunks]},
        "shrinks": shrinks(plan),
    }
    return Request(directives=(*planned, *extra), notes=notes, context=context)


def planned_chunks(plan: Plan) -> list[Chunk]:
    features = tuple(each if "=" in each else f"{each}=True" for each in features_of(plan))
    features += tuple(map("=".join, plan.amounts.host_resources))
    plan = on_other_hosts(plan)
    chunks = make_chunks(plan, features, for_each_task=chunk_for_each_task(plan))
    if takes_whole_hosts(plan, chunks) and (cpus := plan.site.nodes.cpus):
        chunks = [replace(chunk, cpus=max(cpus, chunk.cpus)) for chunk in chunks]
    hosts, cluster = plan.placement.hosts, plan.cluster
    if not hosts or (cluster and {host.name for host in cluster.hosts} <= set(hosts)):
        return chunks
    return on_candidates(chunks, plan, usable_hosts(plan.placement, cluster) if cluster else ())


def features_of(plan: Plan) -> tuple[str, ...]:
    placement = plan.placement
    asked = (
        placement.constraint or "",
        *placement.features,
        plan.site.features.get(plan.amounts.gpu_type or ""),
    )
    return tuple(
        dict.fromkeys(each for text in asked if text for each in text.split("&") if is_feature(each))
    )


def queue_of(plan: Plan) -> str | None:
    # A reservation is a queue, named by the start of its id.
    reservation = plan.placement.reservation
    return reservation.partition(".")[0] if reservation else plan.placement.queue


def duration(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _in_chunks(plan: Plan, chunks: Sequence[Chunk]) -> Iterator[Directive]:
    because = (*_CPUS, *_MEMORY, *_GPUS, *_FEATURES, "HostName", "ExcludedHost")
    if plan.has_own_script:
        yield from own_shape(plan, chunks, because)
        return
    yield Directive("-l", f"select={select(chunks)}", because)
    # Without scatter, PBS may put several chunks on one host.
    arrangement = "free" if chunk_for_each_task(plan) else "scatter"
    sharing = ":exclhost" if plan.placement.exclusive else ""
    yield Directive("-l", f"place={arrangement}{sharing}", ("TotalResourceCount", "ExclusiveExecution"))


def _job_wide(plan: Plan, chunks: Sequence[Chunk]) -> Iterator[Directive]:
    cpus = sum(chunk.count * chunk.cpus for chunk in chunks)
    yield Directive("-l", f"ncpus={cpus}", (*_CPUS, "ExclusiveExecution"))
    if memory := sum(chunk.count * chunk.memory for chunk in chunks):
        yield Directive("-l", f"mem={megabytes(memory)}", _MEMORY)
    if gpus := sum(chunk.count * chunk.gpus for chunk in chunks):
        yield Directive("-l", f"ngpus={gpus}", _GPUS)
    for feature in chunks[0].features:
        yield Directive("-l", feature, (*_FEATURES, "GPUType"))
    if chunks[0].host:
        yield Directive("-l", f"host={chunks[0].host}", ("HostName",))


def _placement(plan: Plan) -> Iterator[Directive]:
    placement = plan.placement
    if plan.wall_time and (least := plan.timing.least_wall_time):
        yield Directive("-l", f"min_walltime={duration(least)}", LEAST_TIME_ELEMENTS)
        yield Directive("-l", f"max_walltime={duration(plan.wall_time)}", plan.timing.limit_elements)
    elif plan.wall_time:
        yield Directive("-l", f"walltime={duration(plan.wall_time)}", plan.timing.limit_elements)
    if queue := queue_of(plan):
        yield Directive("-q", queue, ("Reservation" if placement.reservation else "Queue",))
    if placement.account:
        yield Directive("-A", placement.account, ("JobProject",))
    yield Directive("-r", "y" if placement.rerunnable else "n", ("Rerunnable",))
