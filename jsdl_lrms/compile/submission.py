"""Plans a job, a sweep or a flow as stages. Only here does the kind of input matter."""

from collections import Counter
from collections.abc import Iterator, Sequence
from graphlib import CycleError

from ..cached import cached
from ..frozen import Frozen, replace
from ..model.checks import checked
from ..model.errors import Refused, by_line
from ..model.flow import Flow
from ..model.flow_order import flow_name
from ..model.graph import Node, Outline, Role
from ..model.job import Job
from ..model.overrides import Overrides
from ..model.plan import Note
from ..model.report import Entry, Fate, Report
from ..model.rules import event_name, rules_of
from ..model.source import Source
from ..model.sweep import Sweep
from ..model.timing import FATAL
from ..planner.notes import plural
from ..planner.report import make_report
from .compiler import Compiler
from .deadlock import deadlocks
from .drawing import kind_of
from .file_uses import FileUse, clashes_in_flow, file_uses
from .graph import NOTHING, Part, Waits, calls_of, make_graph
from .graph_checks import circle, faults_of, unsupported, warnings_of
from .paths import FRESH_DIRECTORY
from .queue_limit import with_workers
from .request import SubmitRequest
from .stage import Group, Stage
from .throttle import throttled
from .uploads import UploadDigests
from .workers import queued_jobs


class PlannedSubmission(Frozen, dict=True):
    compiler: Compiler
    # One; for a batch, one for each member.
    requests: Sequence[SubmitRequest]
    stages: Sequence[Stage]
    flow: Flow | None = None
    # A scheduler that cannot be asked is no error.
    offline: bool = False

    @property
    def request(self) -> SubmitRequest:
        return self.requests[0]

    @property
    def is_batch(self) -> bool:
        return bool(self.stages and self.stages[0].names)

    @property
    def follows_others(self) -> bool:
        return bool(self.request.after or self.request.after_any)

    @cached
    def outline(self) -> Outline:
        names = tuple(stage.name for stage in self.stages)
        if not self.flow:
            return Outline(order="", names=names)
        numbers, calls = self.request.selection.numbers, calls_of(self.parts)
        return Outline(name=self.flow.name, order=self.flow.order, names=names, calls=calls, numbers=numbers)

    def accept(self) -> None:
        """Raises `Refused` if the report has faults."""
        if self.report.faults:
            raise Refused(*self.report.faults)

    def graph(self, limit: int, outside: Waits = NOTHING) -> tuple[list[Group], list[Node]]:
        """Returns the jobs and the arrays of at most `limit` members, and the nodes that run them."""
        groups = [
            (place, group)
            for place, stage in enumerate(self.stages)
            for group in throttled([*stage.split(limit)])
        ]
        parts = [self._part(place, group) for place, group in groups]
        order, can = self.flow.order if self.flow else "", self.compiler.backend.capabilities
        return [group for _, group in groups], make_graph(order, parts, can, outside)

    @cached
    def report(self) -> Report:
        """The stages' reports as one, with what comes of joining their units."""
        stages, backend = self.stages, self.compiler.backend
        if not (self.flow or self.follows_others or stages[0].job.events or self._has_transfer_jobs()):
            return stages[0].report
        source = (self.flow and self.flow._source) or Source()
        faults = [*(fault for stage in stages for fault in stage.report.faults), *source.faults]
        warnings = [fault for stage in stages for fault in stage.report.warnings]
        summary = f"a flow of {plural(len(stages), 'job')}" if self.flow else stages[0].report.summary
        nodes: list[Node] = []
        is_linked = bool(self.flow or self.follows_others)
        faults += faults_of(stages, self.parts, backend.capabilities, is_linked=is_linked)
        if not faults:
            try:
                nodes = self.graph(backend.site.max_array_size or backend.capabilities.array_size)[1]
            except CycleError as error:
                faults.append(circle(stages, error.args[1]))
        if self.flow and nodes:
            faults += clashes_in_flow(stages, nodes, file_uses(stages, lambda: ".", self.uploads))
        if is_linked or any(node.is_control for node in nodes):
            faults += unsupported(backend, source.file)
        if any(node.watches for node in nodes) and (cluster := self.compiler.known_cluster()):
            control_queue = self.request.overrides.queue or backend.site.defaults.queue
            faults += deadlocks(stages, nodes, cluster, control_queue)
        warnings += warnings_of(stages, self.parts, nodes, backend.capabilities)
        notes = [Note("ApplicationProject", Fate.INFORMATIONAL, "only the first is charged")]
        notes += [
            Note("ApplicationProject", Fate.SCHEDULER, "the account of the jobs that name none", of="0")
        ]
        if nodes:
            notes.append(Note("JobsFlow", Fate.SCHEDULER, "by dependencies, which each script checks again"))
        own = make_report(source, summary, notes, {}, self.request.strict)
        entries = [*own.entries, *(self._as_run(entry) for stage in stages for entry in stage.report.entries)]
        return Report(
            summary=summary + _extras(nodes),
            entries=tuple(sorted(entries, key=lambda entry: entry.line or 0)),
            warnings=by_line([*own.warnings, *warnings]),
            faults=by_line(faults or own.faults),
        )

    def count_extra_jobs(self) -> int:
        """Returns how many control jobs, retries and transfer jobs it queues beside its stages."""
        order, can = self.flow.order if self.flow else "", self.compiler.backend.capabilities
        try:
            extras = [node for node in make_graph(order, self.parts, can) if node.role is not Role.MAIN]
        except CycleError:
            # The report tells of it.
            return 0
        return sum(1 if node.is_control else queued_jobs(self.stages[node.stage]) for node in extras)

    @cached
    def uploads(self) -> UploadDigests:
        """Only a key needs the digest of them all."""
        plans = (group.plan for stage in self.stages for group in stage.groups)
        return UploadDigests(plans if self.request.key else ())

    @cached
    def file_uses(self) -> list[FileUse]:
        """The files that its jobs may have in common with those of other submissions."""
        request, transport = self.request, self.compiler.backend.transport
        given = request.directory or (FRESH_DIRECTORY if request.workspace else None)
        return list(file_uses(self.stages, lambda: given or transport.directory(), self.uploads))

    @cached
    def parts(self) -> list[Part]:
        """One part of each stage."""
        return [self._part(place, next(iter(stage.groups), None)) for place, stage in enumerate(self.stages)]

    def _part(self, place: int, group: Group | None) -> Part:
        stage, backend = self.stages[place], self.compiler.backend
        return Part(
            name=flow_name(stage.name),
            rules=group.plan.rules if group else rules_of(stage.job) if not stage.report.faults else (),
            stage=place,
            behind=group.behind if group else 0,
            is_array=stage.has_members,
            # A job that is alone keeps nobody waiting, and runs its handlers when its turn comes.
            has_waiting_time=bool(stage.job.resources.waiting_time and (self.flow or self.follows_others)),
            sides=[each.side for each in group.plan.transfer_jobs] if group else (),
            may_continue=not any(unsupported(backend, None)),
        )

    def _has_transfer_jobs(self) -> bool:
        return any(group.plan.transfer_jobs for group in self.stages[0].groups)

    def _as_run(self, entry: Entry) -> Entry:
        is_raised = self.compiler.backend.capabilities.kills_scripts
        if entry.element == "MessageEvent" and event_name(entry.value) in FATAL and not is_raised:
            return replace(entry, fate=Fate.INFORMATIONAL, detail="this back end never raises it")
        return entry


