"""Which of many jobs can go together, each lot as one array."""

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass

from ...compile.compiler import Compiler, Planned
from ...compile.sweeps.context import in_arrays
from ...compile.sweeps.masking import traits
from ...compile.sweeps.packing import common_job, is_packable, likeness
from ...formats.jsdl.writer import read_back
from ...model.errors import Fault, Refused, by_line
from ...model.job import Job
from ...model.plan import Plan
from ...model.site import Site
from ...planner import untrusted
from ..order import Order


@dataclass(frozen=True)
class Member:
    # Its place among the documents of the call.
    place: int
    order: Order
    name: str
    values: list[str]
    warnings: tuple[Fault, ...]


@dataclass(frozen=True)
class PlannedBatch:
    """The plan has stand-ins for the members' values."""

    plan: Plan
    members: list[Member]

    def split(self, limit: int) -> Iterator["PlannedBatch"]:
        for part in in_arrays([each.values for each in self.members], limit):
            yield PlannedBatch(self.plan, self.members[part])


@dataclass(frozen=True)
class _Candidate:
    place: int
    order: Order
    job: Job
    values: list[str]


def plan_batches(compiler: Compiler, orders: Mapping[int, Order]) -> list[PlannedBatch]:
    """The orders come from one call. Those that are left out, the faulty among them, are to go singly."""
    backend, groups = compiler.backend, defaultdict[Hashable, list[_Candidate]](list)
    for place, order in orders.items():
        # The gate that guards a batch's keys is a file that both sides must reach.
        ungated = order.key and backend.site.remote_home
        if not (order.after or ungated) and (job := _checked(order.job, backend.site)):
            alike, values = likeness(job)
            groups[alike, order.key is None].append(_Candidate(place, order, job, values))
    compiler = compiler.asking_once()
    packable = (group for group in groups.values() if len(group) > 1 and backend.capabilities.array_size)
    return [batch for group in packable if (batch := _batch(compiler, group))]


def _checked(job: object, site: Site) -> Job | None:
    if not (isinstance(job, Job) and is_packable(job)):
        return None
    try:
        job = job if job._source else read_back(job)
    except Refused:
        return None
    # The plan of a batch sees no member's own texts.
    return job if job._source and not (job._source.faults or untrusted.refusals(job, site)) else None


def _batch(compiler: Compiler, group: list[_Candidate]) -> PlannedBatch | None:
    order = group[0].order

    def plan(job: Job) -> Planned:
        return compiler.plan(job, order.overrides, strict=order.strict, offline=False)

    job, values = common_job(group[0].job, [each.values for each in group])
    common = plan(job)
    if common.report.faults or not (common.plan and _suits_an_array(common.plan)):
        return None
    # A remark of the planner's bears each document's own lines and texts.
    remarked = common.report.warnings != _readers_warnings(job)
    members = []
    for number, each in enumerate(group):
        own, warnings = values[number], _readers_warnings(each.job)
        if remarked or any(trait != "total" for trait, _ in traits(own)):
            report = plan(each.job).report
            if report.faults:
                continue
            warnings = report.warnings
        name = unicodedata.normalize("NFC", each.job.name or common.plan.name)
        members.append(Member(each.place, each.order, name, own, warnings))
    return PlannedBatch(common.plan, members)


def _suits_an_array(plan: Plan) -> bool:
    """An array has one set of uploads and credentials, and its members cannot be resized as they wait."""
    return not (plan.uploads or plan.transfer_jobs or plan.shape.moldable or plan.supervised)


def _readers_warnings(job: Job) -> tuple[Fault, ...]:
    return by_line(job._source.warnings) if job._source else ()
