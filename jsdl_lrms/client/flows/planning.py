"""Planning each job of a flow, and the graph that joins them."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError

from ...compile.compiler import Compiler, Planned
from ...flows.graph import Graph, Role
from ...flows.planning import Member, make_graph, needs_gates
from ...formats.jsdl.writer import read_back
from ...model.cluster import Capabilities
from ...model.errors import Fault, Refused, by_line
from ...model.flow import Flow
from ...model.flow_order import flow_name
from ...model.job import Job
from ...model.overrides import Overrides
from ...model.plan import Note, Plan
from ...model.report import Entry, Fate, Report
from ...model.rules import event_name, rules_of
from ...model.source import Source
from ...model.timing import FATAL
from ...planner.notes import plural
from ...planner.report import make_report
from ...planner.staging_jobs import ORDERS_JOBS
from ...transports.base import NEEDS_FILES

MAX_SPARES = 9


@dataclass(frozen=True)
class PlannedFlow:
    # For a job that is alone, a flow with no order.
    flow: Flow
    jobs: Sequence[Planned]
    members: Sequence[Member]
    can: Capabilities
    report: Report

    def accepted(self) -> list[Plan]:
        if self.report.faults:
            raise Refused(*self.report.faults)
        return [each.accepted() for each in self.jobs]

    def graph(self, outside: tuple[str, ...] = ()) -> Graph:
        return make_graph(self.flow.name, self.flow.order, self.members, self.can, outside)


def plan_flow(
    compiler: Compiler, given: Flow | Job, overrides: Overrides, *, strict: bool, offline: bool
) -> PlannedFlow:
    given, can = given if given._source else read_back(given), compiler.backend.capabilities
    flow = given if isinstance(given, Flow) else Flow(jobs=[given], order="")
    source, compiler = flow._source or Source(), compiler.asking_once()
    offline = offline or bool(source.faults)
    jobs = [
        compiler.plan(job, _with_account(overrides, job, flow), strict=strict, offline=offline)
        for job in flow.jobs
    ]
    members = list(map(_member, jobs))
    stand_ins = {name for member in members for name in member.named_by("replace")}
    notes = [Note("ApplicationProject", Fate.INFORMATIONAL, "only the first is charged")]
    notes += [Note("ApplicationProject", Fate.SCHEDULER, "the account of the jobs that name none", of="0")]
    faults = [fault for each in zip(jobs, members, strict=True) for fault in _faults(*each, stand_ins)]
    faults += [fault for each in jobs for fault in each.report.faults]
    warnings = [fault for each in jobs for fault in (*each.report.warnings, *_doubts(each, can))]
    summary = f"a flow of {plural(len(jobs), 'job')}" if flow.order or not jobs else jobs[0].report.summary
    if not can.flows:
        cause = "this back end cannot make one job wait for others"
        faults.append(Fault(file=source.file, cause=cause, mend="use Slurm, PBS or the local back end"))
    elif compiler.backend.site.remote_home:
        # Such jobs learn each other's ids from a file that the client writes.
        cause = f"a job that waits for another, as a gate job does, {NEEDS_FILES}"
        faults.append(Fault(file=source.file, cause=cause, mend="submit each once the last has ended"))
    elif not (faults or source.faults):
        try:
            graph = make_graph(flow.name, flow.order, members, can)
        except CycleError as error:
            names = " and ".join(repr(members[place].name) for place in error.args[1][1:6])
            cause = f"the handlers of {names} start one another in a circle"
            faults.append(_fault(jobs[error.args[1][0]], "EventHandler", cause, "use restart"))
        else:
            summary += _extras(graph)
            notes.append(Note("JobsFlow", Fate.SCHEDULER, "by dependencies, which each script checks again"))
            warnings += _waits(graph, jobs)
    own = make_report(source, summary, notes, {}, strict)
    entries = [*own.entries, *(_as_run(entry, can) for each in jobs for entry in each.report.entries)]
    report = Report(
        summary=summary,
        entries=tuple(sorted(entries, key=lambda entry: entry.line or 0)),
        warnings=by_line([*own.warnings, *warnings]),
        faults=by_line([*source.faults, *faults] or own.faults),
    )
    return PlannedFlow(flow, jobs, members, can, report)


def _with_account(overrides: Overrides, job: Job, flow: Flow) -> Overrides:
    has_own = overrides.account or job.projects or not flow.projects
    return overrides if has_own else replace(overrides, account=flow.projects[0])


def _member(planned: Planned) -> Member:
    job, sides = planned.job, [each.side for each in planned.plan.transfer_jobs] if planned.plan else []
    return Member(flow_name(job.name or ""), rules_of(job), bool(job.resources.waiting_time), sides)


def _faults(planned: Planned, member: Member, stand_ins: Collection[str]) -> Iterator[Fault]:
    if member.spares > MAX_SPARES:
        cause = (
            f"each attempt after a lost allocation is queued beforehand, and the limit is {MAX_SPARES + 1}"
        )
        yield _fault(planned, "Condition", cause, f"write attempt < {MAX_SPARES + 1}")
    if not (plan := planned.plan):
        return
    if any(map(ORDERS_JOBS.search, plan.placement.options)):
        yield _fault(planned, "SchedulerOption", "would change the order of the jobs", "remove it")
    caps = plan.site.untrusted
    if caps and member.late_rules and (plan.timing.waiting or 0) > caps.max_wall_time:
        cause = f"its handler needs a job that waits so long, and this site allows {caps.max_wall_time:,} s"
        yield _fault(planned, "WaitingTime", cause, "ask for less")
    is_gated = (
        member.fatal_rules or member.late_rules or member.named_by("replace") or member.name in stand_ins
    )
    if Role.OUT in member.sides and is_gated:
        cause = "needs a transfer job after this one, which cannot be where a gate job decides how it ended"
        yield _fault(planned, "URI", cause, f"move the file in a job of its own, in {plan.transfer_queue}")


def _doubts(planned: Planned, can: Capabilities) -> Iterator[Fault]:
    if planned.plan and planned.plan.placement.rerunnable and needs_gates(planned.job, can):
        cause = "a job that the scheduler runs again by itself raises neither node failure nor preempted"
        yield _fault(planned, "Rerunnable", cause, "remove it, and use the handler restart")


def _waits(graph: Graph, jobs: Sequence[Planned]) -> Iterator[Fault]:
    for job in dict.fromkeys(node.job or 0 for node in graph.nodes if node.watches):
        cause = (
            "a gate job may hold one CPU while it waits to learn whether this job, or what follows it, runs"
        )
        yield _fault(jobs[job], "JobName", cause, "leave room for it beside the other jobs")


def _extras(graph: Graph) -> str:
    kinds = {Role.SPARE: "spare job", Role.IN: "transfer job", Role.OUT: "transfer job"}
    counts = Counter(
        kinds.get(node.role, "one-CPU gate job") for node in graph.nodes if node.role is not Role.JOB
    )
    return ", with " + " and ".join(plural(count, kind) for kind, count in counts.items()) if counts else ""


def _as_run(entry: Entry, can: Capabilities) -> Entry:
    if entry.element == "MessageEvent" and event_name(entry.value) in FATAL and not can.kills_scripts:
        return replace(entry, fate=Fate.INFORMATIONAL, detail="this back end never raises it")
    return entry


def _fault(planned: Planned, element: str, cause: str, mend: str) -> Fault:
    line = next((entry.line for entry in planned.report.entries if entry.element == element), None)
    file = planned.job._source.file if planned.job._source else None
    return Fault(element=element, file=file, line=line, cause=cause, mend=mend)