def plan_submission(compiler: Compiler, request: SubmitRequest, *, offline: bool) -> PlannedSubmission:
    """With `offline`, a scheduler that cannot be asked is no error."""
    given, overrides = request.job, request.overrides
    if not isinstance(given, Flow):
        stage = _stage(compiler, given, overrides, request, offline)
        stage = stage.with_only(request.selection.members_of(0))
        return _with_workers(PlannedSubmission(compiler, [request], [stage], offline=offline))
    flow, compiler = checked(given), compiler.asking_once()
    offline = offline or bool(flow._source and flow._source.faults)
    stages = [
        _stage(compiler, job, _with_account(overrides, job, flow), request, offline) for job in flow.jobs
    ]
    stages = [stage.with_only(request.selection.members_of(place)) for place, stage in enumerate(stages)]
    return _with_workers(PlannedSubmission(compiler, [request], stages, flow, offline))


def _with_workers(it: PlannedSubmission) -> PlannedSubmission:
    if not any(stage.has_members for stage in it.stages):
        return it
    return replace(
        it, stages=with_workers(it.stages, it.compiler, it.request, it.count_extra_jobs, offline=it.offline)
    )


def _stage(
    compiler: Compiler, job: Job | Sweep, overrides: Overrides, request: SubmitRequest, offline: bool
) -> Stage:
    if isinstance(job, Sweep):
        # Imported here, so that a plain job does not pay for it.
        from .sweep import plan_sweep

        stage = plan_sweep(compiler, job, overrides, request, offline=offline)
        return replace(stage, name=job.name or stage.job.name or "sweep")
    planned = compiler.plan(job, overrides, strict=request.strict, offline=offline)
    groups = [Group(planned.plan)] if planned.plan else []
    name = planned.job.name or (planned.plan.name if planned.plan else "")
    return Stage(job=planned.job, report=planned.report, groups=groups, name=name)


def _with_account(overrides: Overrides, job: Job | Sweep, flow: Flow) -> Overrides:
    has_own = overrides.account or not flow.projects or (job[0] if isinstance(job, Sweep) else job).projects
    return overrides if has_own else replace(overrides, account=flow.projects[0])


def _extras(nodes: Sequence[Node]) -> str:
    def kinds() -> Iterator[str]:
        for node in nodes:
            if node.role is not Role.MAIN:
                yield f"one-CPU {kind_of(node)}" if node.is_control else kind_of(node)

    counts = Counter(kinds())
    return ", with " + " and ".join(plural(count, kind) for kind, count in counts.items()) if counts else ""
