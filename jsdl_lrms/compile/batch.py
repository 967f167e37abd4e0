"""Which of many jobs can go together, each batch as one array."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence

from ..frozen import Frozen, replace
from ..model.checks import checked
from ..model.errors import Fault, Refused, by_line
from ..model.job import Job
from ..model.plan import Plan
from ..model.site import Site
from ..planner import untrusted
from ..planner.staging_jobs import ORDERS_JOBS
from .compiler import Compiler, Planned
from .queue_limit import with_workers
from .request import SubmitRequest
from .stage import Group, Stage
from .submission import PlannedSubmission
from .sweeps.context import in_arrays
from .sweeps.grouping import Values
from .sweeps.masking import traits
from .sweeps.packing import common_job, is_packable, likeness


class Member(Frozen):
    # Its place among the documents of the call.
    place: int
    request: SubmitRequest
    job: Job
    values: list[str]
    warnings: tuple[Fault, ...] = ()


class Batch(Frozen):
    """Like jobs. The plan has placeholders for the values in which they differ."""

    compiler: Compiler
    common: Planned
    members: list[Member]
    # Set once its members are in workers.
    packed: Stage | None = None

    def split(self, limit: int) -> Iterator["Batch"]:
        if self.packed:
            yield self
            return
        for part in in_arrays([each.values for each in self.members], limit):
            yield Batch(self.compiler, self.common, self.members[part])

    def submission(self) -> PlannedSubmission:
        requests = [each.request for each in self.members]
        return PlannedSubmission(self.compiler, requests, [self.packed or self.stage()])

    def stage(self) -> Stage:
        plan, values = self.common.accepted(), Values()
        for member in self.members:
            values.append(member.values)
        return Stage(
            job=self.common.job,
            report=self.common.report,
            groups=[Group(plan, range(len(self.members)))],
            values=values,
            names=[each.job.name or plan.name for each in self.members],
        )


def in_workers_if_needed(batches: Sequence[Batch]) -> Iterator[Batch]:
    """The batches come from one call. The first member of each is told what its workers mean for it."""
    if not batches:
        return
    compiler, request, stages = (
        batches[0].compiler,
        batches[0].members[0].request,
        [it.stage() for it in batches],
    )
    for batch, stage in zip(batches, with_workers(stages, compiler, request, offline=False), strict=True):
        if stage.report.faults:
            raise Refused(*stage.report.faults)
        first, *others = batch.members
        notices = (each for each in stage.report.warnings if each not in batch.common.report.warnings)
        first = replace(first, warnings=(*first.warnings, *notices))
        yield replace(batch, members=[first, *others], packed=stage if stage.groups[0].workers else None)


def plan_batches(compiler: Compiler, requests: Mapping[int, SubmitRequest]) -> list[Batch]:
    """The requests come from one call. Those that are left out, the faulty among them, are to go singly."""
    backend, groups = compiler.backend, defaultdict[Hashable, list[Member]](list)
    for place, request in requests.items() if backend.capabilities.array_size else ():
        if job := _packable(request.job, backend.site):
            alike, values = likeness(job)
            groups[alike, request.key is None].append(Member(place, request, job, values))
    compiler = compiler.asking_once()
    return [batch for group in groups.values() if len(group) > 1 and (batch := _batch(compiler, group))]


def _packable(job: object, site: Site) -> Job | None:
    if not (isinstance(job, Job) and is_packable(job)) or job.application.script:
        return None
    job = checked(job)
    # The plan of a batch sees no member's own texts.
    return job if job._source and not (job._source.faults or untrusted.refusals(job, site)) else None


def _batch(compiler: Compiler, group: list[Member]) -> Batch | None:
    request = group[0].request

    def plan(job: Job) -> Planned:
        return compiler.plan(job, request.overrides, strict=request.strict, offline=False)

    job, values = common_job(group[0].job, [each.values for each in group])
    common = plan(job)
    if common.report.faults or not (common.plan and _suits_an_array(common.plan)):
        return None
    # It is held until it is known to be queued, so that it can be withdrawn and its keys freed.
    if request.key or request.after or request.after_any:
        can, options = compiler.backend.capabilities, common.plan.placement.options
        is_linked = request.after or request.after_any
        if not (can.flows or (can.dependencies and not is_linked)) or any(map(ORDERS_JOBS.search, options)):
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
        members.append(Member(each.place, each.request, each.job, own, warnings))
    return Batch(compiler, common, members)


def _suits_an_array(plan: Plan) -> bool:
    """An array has one set of uploads and credentials, and its members cannot be resized as they wait."""
    return not (plan.uploads or plan.transfer_jobs or plan.shape.moldable or plan.supervised)


def _readers_warnings(job: Job) -> tuple[Fault, ...]:
    return by_line(job._source.warnings) if job._source else ()
