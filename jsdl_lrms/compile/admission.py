"""What an `untrusted` site asks of a request as a whole. Each job is checked as it is planned."""

from ..frozen import replace
from ..model.errors import Refused, refusal
from ..model.flow import Flow
from ..model.job import Job
from ..model.plan import Note
from ..model.site import Site
from ..model.source import Source
from ..model.sweep import Sweep
from ..planner import untrusted
from ..planner.report import make_report
from .request import SubmitRequest
from .workspace import Workspace


def admitted(request: SubmitRequest, site: Site) -> SubmitRequest:
    """Returns the request as the site takes it, or raises `Refused`."""
    if not (caps := site.untrusted):
        return request
    if request.inherit_env:
        raise refusal("at this site no job inherits its caller's variables", "list them under `inherit`")
    job = request.job
    if isinstance(job, Flow):
        _at_most(len(job.jobs), caps.max_flow_jobs, "the flow", "jobs")
        # Its jobs are planned with this account as if the call had given it.
        _refuse_any(list(untrusted.account_refusals("ApplicationProject", job.projects, site, caps)), job)
    sweeps = [each for each in (job.jobs if isinstance(job, Flow) else [job]) if isinstance(each, Sweep)]
    _at_most(sum(map(len, sweeps)), caps.max_sweep_members, "the sweep", "members")
    for sweep in sweeps:
        _check_members(sweep, site)
    return replace(request, workspace=request.workspace or Workspace({}))


def _at_most(count: int, cap: int, whole: str, parts: str) -> None:
    if count > cap:
        raise refusal(f"{whole} has {count:,} {parts}, and this site allows {cap:,}", "split it")


def _check_members(sweep: Sweep, site: Site) -> None:
    """Planning sees only one of the members that differ in nothing but text."""
    for number, member in enumerate(sweep):
        _refuse_any(untrusted.refusals(member, site), member, f"in member {number}, ")


def _refuse_any(notes: list[Note], document: Job | Flow, where: str = "") -> None:
    if notes:
        faults = make_report(document._source or Source(), "", notes, {}, strict=False).faults
        raise Refused(*(replace(each, cause=where + each.cause) for each in faults))
