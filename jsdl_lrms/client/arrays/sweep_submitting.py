"""Getting a sweep queued, one array after the other."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from ...model.errors import JsdlError, OutcomeUnknown, Unreachable
from ...model.status import Reason
from ..order import Order
from ..storage.callers import this_caller
from ..storage.intent import Intent, StoredArray, new_id
from .sending import ArraySender
from .sweep_planning import Batch, PlannedSweep


class SweepSubmitter(ArraySender):
    def submit_sweep(self, order: Order, planned: PlannedSweep, limit: Callable[[], int]) -> Intent:
        planned.accepted()
        make_intent = partial(self._sweep_intent, order, planned, limit)
        return self._once(order, make_intent, partial(self._send_all, order, planned))

    def _sweep_intent(self, order: Order, planned: PlannedSweep, limit: Callable[[], int]) -> Intent:
        id, now = new_id(), datetime.now(UTC)
        folder = f"{self._job_folders()}/{id}"
        arrays = tuple(
            self._array(batch.plan, folder, number, batch.members, names, created=now)
            for number, (batch, names) in enumerate(planned.arrays(limit()))
        )
        return self._intent(order, id, arrays=arrays)

    def _send_all(self, order: Order, planned: PlannedSweep, intent: Intent, attempt: int) -> None:
        plans = {member: group.plan for group in planned.groups for member in group.members}
        for done, array in enumerate(intent.arrays):
            batch = Batch(plans[array.members[0]], array.members)
            render = partial(planned.script, self._compiler, batch, array.job.name or "", id=intent.id)
            try:
                self._store.renew_attempt(intent.id, attempt, this_caller(self._backend.site))
                self._send_array(order, batch.plan, intent, array, render)
            except JsdlError as error:
                if attempt == 1 and not done and not isinstance(error, OutcomeUnknown):
                    raise
                raise self._cut_short(intent, intent.arrays[done:], error) from None

    def _cut_short(self, intent: Intent, rest: Sequence[StoredArray], error: JsdlError) -> OutcomeUnknown:
        """What is queued may be running already, so it stays, and the caller is told."""
        total, left = (sum(len(each.members) for each in arrays) for arrays in (intent.arrays, rest))
        doubted = len(rest[0].members) if isinstance(error, OutcomeUnknown) else 0
        told = f"{total - left:,} of the {total:,} members are queued as {intent.id}, and go on"
        told += f"; {doubted:,} more may yet be" if doubted else ""
        if intent.key is not None:
            advice = "repeat the call with the same key to queue the rest"
        else:
            advice = "the rest will never run"
            with suppress(Unreachable):
                for array in rest:
                    mark = {"abandoned": Reason.SETUP, "message": f"it was never queued: {error}"}
                    self._store.mark_sending(array.job, mark)
        return OutcomeUnknown(f"{error}; {told}; {advice}; `jsdl cancel {intent.id}` stops all", intent.id)
