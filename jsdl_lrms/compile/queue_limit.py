"""Members run inside workers if the call asks for that, or if the site would not queue them all."""

from collections.abc import Sequence
from dataclasses import replace

from ..backends.base import Backend
from ..model.errors import Fault, refusal
from ..model.flow import Flow
from ..planner.notes import plural
from .compiler import Compiler
from .request import SubmitRequest
from .stage import Stage
from .workers import in_workers, queued_jobs, shares


def with_workers(
    stages: Sequence[Stage], compiler: Compiler, request: SubmitRequest, *, offline: bool
) -> list[Stage]:
    """Returns the stages of one call, which share the workers. Only those with members can have any."""
    places = [at for at, each in enumerate(stages) if each.has_members]
    if not places or any(each.report.faults for each in stages):
        return list(stages)
    arrays, asked, slots = [stages[at] for at in places], request.overrides.workers, request.overrides.slots
    most = asked or (not _is_linked(request) and _known_limit(arrays, compiler.backend, offline))
    if not most:
        return list(stages)
    packed = list(stages)
    for at, share in zip(places, shares(list(map(queued_jobs, arrays)), most), strict=True):
        if asked:
            share = share if asked >= len(places) else 0
            packed[at] = in_workers(stages[at], compiler, share, slots, is_linked=_is_linked(request))
        else:
            packed[at] = _with_a_notice(stages[at], compiler, share, slots, most) or stages[at]
    return packed


def in_fewer_jobs(stage: Stage, compiler: Compiler, request: SubmitRequest) -> Stage | None:
    """Returns what to try after a refusal for the number of jobs. None if only a later try can help.

    Raises `Refused` if not even that can.
    """
    if isinstance(request.job, Flow) or not stage.has_members:
        return None
    backend, first, jobs = compiler.backend, stage.groups[0], queued_jobs(stage)
    limit = backend.max_queued_jobs(first.plan.placement)
    is_too_large = limit is not None and 0 < limit < jobs
    # What fits under the limit is refused only for the user's other jobs.
    if limit and not (is_too_large or first.workers):
        return None
    most = limit if limit and is_too_large else jobs // 2
    if not _is_linked(request) and (
        packed := _with_a_notice(stage, compiler, most, request.overrides.slots, limit)
    ):
        return packed
    if limit and limit < min(len(first.members or ()), backend.site.max_array_size or jobs) and is_too_large:
        mend = "split it, or ask `jsdl explain --workers N` what keeps it from running in workers"
        raise refusal(f"{_told(limit)}, and this has {jobs:,}", mend) from None
    return None


def _known_limit(stages: Sequence[Stage], backend: Backend, offline: bool) -> int | None:
    """The limit on queued jobs, if the stages are known to exceed it.

    The scheduler is asked only about several arrays. It refuses a single one whole, which tells enough.
    """
    groups, site = [each for stage in stages for each in stage.groups], backend.site
    limit, jobs = site.max_queued_jobs, sum(map(queued_jobs, stages))
    if not (limit or offline) and (groups[1:] or jobs > (site.max_array_size or backend.array_limit())):
        limit = backend.max_queued_jobs(groups[0].plan.placement)
    return limit if limit and jobs > limit else None


def _with_a_notice(
    stage: Stage, compiler: Compiler, most: int, slots: int | None, limit: int | None
) -> Stage | None:
    """None if the members cannot run in so many workers."""
    # A job script may name its files by its job's id, which the members of a worker would share.
    if stage.job.application.script and not stage.groups[0].workers:
        return None
    packed = in_workers(stage, compiler, most, slots)
    notice = Fault(cause=f"{_told(limit)}, so the members run inside a few jobs, as with --workers")
    if packed.report.faults or stage.groups[0].workers:
        return None if packed.report.faults else packed
    return replace(packed, report=replace(packed.report, warnings=(notice, *packed.report.warnings)))


def _told(limit: int | None) -> str:
    return (
        f"the site queues at most {plural(limit, 'job')} of yours"
        if limit
        else "the site would not queue them all"
    )


def _is_linked(request: SubmitRequest) -> bool:
    return isinstance(request.job, Flow) or bool(request.after or request.after_any)
