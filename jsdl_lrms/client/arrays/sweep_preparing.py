"""A sweep that is planned once, and can then be shown, checked or submitted."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...compile.compiler import Compiler
from ...model.errors import Refused, refusal
from ...model.report import Report
from ...model.sweep import Sweep
from ..order import Order
from ..remembering import remembered
from ..sending.uploads import check_standalone
from ..storage.intent import Intent
from .sweep_planning import Batch, PlannedSweep, plan_sweep
from .sweep_submitting import SweepSubmitter


@dataclass(frozen=True)
class PreparedSweep:
    sweep: Sweep
    order: Order
    compiler: Compiler
    submitter: SweepSubmitter
    offline: bool

    @remembered
    def _planned(self) -> PlannedSweep:
        overrides, strict = self.order.overrides, self.order.strict
        try:
            return plan_sweep(self.compiler, self.sweep, overrides, strict=strict, offline=self.offline)
        except Refused as refused:
            report = Report(summary="a sweep that is refused", entries=(), warnings=(), faults=refused.faults)
            return PlannedSweep(self.sweep, (), False, report)

    @remembered
    def earlier(self) -> Intent | None:
        return self.submitter.queued_before(self.order)

    def report(self) -> Report:
        return self._planned.report

    def scripts(self) -> Iterator[str]:
        for batch, names in self._planned.arrays(self._limit()):
            check_standalone(batch.plan)
            yield self._script(batch, names[0])

    def script(self) -> str:
        scripts = self.scripts()
        first = next(scripts)
        if next(scripts, None):
            raise refusal("the sweep needs more than one script", "`jsdl submit --dry-run` prints them all")
        return first

    def check(self) -> str:
        """One member of each group stands for it."""
        environment, answers = self.compiler.job_environment(self.order.inherit_env), []
        for group in self._planned.accepted():
            script = self._script(Batch(group.plan, group.members[:1]), "check")
            answer = self.compiler.backend.check(group.plan, script, environment)
            answers.append(f"member {group.members[0]}: {answer}")
        return "; ".join(answers)

    def submit(self) -> Intent:
        return self.earlier or self.submitter.submit_sweep(self.order, self._planned, self._limit)

    def _script(self, batch: Batch, name: str) -> str:
        return self._planned.script(self.compiler, batch, name, None, "member")

    def _limit(self) -> int:
        backend = self.compiler.backend
        limit = backend.site.max_array_size or (
            backend.capabilities.array_size if self.offline else backend.array_limit()
        )
        if not limit:
            self._planned.accepted()
            raise refusal("the scheduler allows no arrays", "submit the members one by one")
        return limit
