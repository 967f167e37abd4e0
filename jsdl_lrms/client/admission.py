"""What an `untrusted` site asks of an order as a whole. Each job is checked as it is planned."""

from dataclasses import replace

from ..model.errors import Refused, refusal
from ..model.flow import Flow
from ..model.site import Site
from ..model.source import Source
from ..model.sweep import Sweep
from ..planner import untrusted
from ..planner.report import make_report
from .order import Order
from .workspace import Workspace


def admitted(order: Order, site: Site) -> Order:
    if not (caps := site.untrusted):
        return order
    if order.inherit_env:
        raise refusal("at this site no job inherits its caller's variables", "list them under `inherit`")
    job = order.job
    if isinstance(job, Flow):
        _at_most(len(job.jobs), caps.max_flow_jobs, "the flow", "jobs")
    if isinstance(job, Sweep):
        _at_most(len(job), caps.max_sweep_members, "the sweep", "members")
        _check_members(job, site)
    return replace(order, workspace=order.workspace or Workspace({}))


def _at_most(count: int, cap: int, whole: str, parts: str) -> None:
    if count > cap:
        raise refusal(f"{whole} has {count:,} {parts}, and this site allows {cap:,}", "split it")


def _check_members(sweep: Sweep, site: Site) -> None:
    """Planning sees only one of the members that differ in nothing but text."""
    for number, member in enumerate(sweep):
        if notes := untrusted.refusals(member, site):
            faults = make_report(member._source or Source(), "", notes, {}, strict=False).faults
            raise Refused(*(replace(each, cause=f"in member {number}, {each.cause}") for each in faults))
