"""A flow that is planned once, and can then be shown, checked or submitted.

A job is a flow of one if it follows another submission, or needs a gate.
"""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from ...compile.compiler import Compiler
from ...flows import drawing
from ...flows.graph import Role
from ...model.errors import Refused, refusal
from ...model.flow import Flow
from ...model.job import Job
from ...model.report import Report
from ...model.sweep import Sweep
from ...model.tracking import NativeId
from ..directory import Directory
from ..order import Order
from ..remembering import remembered
from ..sending.uploads import check_standalone
from ..storage.intent import Intent, access_of
from ..storage.store import Store
from .following import Before, look_back
from .planning import PlannedFlow, plan_flow
from .scripts import FlowScripts
from .submitting import FlowSubmitter, about

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PreparedFlow:
    flow: Flow | Job
    order: Order
    compiler: Compiler
    submitter: FlowSubmitter
    look_back: Callable[[], Before]
    offline: bool

    @remembered
    def _planned(self) -> PlannedFlow:
        order = self.order
        return plan_flow(self.compiler, self.flow, order.overrides, strict=order.strict, offline=self.offline)

    @remembered
    def earlier(self) -> Intent | None:
        return self.submitter.queued_before(self.order)

    def report(self) -> Report:
        return self._planned.report

    def scripts(self) -> Iterator[str]:
        """A lone job's runs by itself. Those of a flow are for reading, with keys for the scheduler's ids."""
        if isinstance(self.flow, Job) and not self.order.after:
            return iter([self._without_gates()])
        scripts = self._specimen()
        _log.warning("the scripts of a flow need one another, and only jsdl can submit them")
        natives = {node.key: NativeId(node.key) for node in scripts.nodes}
        return (scripts.script(node, scripts.params(node, natives)) for node in scripts.nodes)

    def script(self) -> str:
        return "".join(self.scripts())

    def check(self) -> str:
        """Each job is checked as if it were alone, and one gate stands for all."""
        environment, scripts = self.compiler.job_environment(self.order.inherit_env), self._specimen()
        answers, checked = [], [node for node in scripts.nodes if node.has_status]
        for node in {node.job if node.role is Role.JOB else None: node for node in checked}.values():
            plan = scripts.plan(node)
            try:
                answer = self.compiler.backend.check(plan, self.compiler.script(plan, None), environment)
            except Refused as refused:
                raise about(refused, node, scripts) from None
            answers.append(f"{plan.name}: {answer}")
        return "; ".join(answers)

    def drawing(self, *, mermaid: bool) -> list[str]:
        names, graph = [plan.name for plan in self._planned.accepted()], self._planned.graph()
        if mermaid:
            return drawing.mermaid(graph, names).split("\n")
        gates = drawing.gates(graph, names)
        return [*(text for text, _ in drawing.tree(graph, names)), *([""] if gates else []), *gates]

    def submit(self) -> Intent:
        return self.earlier or self.submitter.submit(self.order, self._planned, self.look_back)

    def _without_gates(self) -> str:
        (plan,) = self._planned.accepted()
        check_standalone(plan)
        cause = f"a saved script has no gate job, so nothing can raise {', '.join(plan.stored_events)}"
        if self.order.strict:
            raise refusal(cause, "submit it without --dry-run, or remove the Event")
        _log.warning("%s", cause)
        return self.compiler.script(plan, None)

    def _specimen(self) -> FlowScripts:
        self._planned.accepted()
        intent = self.submitter.draft(self.order, self._planned, {}, "flow", "/JOB_FOLDERS")
        return FlowScripts(self.compiler, self._planned, self.order.overrides, intent, {}, "/DIRECTORY")


def prepare_flow(
    order: Order, compiler: Compiler, store: Store, directory: Directory, offline: bool
) -> PreparedFlow:
    if isinstance(order.job, Sweep):
        if order.after:
            raise refusal("a sweep cannot follow another submission", "wait for that, and then submit")
        cause = "the members of a sweep have no gate jobs, to handle node failure, out of memory or preempted"
        raise refusal(cause, "remove the event, and make them Rerunnable")
    submitter = FlowSubmitter(compiler, store, directory.tracker_for)
    before = partial(look_back, order, directory, store, access_of(compiler.backend.site))
    return PreparedFlow(order.job, order, compiler, submitter, before, offline)
