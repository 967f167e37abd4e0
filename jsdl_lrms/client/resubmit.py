"""Submitting again what the store has kept."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ..compile.followed import deliveries_before, deliveries_of, spared_in
from ..compile.request import SubmitRequest
from ..compile.selection import selected
from ..compile.submitted import submitted_request
from ..frozen import replace
from ..model.errors import NotFound, refusal
from ..model.flow import Flow
from ..model.flow_order import flow_name
from ..model.status import ENDED, LIVE, Reason, Status
from ..model.sweep import Sweep
from ..sites.access import access_of
from ..store.record import Record
from ..store.task import Task, tasks_of
from ..tracking.rollup import has_passed
from .context import Context
from .options import Submittable
from .prepared import make_request


def request_again(
    context: Context,
    ids: Sequence[str],
    failed: bool,
    document: Submittable | None,
    options: Mapping[str, Any],
) -> tuple[Context, SubmitRequest]:
    """Returns the request that runs these jobs again, and the context of the site to send it to."""
    jobs = context.find(ids)
    if len({job.submission for job in jobs}) != 1:
        raise refusal("resubmit takes one submission, or some of its jobs", "give each a call of its own")
    id, record = jobs[0].submission, jobs[0].journal.record
    if not (submitted := context.store.submitted(record.id)):
        raise refusal(f"{id} was submitted by a release that kept no documents", "submit its document again")
    earlier = submitted_request(submitted[_member(jobs[0]) if record.is_batch else 0])
    if document is not None:
        earlier = replace(earlier, job=_like(document, record))
    elif earlier.job is None:
        cause = f"the document of {id} has credentials, and so the store did not keep it"
        raise refusal(cause, "give it with --document")
    chosen = _chosen(jobs, list(context.statuses(jobs).shared()), failed)
    if not record.is_batch and (len(chosen) < record.size or document is not None):
        earlier = selected(earlier, _by_stage(chosen))
        if earlier.workspace and record.outline and len(chosen) < record.size:
            cause = f"what the other jobs of {id} made is in that submission's own directory"
            raise refusal(cause, "resubmit the whole flow")
    if earlier.workspace and earlier.workspace.files and options.get("files") is None:
        raise refusal(f"{id} came with files, which the store does not keep", "give files= again")
    spared = _spared(context, chosen)

    # A scoped client keeps to its own site, which may be all that its owner is allowed.
    if is_unnamed := not (context.has_named_site or context.is_view):
        context = context.at_site(record.access["backend"], earlier.site)
    access = access_of(context.compiler().backend.site)
    is_same_host = all(access.get(name) == record.access.get(name) for name in ("ssh", "rest_url"))
    if is_unnamed and not is_same_host:
        raise refusal(
            f"the profile that {id} was submitted with leads to another cluster", "name one with --site"
        )
    stated = {name: value for name, value in options.items() if value is not None}
    # It must not run ahead of what it followed, nor after that has failed, unless the caller names others.
    if not (stated.get("after") or stated.get("after_any")):
        stated |= {"after": _stored(context, earlier.after), "after_any": _stored(context, earlier.after_any)}
        if cleaned := [each for each in earlier.after if each not in stated["after"]]:
            _refuse_unless_it_ran(context, id, cleaned[0])
    flags: dict[str, Any] = {
        "strict": earlier.strict,
        "inherit_env": earlier.inherit_env,
        "files": earlier.workspace and {},
    }
    request = make_request(context, earlier.job, **vars(earlier.overrides) | flags | stated)
    directory = earlier.directory if is_same_host and not request.workspace else None
    return context, replace(request, selection=earlier.selection, directory=directory, spared=spared)


def _spared(context: Context, chosen: Sequence[Task]) -> bytes:
    """What the other jobs have delivered, in that run and in those before it, unless these follow them."""
    journal, again = chosen[0].journal, {(job.unit.key, job.index) for job in chosen}
    record = journal.record
    if record.is_batch or not any(unit.overwrites for unit in record.units):
        return b""
    units = {job.unit.key: job.unit for job in chosen}.values()
    followed = {path for unit in units for path in deliveries_before(record, unit, lambda _: None)}
    others = tasks_of(journal, (it for it in record.units if deliveries_of(it) not in followed))
    paths = [deliveries_of(it.unit, it.index) for it in others if (it.unit.main, it.index) not in again]
    transport = context.tracker_of(chosen[0]).backend.transport
    return b"".join(filter(None, transport.read([spared_in(record), *paths])))


def _stored(context: Context, ids: Sequence[str]) -> list[str]:
    """Those that have not been cleaned."""
    found = []
    for id in ids:
        with suppress(NotFound):
            context.find([id])
            found.append(id)
    return found


def _refuse_unless_it_ran(context: Context, id: str, cleaned: str) -> None:
    """Only a job that got to run shows that a predecessor, of which nothing else is left, had finished."""
    statuses = list(context.statuses(context.find([id])).shared())
    if any(each.started and each.reason is not Reason.DEPENDENCY for each in statuses):
        return
    has_failed = any(each.reason is Reason.DEPENDENCY for each in statuses)
    how = (
        "what it followed did not finish"
        if has_failed
        else "it never ran, so nothing shows that that finished"
    )
    raise refusal(
        f"{id} followed {cleaned}, which has been cleaned, and {how}",
        "name what it is to follow with --after, or submit its document anew",
    )


def _chosen(jobs: Sequence[Task], statuses: Sequence[Status], failed: bool) -> list[Task]:
    # One whose state is unknown may be running, so it goes again only if that is asked for.
    if status := next(
        (it for it in statuses if it.state in LIVE or (failed and it.state not in ENDED)), None
    ):
        raise refusal(
            f"{status.id} is {status.state}, and could run twice", "wait, cancel it, or name the jobs"
        )
    passed = {flow_name(each.name or "") for each in statuses if has_passed(each)}

    def is_done(status: Status) -> bool:
        return has_passed(status) or status.reason is Reason.NOT_NEEDED or status.replaced_by in passed

    chosen = [job for job, status in zip(jobs, statuses, strict=True) if not (failed and is_done(status))]
    if not chosen:
        raise refusal(f"nothing of {jobs[0].submission} is left to run: its jobs finished")
    return chosen


def _member(job: Task) -> int:
    return job.unit.members[job.index or 0] if job.unit.members else 0


def _by_stage(jobs: Sequence[Task]) -> dict[int, list[int]]:
    chosen = defaultdict[int, list[int]](list)
    for job in jobs:
        chosen[job.unit.stage] += [_member(job)] if job.unit.members else []
    return chosen


def _like(document: Submittable, record: Record) -> Submittable:
    """The document, with the record's stages in their order, if each has as many members as then."""
    stages: Sequence[Any] = [document]
    if isinstance(document, Flow) and record.outline:
        by_name = {flow_name(each.name or ""): each for each in document.jobs}
        stages = [by_name.get(flow_name(name)) for name in record.outline.names]
        if None not in stages:
            document = replace(document, jobs=stages, order=record.outline.order)
    sizes = [len(each) if isinstance(each, Sweep) else 0 for each in stages]
    before = [each.size if each else 0 for each in record.parameters] or [0] * len(stages)
    if None in stages or sizes != before or isinstance(document, Flow) != bool(record.outline):
        raise refusal(f"this document does not have the jobs and members of {record.id}", "submit it anew")
    return document
