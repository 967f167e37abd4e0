"""Submitting a job with its transfer jobs, whole or not at all."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace

from ...backends.base import Accepted
from ...compile.compiler import Compiler
from ...model.errors import JsdlError, OutcomeUnknown, Unreachable
from ...model.overrides import Overrides
from ...model.plan import Plan, TransferJob
from ...model.tracking import SubmitParams
from ..storage.intent import StoredJob
from ..storage.store import Store
from ..tracking.tracker import Tracker
from ..tracking.transfer_jobs import CHAINED, parts_of, withdraw
from .uploads import write_uploads

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Chain:
    compiler: Compiler
    tracker: Tracker
    store: Store
    environment: Mapping[str, str]

    def submit(self, job: StoredJob, plan: Plan, params: SubmitParams, *, again: bool) -> Accepted:
        """Raises as `Backend.submit` does.

        The first is held until all are queued: PBS removes a job that waits for one which it has forgotten.
        """
        backend, parts = self.compiler.backend, parts_of(job)
        links = {"run": (plan, params)}
        for each in plan.transfer_jobs:
            part = parts[each.side]
            its_params = SubmitParams(tag=part.id, folder=part.folder, directory=part.folder)
            links[each.side] = (transfer_plan(self.compiler, each, plan), its_params)
            write_uploads(backend.transport, each.uploads, part.folder)
        if again:
            withdraw(self.tracker, [job])
        accepted = self._queue(job, {side: links[side] for side in ("in", "run", "out") if side in links})
        try:
            backend.release([next(iter(accepted.values())).native])
            for side, part in parts.items():
                self.store.save_receipt(part, accepted[side].native)
        except JsdlError as error:
            _log.warning("%s; if %s stays held, release it", error, job.id)
        return accepted["run"]

    def _queue(self, job: StoredJob, links: Mapping[str, tuple[Plan, SubmitParams]]) -> dict[str, Accepted]:
        backend, accepted, last = self.compiler.backend, dict[str, Accepted](), None
        try:
            for side, (plan, params) in links.items():
                params = replace(params, held=last is None, after=last, needs_success=side == "run")
                script = self.compiler.script(plan, params)
                backend.transport.write(f"{params.folder}/job.sh", os.fsencode(script))
                accepted[side] = backend.submit(script, params, self.environment)
                last = accepted[side].native
            backend.transport.write(f"{job.folder}/{CHAINED}", b"")
        except BaseException as error:
            if accepted or isinstance(error, OutcomeUnknown):
                self._take_back(job, error)
            if isinstance(error, OutcomeUnknown):
                raise Unreachable(f"{error}; the job and its transfer jobs were withdrawn") from None
            raise
        return accepted

    def _take_back(self, job: StoredJob, error: BaseException) -> None:
        try:
            withdraw(self.tracker, [job])
        except JsdlError as second:
            raise OutcomeUnknown(
                f"{error}; what was queued of it is held, and stays since {second}"
            ) from None


def transfer_plan(compiler: Compiler, job: TransferJob, main: Plan) -> Plan:
    queue = main.site.queues.get(main.transfer_queue or "")
    limit = main.wall_time and min(main.wall_time, (queue and queue.max_wall_time) or main.wall_time)
    overrides = Overrides(queue=main.transfer_queue, account=main.placement.account, wall_time=limit)
    plan = compiler.idle_plan(f"{main.name}-stage-{job.side}", overrides, offline=True)
    return replace(plan, transfers=job.transfers, uploads=job.uploads, side=job.side)
