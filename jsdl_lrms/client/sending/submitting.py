"""Getting one job queued exactly once."""

import os
from functools import partial

from ...backends.base import Accepted
from ...compile.compiler import Planned
from ...model.errors import OutcomeUnknown
from ...model.plan import Plan
from ...model.tracking import SubmitParams
from ..order import Order
from ..storage.intent import Intent, new_id
from . import uploads
from .chaining import Chain
from .sender import Sender, in_doubt


class Submitter(Sender):
    def submit(self, order: Order, planned: Planned) -> Intent:
        plan = planned.accepted()
        return self._once(order, partial(self._job_intent, order, plan), partial(self._send, order, plan))

    def _job_intent(self, order: Order, plan: Plan) -> Intent:
        id = new_id()
        job = self._stored(plan, id=id, submission=id, folder=f"{self._job_folders()}/{id}")
        return self._intent(order, id, jobs=(job,))

    def _send(self, order: Order, plan: Plan, intent: Intent, attempt: int) -> None:
        job, transport = intent.jobs[0], self._backend.transport
        params = SubmitParams(
            tag=job.id,
            folder=job.folder,
            directory=order.directory(transport, intent),
            submitted=job.created,
        )
        script = self._compiler.script(plan, params)
        environment = self._compiler.job_environment(order.inherit_env)
        transport.write(f"{job.folder}/job.sh", os.fsencode(script))
        uploads.write_uploads(transport, plan.uploads, job.folder)
        order.furnish(transport, intent)

        def submit() -> Accepted:
            if not plan.transfer_jobs:
                return self._backend.submit(script, params, environment)
            chain = Chain(self._compiler, self._tracker_for(intent), self._store, environment)
            return chain.submit(job, plan, params, again=attempt > 1)

        try:
            self._deliver(job, submit, partial(self._is_known, intent))
        except OutcomeUnknown as doubt:
            raise in_doubt(doubt, intent.id, has_key=bool(order.key)) from None
