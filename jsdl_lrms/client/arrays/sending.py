"""Getting one array queued exactly once."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from ...model.errors import Refused, Unreachable
from ...model.plan import Plan
from ...model.tracking import SubmitParams
from ..order import Order
from ..sending import uploads
from ..sending.sender import Sender
from ..storage.intent import Intent, StoredArray


class ArraySender(Sender):
    def _array(
        self, plan: Plan, folder: str, number: int, members: Sequence[int], names: list[str], **fields: Any
    ) -> StoredArray:
        """`folder` is the submission's, and ends with its id."""
        submission = folder.rpartition("/")[2]
        # No id has a vowel, so no tag is also an id.
        tag = f"{submission}a{number}"
        job = self._stored(
            plan, id=tag, submission=submission, name=names[0], folder=f"{folder}/{tag}", **fields
        )
        return StoredArray(job, list(members), names if len(set(names)) > 1 else None)

    def _send_array(
        self,
        order: Order,
        plan: Plan,
        intent: Intent,
        array: StoredArray,
        render: Callable[[SubmitParams], str],
    ) -> None:
        job, transport = array.job, self._backend.transport
        earlier, is_known = self._store.sending(job), partial(self._has, intent, array)
        if self._store.receipt(job) or (earlier is not None and ("abandoned" in earlier or is_known())):
            return
        params = SubmitParams(
            tag=job.id,
            folder=job.folder,
            directory=order.directory(transport, intent),
            submitted=job.created,
            members=len(array.members),
            cpus=plan.shape.total_cpus,
        )
        script, environment = render(params), self._compiler.job_environment(order.inherit_env)
        transport.write(f"{job.folder}/job.sh", os.fsencode(script))
        uploads.write_uploads(transport, plan.uploads, job.folder)
        if array is intent.arrays[0]:
            order.furnish(transport, intent)
        if earlier is None and not self._store.mark_sending(job, {}):
            return
        try:
            self._deliver(job, partial(self._backend.submit, script, params, environment), is_known)
        except (Refused, Unreachable):
            if earlier is None:
                with suppress(Unreachable):
                    transport.remove(job.folder)
                    self._store.unmark_sending(job)
            raise
