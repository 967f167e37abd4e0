"""Members run inside workers if the call asks for that, or if the site would not queue them all."""

from collections.abc import Callable, Sequence

from ..backends.base import Backend
from ..frozen import replace
from ..model.counts import ceil_div
from ..model.errors import Fault, refusal
from ..planner.notes import plural
from .compiler import Compiler
from .request import SubmitRequest
from .stage import Stage
from .workers import in_workers, obstacles, queued_jobs, shares, with_findings

_SPLIT = "submit it in parts that fit"


def with_workers(
    stages: Sequence[Stage],
    compiler: Compiler,
    request: SubmitRequest,
    count_extra_jobs: Callable[[], int] = lambda: 0,
    *,
    offline: bool,
) -> list[Stage]:
    """Returns the stages of one call, which share the workers. Only those with members can have any.

    The extra jobs are those that the call queues beside its stages, such as control jobs.
    """
    places = [at for at, each in enumerate(stages) if each.has_members]
    if not places or any(each.report.faults for each in stages):
        return list(stages)
    slots, packed = request.overrides.slots, list(stages)
    if asked := request.overrides.workers:
        for at, share in _shares(stages, places, asked).items():
            packed[at] = in_workers(stages[at], compiler, share, slots)
        return packed
    limit = _known_limit([stages[at] for at in places], compiler.backend, offline)
    if not limit or sum(map(queued_jobs, stages)) + (extra := count_extra_jobs()) <= limit:
        return packed
    fewer, causes = _in_room(stages, compiler, slots, limit - extra, limit)
    if not causes:
        return fewer
    # The documents of a batch can be submitted as room comes free, and other stages may count elsewhere.
    for at in places:
        if (jobs := queued_jobs(stages[at])) > limit and not stages[at].names:
            fault = Fault(cause=_too_large(limit, jobs, causes), mend=_SPLIT)
            fewer[at] = with_findings(stages[at], faults=[fault])
    return fewer


def in_fewer_jobs(
    stages: Sequence[Stage], compiler: Compiler, request: SubmitRequest, extra: int
) -> list[Stage] | None:
    """Returns what to try after a refusal for the number of jobs. None if only a later try can help.

    Raises `Refused` if not even that can.
    """
    backend, jobs = compiler.backend, sum(map(queued_jobs, stages)) + extra
    limit = _limit(stages, backend) if jobs > 1 else None
    if limit and limit < jobs:
        fewer, causes = _in_room(stages, compiler, request.overrides.slots, limit - extra, limit)
        if causes:
            raise refusal(_too_large(limit, jobs, causes), _SPLIT) from None
        return fewer
    # What fits under the limit is refused only for the user's other jobs.
    if jobs == 1 or (limit and not any(map(_has_workers, stages))):
        return None
    movable = sum(queued_jobs(each) for each in stages if each.has_members and not _why_not(each, backend))
    room = jobs - extra - ceil_div(movable, 2)
    fewer, causes = _in_room(stages, compiler, request.overrides.slots, room, limit)
    return None if causes else fewer


def _in_room(
    stages: Sequence[Stage], compiler: Compiler, slots: int | None, room: int, limit: int | None
) -> tuple[list[Stage], list[str]]:
    """Returns the stages as at most `room` jobs. If they cannot be, it also returns why."""
    backend, packed = compiler.backend, list(stages)
    why_not = {at: _why_not(each, backend) for at, each in enumerate(stages) if each.has_members}
    causes, places = [it for own in why_not.values() for it in own], [at for at in why_not if not why_not[at]]
    left = room - sum(queued_jobs(each) for at, each in enumerate(stages) if at not in places)
    # A sweep that needs no more than an equal part stays as it is.
    small = [at for at in places if queued_jobs(stages[at]) <= left // len(places)]
    left -= sum(queued_jobs(stages[at]) for at in small)
    places = [at for at in places if at not in small]
    if left < max(1, len(places)):
        return packed, causes or ["too many of them are not members of a sweep"]
    # A successor is queued while its worker still counts.
    can = backend.capabilities
    if can.kills_scripts and not can.requeues_workers and left > sum(len(stages[at].groups) for at in places):
        left -= 1
    notice = Fault(cause=f"{_told(limit)}, so the members run inside a few jobs, as with --workers")
    causes = []
    for at, share in _shares(stages, places, left).items():
        stage = in_workers(stages[at], compiler, share, slots)
        causes += (each.cause for each in stage.report.faults)
        if not (stage.report.faults or _has_workers(stages[at])):
            stage = replace(stage, report=replace(stage.report, warnings=(notice, *stage.report.warnings)))
        packed[at] = stages[at] if stage.report.faults else stage
    return packed, causes


def _shares(stages: Sequence[Stage], places: Sequence[int], total: int) -> dict[int, int]:
    """Divides the workers among the stages at these places. Too few for all the groups give each none."""
    sizes = [queued_jobs(replace(stages[at], groups=[group])) for at in places for group in stages[at].groups]
    each = iter(shares(sizes, total) if total >= len(sizes) else [0] * len(sizes))
    return {at: sum(next(each) for _ in stages[at].groups) for at in places}


def _why_not(stage: Stage, backend: Backend) -> list[str]:
    """What keeps the members from going into workers unasked."""
    if stage.job.application.script and not _has_workers(stage):
        return ["a job script goes into workers only with --workers, as its members then share a job id"]
    return obstacles(stage, backend)


def _has_workers(stage: Stage) -> bool:
    return any(each.workers for each in stage.groups)


def _known_limit(arrays: Sequence[Stage], backend: Backend, offline: bool) -> int | None:
    """The scheduler is asked only about several arrays. It refuses a single one whole, which tells enough."""
    site, jobs = backend.site, sum(map(queued_jobs, arrays))
    if site.max_queued_jobs or offline:
        return site.max_queued_jobs
    are_several = arrays[1:] or arrays[0].groups[1:] or jobs > (site.max_array_size or backend.array_limit())
    return _limit(arrays, backend) if are_several else None


def _limit(stages: Sequence[Stage], backend: Backend) -> int | None:
    """The limit on queued jobs where the largest stage goes."""
    return backend.max_queued_jobs(max(stages, key=queued_jobs).groups[0].plan.placement)


def _too_large(limit: int, jobs: int, causes: Sequence[str]) -> str:
    return f"{_told(limit)}, and this has {jobs:,}: {'; '.join(dict.fromkeys(causes))}"


def _told(limit: int | None) -> str:
    return (
        f"the site queues at most {plural(limit, 'job')} of yours"
        if limit
        else "the site would not queue them all"
    )
