"""Exactly once, for any kind of submission: the intent comes first, and is looked up before a second try."""

import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from ...backends.base import Accepted
from ...backends.postponed import Postponed
from ...compile.compiler import Compiler
from ...model.errors import Fault, JsdlError, OutcomeUnknown, Refused, TryLater, Unreachable, refusal
from ...model.plan import Plan
from ...model.timing import Terms
from ..arrays import barrier
from ..order import Order
from ..storage.callers import is_alive, this_caller
from ..storage.intent import Intent, Sizes, StoredArray, StoredJob, access_of
from ..storage.store import Holder, Store
from ..tracking.tracker import Tracker
from . import uploads
from .job_folders import job_folders

_log = logging.getLogger(__name__)
RIVAL_POLL = 0.05
# Queues what is not yet queued of an intent, as the attempt of this number.
# It raises `Refused` or `Unreachable` only if it queued nothing.
Send = Callable[[Intent, int], None]


class Sender:
    def __init__(self, compiler: Compiler, store: Store, tracker_for: Callable[[Intent], Tracker]) -> None:
        self._compiler, self._backend = compiler, compiler.backend
        self._store, self._tracker_for = store, tracker_for

    def queued_before(self, order: Order) -> Intent | None:
        """The submission that this key made, if it is surely queued; the cluster need not answer for that."""
        holder = self._store.key_holder(order.scoped_key) if order.key else None
        intent = self._store.held_by(holder) if holder and holder.digest == order.digest else None
        return intent.seen_as(holder.submission) if holder and intent and self._is_queued(intent) else None

    def _once(self, order: Order, make_intent: Callable[[], Intent], send: Send) -> Intent:
        while not (earlier := self._resume(order, send)):
            intent = make_intent()
            keys = {order.scoped_key: Holder(intent.id, order.digest)} if order.key else {}
            if self._begin(intent, keys, send):
                return intent
        return earlier

    def _begin(self, intent: Intent, keys: Mapping[bytes, Holder], send: Send) -> bool:
        """The first attempt. False, with nothing kept, if a rival has taken one of the keys."""
        try:
            self._store.begin_attempt(intent.id, 1, this_caller(self._backend.site))
            # A key must never name a submission that is not there, so it comes after the intent.
            self._store.add(intent)
            if not self._store.bind_keys(intent, keys):
                self._withdraw(intent)
                return False
            send(intent, 1)
        except (Refused, Unreachable):
            # The refusal is the news, not what could not be cleared away.
            with suppress(Unreachable):
                self._withdraw(intent)
            raise
        finally:
            self._store.end_attempt(intent.id, 1)
        return True

    def _withdraw(self, intent: Intent) -> None:
        if self._store.shut_out_rivals(intent.id):
            self._store.withdraw(intent)
            self._backend.transport.remove(intent.folder)

    def _resume(self, order: Order, send: Send) -> Intent | None:
        """Sees an earlier call with this key through. None if the key is free, or has come free."""
        while (intent := self._named(order)) and not self._is_queued(intent):
            if intent.is_batch:
                self._take_turn(order, intent, self._settle_batch)
            elif self._take_turn(order, intent, send):
                break
        return intent and intent.seen_as(intent.id_for(order.key))

    def _take_turn(self, order: Order, intent: Intent, send: Send) -> bool:
        """Waits a moment for the caller that is submitting, or goes on in its place. True if that is done."""
        number, caller = self._store.last_attempt(intent.id)
        if is_alive(caller):
            time.sleep(RIVAL_POLL)
            return False
        # Arrays are looked up one by one, as each is about to be sent.
        if self._is_queued(intent) or (not intent.arrays and self._is_known(intent)):
            return True
        if intent.access != access_of(self._backend.site):
            raise refusal(f"the key {order.key!r} was first tried on another site", "repeat it there")
        if not self._store.begin_attempt(intent.id, number + 1, this_caller(self._backend.site)):
            return False
        try:
            # The rival may have withdrawn it since the last look; from here on it cannot.
            if self._named(order) != intent:
                self._store.withdraw(intent)
                return False
            send(intent, number + 1)
            return True
        finally:
            self._store.end_attempt(intent.id, number + 1)

    def _named(self, order: Order) -> Intent | None:
        """The stored submission that has the order's key."""
        if order.key == "":
            raise refusal("the key is empty", "give one that names this job, or none")
        while holder := order.key and self._store.key_holder(order.scoped_key):
            told = f"the key {order.key!r} was used for"
            if holder.digest != order.digest:
                raise refusal(f"{told} another job, {holder.submission}", "use a new key")
            if intent := self._store.held_by(holder):
                return intent
            # What is withdrawn loses its key first.
            if self._store.key_holder(order.scoped_key) == holder:
                raise refusal(f"{told} {holder.submission}, which ran and has been cleaned", "use a new key")
        return None

    def _is_queued(self, intent: Intent) -> bool:
        queued = all(map(self._store.receipt, [*intent.jobs[:1], *(array.job for array in intent.arrays)]))
        # A caller that has taken a batch over may withdraw it, even as its receipt comes in.
        return self._store.is_kept(intent) if intent.is_batch and self._was_taken_over(intent) else queued

    def _was_taken_over(self, intent: Intent) -> bool:
        return self._store.last_attempt(intent.id)[0] != 1

    def _settle_batch(self, intent: Intent, _attempt: int) -> None:
        """It is never sent again, since whoever repeats one of its keys has not asked for the other jobs."""
        (array,) = intent.arrays
        cancelled = "abandoned" in (self._store.sending(array.job) or {})
        arrived = cancelled or bool(self._store.receipt(array.job)) or self._has(intent, array)
        if barrier.decide(self._backend, array.job.folder, let_run=arrived):
            self._store.keep(intent)
        else:
            self._store.withdraw(intent)

    def _deliver(self, job: StoredJob, submit: Callable[[], Accepted], is_known: Callable[[], bool]) -> None:
        """Hands one job or array to the scheduler. Raises as `Backend.submit` does."""
        try:
            accepted = submit()
        except OutcomeUnknown as doubt:
            try:
                if is_known():
                    return
            except JsdlError:
                raise doubt from None
            if isinstance(doubt, Postponed):
                # Should it arrive even now, it finds its folder gone, and runs nothing.
                raise TryLater(Fault(cause=str(doubt), mend="try again later")) from None
            raise
        for notice in accepted.notices:
            _log.warning("the site says: %s", notice)
        try:
            self._store.save_receipt(job, accepted.native)
        except Unreachable as error:
            # It is queued, and its tag will find it; to raise now would invite a second.
            _log.warning("%s", error)

    def _is_known(self, intent: Intent) -> bool:
        """Whether the scheduler has the job, or the job has run."""
        tracker, job = self._tracker_for(intent), intent.jobs[0]
        status = tracker.statuses([job])[0]
        return bool(status.native_id or status.native_state is not None or self._store.was_cancelled(job))

    def _has(self, intent: Intent, array: StoredArray) -> bool:
        """Whether the scheduler has the array, or any of its members has run."""
        tracker, members = self._tracker_for(intent), list(array.jobs())
        sightings = [each for found in tracker.sightings(members) for each in found]
        if native := next((each.array for each in sightings if each.array), None):
            with suppress(Unreachable):
                self._store.save_receipt(array.job, native)
        return bool(sightings) or any(each.claim for each in tracker.traces(members))

    def _intent(self, order: Order, id: str, **parts: Any) -> Intent:
        access = access_of(self._backend.site)
        parts.setdefault("jobs", ())
        return Intent(id=id, access=access, key=order.key, scope=order.scope, **parts)

    def _stored(self, plan: Plan, **fields: Any) -> StoredJob:
        created = fields.get("created") or datetime.now(UTC)
        planned: dict[str, Any] = {
            "name": plan.name,
            "created": created,
            "terms": Terms.of(plan, created),
            "rerunnable": plan.placement.rerunnable,
            "sizes": Sizes.of(plan, self._backend.capabilities),
            "has_credentials": uploads.has_credentials(plan),
            "transfer_jobs": " ".join(each.side for each in plan.transfer_jobs),
        }
        return StoredJob(**planned | fields)

    def _job_folders(self) -> str:
        return job_folders(self._backend, self._store.home)


def in_doubt(doubt: OutcomeUnknown, id: str, *, has_key: bool) -> OutcomeUnknown:
    advice = "repeat the call with the same key" if has_key else "do not submit it again before you know"
    return OutcomeUnknown(f"{doubt}; it may yet be queued as {id}, so {advice}", id)
