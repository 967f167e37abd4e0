"""A job that is planned once, and can then be shown, checked or submitted."""

from dataclasses import dataclass

from ...compile.compiler import Compiler, Planned
from ...model.job import Job
from ...model.report import Report
from ..order import Order
from ..remembering import remembered
from ..storage.intent import Intent
from .submitting import Submitter
from .uploads import check_standalone


@dataclass(frozen=True)
class Prepared:
    job: Job
    order: Order
    compiler: Compiler
    submitter: Submitter
    # Whether a scheduler that cannot be asked for its nodes is only a warning.
    offline: bool

    @remembered
    def _planned(self) -> Planned:
        order = self.order
        return self.compiler.plan(self.job, order.overrides, strict=order.strict, offline=self.offline)

    @remembered
    def earlier(self) -> Intent | None:
        """What its key has queued already; such a job needs no plan, and so no cluster."""
        return self.submitter.queued_before(self.order)

    def report(self) -> Report:
        return self._planned.report

    def script(self) -> str:
        check_standalone(self._planned.accepted())
        return self.compiler.script(self._planned.accepted(), None)

    def scripts(self) -> list[str]:
        return [self.script()]

    def check(self) -> str:
        environment = self.compiler.job_environment(self.order.inherit_env)
        plan = self._planned.accepted()
        return self.compiler.backend.check(plan, self.compiler.script(plan, None), environment)

    def submit(self) -> Intent:
        return self.earlier or self.submitter.submit(self.order, self._planned)
