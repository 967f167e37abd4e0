"""PBS's options for mail, a start time and a project, and what stands in for excluded hosts."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from ...frozen import replace
from ...model.plan import Note, Plan
from ...model.report import Fate
from ..base import Directive
from .chunks import Chunk
from .options import is_feature

_LETTERS = {"fail": "a", "time-limit": "a", "begin": "b", "end": "e", "array-tasks": "j"}
_DETAILS = {
    "MailTo": "who gets the mail",
    "MailOn": "when mail is sent",
    "StartTime": "the job waits until then",
    "TotalGPUCount": "shared equally among the hosts",
    "MemoryPerGPU": "times the GPUs of each host",
    "MaxRunning": "the most members of a sweep that run at once",
    "Project": "the project",
    "HostResource": "a resource of each chunk",
}


def extra_options(plan: Plan, submitted: datetime | None) -> Iterator[Directive]:
    placement = plan.placement
    if placement.project:
        yield Directive("-P", placement.project, ("Project",))
    if start := placement.start:
        moment = (
            start
            if isinstance(start, datetime)
            else (submitted or datetime.now(UTC)) + timedelta(seconds=start)
        )
        yield Directive("-a", f"{moment.astimezone():%Y%m%d%H%M.%S}", ("StartTime",))
    if placement.mail_on:
        letters = "".join(sorted({_LETTERS.get(event, "") for event in placement.mail_on}))
        yield Directive("-m", letters if letters.strip("j") else "n", ("MailOn",))
    if placement.mail_to:
        yield Directive("-M", placement.mail_to, ("MailTo",))


def on_other_hosts(plan: Plan) -> Plan:
    """PBS cannot leave hosts out, so the others become the hosts to choose from."""
    placement = plan.placement
    names = [host.name for host in plan.cluster.hosts] if plan.cluster else []
    others = tuple(name for name in names if not placement.excludes(name))
    if placement.hosts or len(others) == len(names):
        return plan
    return replace(plan, placement=replace(placement, hosts=others))


def extra_notes(plan: Plan, chunks: Sequence[Chunk]) -> Iterator[Note]:
    placement, amounts = plan.placement, plan.amounts
    yield from (Note(element, Fate.SCHEDULER, detail) for element, detail in _DETAILS.items())
    for place, event in enumerate(placement.mail_on):
        if event not in (*_LETTERS, "none"):
            yield Note("MailOn", Fate.ADJUSTED, "PBS sends no mail for this", of=str(place))
        elif event == "fail" and not plan.has_own_script:
            detail = "PBS sends it for a job that it aborts, and not for an exit code"
            yield Note("MailOn", Fate.ADJUSTED, detail, of=str(place))
    if placement.start and plan.site.ssh:
        detail = "qsub reads it in the login node's time zone, which is taken to be this machine's"
        yield Note("StartTime", Fate.UNCHECKED, detail, warn=True)
    for place, (name, value) in enumerate(amounts.host_resources):
        if not is_feature(f"{name}={value}"):
            cause = f"PBS cannot ask for {name}={value} in a chunk"
            yield Note("HostResource", Fate.REFUSED, cause, "use the site's own resource", str(place))
    if amounts.total_gpus and (gpus := sum(each.count * each.gpus for each in chunks)) > amounts.total_gpus:
        yield Note(
            "TotalGPUCount", Fate.ADJUSTED, f"{gpus} GPUs, so that the hosts have as many each", warn=True
        )
    if placement.excluded_hosts:
        yield _of_excluded_hosts(plan, chunks)


def _of_excluded_hosts(plan: Plan, chunks: Sequence[Chunk]) -> Note:
    if not plan.cluster:
        return Note("ExcludedHost", Fate.UNCHECKED, "PBS could not be asked for its other hosts", warn=True)
    if not any(plan.placement.excludes(host.name) for host in plan.cluster.hosts):
        return Note("ExcludedHost", Fate.INFORMATIONAL, "the cluster has no such host")
    chosen = [chunk.host for chunk in chunks if chunk.host]
    if len(chosen) < (plan.requested_shape.nodes.least if plan.requested_shape.nodes else 1):
        return Note("ExcludedHost", Fate.REFUSED, "too few hosts are left", "exclude fewer")
    return Note(
        "ExcludedHost", Fate.ADJUSTED, f"PBS cannot leave hosts out, so {', '.join(chosen)} was chosen"
    )
