"""Getting a flow queued whole or not at all: its first jobs are held until the last is in the queue."""

import logging
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from ...flows.graph import Node, Role
from ...model.errors import Fault, JsdlError, OutcomeUnknown, Refused, Unreachable
from ...model.status import WAITING, Reason
from ...model.timing import Terms
from ...model.tracking import NativeId
from ..order import Order
from ..sending.sender import Sender
from ..sending.uploads import write_uploads
from ..storage.callers import this_caller
from ..storage.intent import Intent, new_id
from ..tracking.folder import encoded
from ..tracking.transfer_jobs import withdraw
from .following import Before, Predecessor
from .nodes import ID_LENGTH, everything_of, nodes_of
from .planning import PlannedFlow
from .scripts import FlowScripts, with_company
from .tracking import CUT_SHORT

_log = logging.getLogger(__name__)
_MAX_TRIES = 5


class _Afresh(Exception):
    """What was queued has been taken back. No tag is used twice, so the next try has a new id."""


class FlowSubmitter(Sender):
    def submit(self, order: Order, planned: PlannedFlow, look_back: Callable[[], Before]) -> Intent:
        planned.accepted()
        for _ in range(_MAX_TRIES):
            before = look_back()
            make_intent = partial(self._new_intent, order, planned, before)
            try:
                return self._once(order, make_intent, partial(self._send, order, planned, before))
            except _Afresh:
                continue
        raise Unreachable("the scheduler keeps removing the jobs as they are queued; none of them has run")

    def draft(
        self, order: Order, planned: PlannedFlow, outside: Mapping[str, Predecessor], id: str, folders: str
    ) -> Intent:
        graph, now = planned.graph(tuple(outside)), datetime.now(UTC)
        nodes = sorted((node for node in graph.nodes if node.role is Role.JOB), key=lambda n: n.job or 0)
        plans = with_company(planned, dict.fromkeys((each.name for each in planned.members), ""), nodes)
        jobs = [
            self._stored(
                plan,
                id=f"{id}.{node.job}" if graph.order else id,
                submission=id,
                folder=f"{folders}/{id}/{id}{node.key}" if graph.order else f"{folders}/{id}",
                created=now,
                in_flow=True,
            )
            for node, plan in zip(nodes, plans, strict=True)
        ]
        intent = self._intent(order, id, jobs=tuple(jobs), flow=graph)
        places = {key: each.folder for key, each in everything_of(intent).items()}
        places |= {name: each.folder for name, each in outside.items()}
        terms = (
            Terms.of(plan, now, [places[key] for key in node.needs])
            for node, plan in zip(nodes, plans, strict=True)
        )
        return replace(
            intent, jobs=tuple(replace(job, terms=each) for job, each in zip(jobs, terms, strict=True))
        )

    def _new_intent(self, order: Order, planned: PlannedFlow, before: Before) -> Intent:
        return self.draft(order, planned, before.waiting, new_id(), self._job_folders())

    def _is_queued(self, intent: Intent) -> bool:
        mark = self._store.sending(intent.jobs[0]) or {}
        return self._store.is_kept(intent) or mark.get("abandoned", Reason.SETUP) != Reason.SETUP

    def _is_known(self, intent: Intent) -> bool:
        """Asking for its status releases a flow that is whole, and gives up one that is not."""
        self._tracker_for(intent).statuses(intent.jobs)
        return self._is_queued(intent)

    def _send(self, order: Order, planned: PlannedFlow, before: Before, intent: Intent, attempt: int) -> None:
        first, transport = intent.jobs[0], self._backend.transport
        if attempt > 1:
            self._store.mark_sending(first, CUT_SHORT)
            if "abandoned" not in (self._store.sending(first) or {}):
                return
            self._start_afresh(intent)
        if before.failed:
            message = f"{before.failed.name} ({before.failed.id}), which it follows, did not finish"
            self._store.mark_sending(first, {"abandoned": Reason.DEPENDENCY, "message": message})
            return
        directory = order.directory(transport, intent)
        scripts = FlowScripts(self._compiler, planned, order.overrides, intent, before.waiting, directory)
        order.furnish(transport, intent)
        for earlier in {name[:ID_LENGTH] for name in before.waiting}:
            self._store.add_follower(earlier, intent.id)
        natives: dict[str, NativeId] = {}
        try:
            self._queue(order, intent, scripts, natives)
            is_whole = not self._was_removed(intent, scripts) and self._store.mark_sending(first, {})
        except BaseException as error:
            if natives or isinstance(error, OutcomeUnknown):
                self._take_back(intent, error)
            if isinstance(error, OutcomeUnknown):
                raise Unreachable(f"{error}; what was queued has been withdrawn") from None
            raise
        if is_whole:
            self._release(intent, [natives[node.key] for node in scripts.nodes if scripts.is_first(node)])
        elif self._is_queued(intent):
            self._take_back(intent, "it was cancelled as it was being submitted")
        else:
            self._start_afresh(intent)

    def _queue(
        self, order: Order, intent: Intent, scripts: FlowScripts, natives: dict[str, NativeId]
    ) -> None:
        environment, notices = self._compiler.job_environment(order.inherit_env), set[str]()
        gate_environment, transport = self._compiler.job_environment(False), self._backend.transport
        for node in scripts.nodes:
            self._store.renew_attempt(intent.id, 1, this_caller(self._backend.site))
            params = scripts.params(node, natives)
            script = scripts.script(node, params)
            if node.role is not Role.SPARE:
                transport.write(f"{params.folder}/job.sh", os.fsencode(script))
                write_uploads(transport, scripts.plan(node).uploads, params.folder)
            try:
                accepted = self._backend.submit(
                    script, params, gate_environment if node.is_gate else environment
                )
            except Refused as refused:
                raise about(refused, node, scripts) from None
            natives[node.key] = accepted.native
            self._store.save_receipt(scripts.stored(node), accepted.native)
            for notice in set(accepted.notices) - notices:
                _log.warning("the site says: %s", notice)
            notices.update(accepted.notices)
        transport.write(scripts.ids_path, encoded({key: native.id for key, native in natives.items()}))

    def _was_removed(self, intent: Intent, scripts: FlowScripts) -> bool:
        """With no history, PBS removes a job whose predecessor ended a moment before it was queued."""
        if not (intent.flow and intent.flow.outside and self._backend.capabilities.removal_cascades):
            return False
        firsts = [scripts.stored(node) for node in scripts.nodes if scripts.is_first(node)]
        seen = self._tracker_for(intent).sightings(firsts)
        return not all(any(each.state in WAITING for each in found) for found in seen)

    def _release(self, intent: Intent, firsts: list[NativeId]) -> None:
        try:
            self._backend.release(firsts)
            self._store.keep(intent)
        except JsdlError as error:
            # It is queued; to raise now would invite a second.
            _log.warning("%s; `jsdl status %s` releases the flow if it is still held", error, intent.id)

    def _take_back(self, intent: Intent, cause: object) -> None:
        try:
            withdraw(self._tracker_for(intent), list(nodes_of(intent).values()))
        except JsdlError as error:
            told = f"{cause}; what was queued never runs, and `jsdl status {intent.id}` will remove it"
            raise OutcomeUnknown(f"{told}, which failed now: {error}", intent.id) from None

    def _start_afresh(self, intent: Intent) -> None:
        self._take_back(intent, "an earlier try was cut short")
        self._store.withdraw(intent)
        self._backend.transport.remove(intent.folder)
        raise _Afresh


def about(refused: Refused, node: Node, scripts: FlowScripts) -> Refused:
    """Says which of the jobs the scheduler refused."""
    name = scripts.plan(node).name
    mend = "gate jobs go to the profile's default queue, which must take a job of one CPU" * node.is_gate
    faults = (Fault(cause=f"{name}: {each.cause}", mend=each.mend or mend) for each in refused.faults)
    return type(refused)(*faults)
