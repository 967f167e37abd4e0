"""Getting each array of a sweep queued exactly once."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from ..model.errors import JsdlError, OutcomeUnknown, Refused, Unreachable, refusal
from ..model.plan import Plan
from ..model.status import Reason
from ..model.tracking import Ticket
from . import uploads
from .intent import Intent, Sizes, StoredArray, StoredJob, access_of, new_id
from .submitting import Order, Submitter
from .sweep_planning import Batch, PlannedSweep

_log = logging.getLogger(__name__)


class SweepSubmitter(Submitter):
    def submit_sweep(self, order: Order, planned: PlannedSweep, limit: Callable[[], int]) -> Intent:
        if order.key == "":
            raise refusal("the key is empty", "give one that names this sweep, or none")
        planned.accepted()
        while True:
            intent = self._sweep_intent(order, planned, limit())
            self._store.begin_attempt(intent.id, 1, self._caller())
            self._store.add(intent)
            holder = self._store.bind_key(order.scoped_key, intent.id, order.digest) if order.key else None
            if holder is None:
                self._send_all(order, planned, intent, 1)
                return intent
            self._store.remove(intent)
            if earlier := self._resume(order, *holder, partial(self._send_all, order, planned)):
                return earlier

    def _sweep_intent(self, order: Order, planned: PlannedSweep, limit: int) -> Intent:
        submission, now, folders = new_id(), datetime.now(UTC), self._job_folders()

        def stored(number: int, batch: Batch, names: list[str]) -> StoredArray:
            # No id has a vowel, so no token is also an id.
            token, plan = f"{submission}a{number}", batch.plan
            job = StoredJob(
                id=token,
                submission=submission,
                name=names[0],
                folder=f"{folders}/{submission}/{token}",
                created=now,
                rerunnable=plan.placement.rerunnable,
                sizes=Sizes.of(plan, self._backend.capabilities),
                has_credentials=any(upload.secret for upload in plan.uploads),
            )
            return StoredArray(job, list(batch.members), names if len(set(names)) > 1 else None)

        arrays = tuple(stored(number, *each) for number, each in enumerate(planned.arrays(limit)))
        return Intent(
            id=submission,
            access=access_of(self._backend.site),
            jobs=(),
            arrays=arrays,
            key=order.key,
            scope=order.scope,
        )

    def _send_all(self, order: Order, planned: PlannedSweep, intent: Intent, attempt: int) -> None:
        plans = {member: group.plan for group in planned.groups for member in group.members}
        withdrawn = False
        try:
            for done, array in enumerate(intent.arrays):
                try:
                    self._store.renew_attempt(intent.id, attempt, self._caller())
                    self._send(order, planned, intent, array, plans[array.members[0]])
                except JsdlError as error:
                    untouched = attempt == 1 and not done and not isinstance(error, OutcomeUnknown)
                    # Taking the next attempt proves that no rival has taken over, and keeps any from it.
                    if withdrawn := untouched and self._store.begin_attempt(intent.id, 2, self._caller()):
                        self._withdraw(intent, folder_exists=True)
                        raise
                    raise self._cut_short(intent, intent.arrays[done:], error) from None
        finally:
            if not withdrawn:
                with suppress(Unreachable):
                    self._store.end_attempt(intent.id, attempt)

    def _send(
        self, order: Order, planned: PlannedSweep, intent: Intent, array: StoredArray, plan: Plan
    ) -> None:
        job, transport = array.job, self._backend.transport
        earlier = self._store.sending(job)
        if self._store.receipt(job) or (
            earlier is not None and ("abandoned" in earlier or self._has(intent, array))
        ):
            return
        ticket = Ticket(
            token=job.id,
            folder=job.folder,
            directory=order.directory(transport, intent),
            members=len(array.members),
            cpus=plan.shape.total_cpus,
        )
        script = planned.script(self._compiler, Batch(plan, array.members), job.name or "", ticket, intent.id)
        environment = self._compiler.job_environment(order.inherit_env)
        transport.write(f"{job.folder}/job.sh", os.fsencode(script))
        uploads.write_uploads(transport, plan.uploads, job.folder)
        if array is intent.arrays[0]:
            order.furnish(transport, intent)
        if earlier is None and not self._store.mark_sending(job, {}):
            return
        try:
            accepted = self._backend.submit(script, ticket, environment)
        except OutcomeUnknown:
            with suppress(JsdlError):
                if self._has(intent, array):
                    return
            raise
        except (Refused, Unreachable):
            if earlier is None:
                self._store.unmark_sending(job)
            raise
        for notice in accepted.notices:
            _log.warning("the site says: %s", notice)
        try:
            self._store.save_receipt(job, accepted.native)
        except Unreachable as error:
            # It is queued, and its token will find it; to raise now would invite a second.
            _log.warning("%s", error)

    def _has(self, intent: Intent, array: StoredArray) -> bool:
        """Whether the scheduler has the array, or any of its members has run."""
        tracker, members = self._tracker_for(intent), list(array.jobs())
        sightings = [each for found in tracker.sightings(members) for each in found]
        if native := next((each.array for each in sightings if each.array), None):
            self._store.save_receipt(array.job, native)
        return bool(sightings) or any(each.claim for each in tracker.traces(members))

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
