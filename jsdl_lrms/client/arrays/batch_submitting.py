"""Getting like jobs queued as one array, with one stored record, and each with an id and a key of its own."""

from dataclasses import replace
from functools import partial

from ...compile.sweeps.context import ArrayContext, table
from ...model.errors import OutcomeUnknown
from ...model.placeholders import placeholder
from ...model.tracking import SubmitParams
from ..order import Order
from ..sending.workspace import workspace_in
from ..storage.intent import Intent, new_id
from ..storage.store import Holder
from .batch_planning import PlannedBatch
from .sending import ArraySender


class BatchSubmitter(ArraySender):
    def has_key(self, order: Order) -> bool:
        """Whether an earlier call has its key. A batch of such a call that never arrived loses its keys."""
        intent = self._named(order)
        while intent and intent.is_batch and not self._is_queued(intent):
            self._take_turn(order, intent, self._settle_batch)
            intent = self._named(order)
        return intent is not None

    def submit_batch(self, batch: PlannedBatch) -> str | None:
        """Its id, which `OutcomeUnknown` bears too. None if a rival came between: then ask by the keys."""
        id, orders = new_id(), [each.order for each in batch.members]
        names, keys = [each.name for each in batch.members], [each.key for each in orders if each.key]
        folder = f"{self._job_folders()}/{id}"
        array = self._array(batch.plan, folder, 0, range(len(orders)), names, batched=True)
        intent = self._intent(replace(orders[0], key=None), id, arrays=(replace(array, keys=keys or None),))
        holders = {
            each.scoped_key: Holder(f"{id}.{number}", each.digest)
            for number, each in enumerate(orders)
            if each.key
        }
        try:
            began = self._begin(intent, holders, partial(self._send, batch))
        except OutcomeUnknown as doubt:
            raise OutcomeUnknown(str(doubt), id) from None
        return id if began and not (keys and self._was_taken_over(intent)) else None

    def _send(self, batch: PlannedBatch, intent: Intent, _attempt: int) -> None:
        (array,), first = intent.arrays, batch.members[0]

        def render(params: SubmitParams) -> str:
            rows = [each.values for each in batch.members]
            if first.order.workspace:
                # Each has its directory in its own folder, whose name is one more value.
                rows = [[*values, str(index)] for index, values in enumerate(rows)]
                own = f"{params.folder}/{placeholder(len(first.values))}"
                params = replace(params, directory=workspace_in(own))
            context = ArrayContext(table(enumerate(rows)), gated=bool(array.keys))
            plan = replace(batch.plan, name=first.name)
            return self._compiler.array_script(plan, context, len(batch.members), params)

        self._send_array(first.order, batch.plan, intent, array, render)
