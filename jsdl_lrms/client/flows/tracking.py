"""Following flows: each job's status rests on those before it, in its own submission or another."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING, Any

from ...flows.endings import has_passed, settle
from ...flows.graph import Graph, Role, job_key
from ...model.status import ENDED, LIVE, WAITING, Reason, State, Status
from ..storage.callers import is_alive
from ..storage.intent import Intent, StoredJob
from ..storage.store import Store
from ..tracking.transfer_jobs import with_parts, withdraw
from ..tracking.verdict import unasked
from .nodes import ID_LENGTH, nodes_of

if TYPE_CHECKING:
    from ..tracking.tracker import Tracker

CUT_SHORT = {"abandoned": Reason.SETUP, "message": "its submission was cut short, and none of it has run"}


def flow_statuses(
    tracker: Tracker, store: Store, jobs: Sequence[StoredJob], max_age: float
) -> dict[str, Status]:
    """By id, for these jobs at least. What can no longer run is taken from the queue."""
    statuses = {job.id: final for job in jobs if (final := store.final(job))}
    flows = _with_earlier(store, {job.submission for job in jobs if job.id not in statuses})
    unsent = {intent.id: found for intent in flows if (found := _unsent(tracker, store, intent))}
    nodes = {intent.id: nodes_of(intent) for intent in flows if intent.id not in unsent}
    finals = {job.id: final for own in nodes.values() for job in own.values() if (final := store.final(job))}
    outside = _named(store, {name for each in flows if each.flow for name in each.flow.outside})
    asked = [job for own in nodes.values() for job in own.values() if job.id not in finals]
    asked += {job.id: job for named in outside.values() for job in named if not job.in_flow}.values()
    statuses |= finals | {status.id: status for status in tracker.own_statuses(asked, max_age)}
    statuses |= {id: status for found in unsent.values() for id, status in found.items()}
    for intent in flows:
        if intent.flow and intent.id in nodes:
            before = {
                name: weakest(statuses[job.id] for job in outside[name])
                for name in intent.flow.outside
                if outside.get(name)
            }
            statuses |= _settled(tracker, store, intent.flow, nodes[intent.id], statuses, before, finals)
    # Another process has cleaned or withdrawn what is missing.
    return {
        job.id: unasked(job, None, State.UNKNOWN, "it is no longer in the store") for job in jobs
    } | statuses


def weakest(statuses: Iterable[Status]) -> Status:
    """The one that decides whether what follows them all may run."""
    return min(statuses, key=lambda status: (has_passed(status), status.state not in ENDED))


def release(tracker: Tracker, store: Store, intent: Intent) -> None:
    """For a flow that is wholly queued, whose caller may have died before it could release it."""
    seen = [each for found in tracker.sightings(with_parts(nodes_of(intent).values())) for each in found]
    if held := [each.native for each in seen if each.state is State.HELD]:
        tracker.backend.release(held)
        tracker.forget_answers(list(nodes_of(intent).values()))
    store.keep(intent)


def _with_earlier(store: Store, submissions: set[str]) -> list[Intent]:
    """These flows and those that they still wait for, each after those that it follows."""
    found, waiting = dict[str, Intent](), list(submissions)
    for id in waiting:
        if id not in found and (intent := store.find(id)) and intent.flow:
            found[id] = intent
            if not all(map(store.final, intent.jobs)):
                waiting += (name[:ID_LENGTH] for name in intent.flow.outside)
            else:
                found[id] = replace(intent, flow=replace(intent.flow, outside=()))
    return sorted(found.values(), key=lambda intent: intent.jobs[0].created)


def _named(store: Store, names: Iterable[str]) -> dict[str, list[StoredJob]]:
    """The jobs that each outside name stands for, but for those that have been cleaned."""
    named = {}
    for id, own in groupby(sorted(names), key=lambda name: name[:ID_LENGTH]):
        if intent := store.find(id):
            nodes, cleaned = nodes_of(intent), store.cleaned(intent)
            for name in own:
                node = nodes.get(name[ID_LENGTH:].removesuffix(Role.OUT))
                jobs = [node] if node else intent.named(name if "." in name else id)
                named[name] = [job for job in jobs if job.id not in cleaned]
    return named


def _unsent(tracker: Tracker, store: Store, intent: Intent) -> dict[str, Status] | None:
    if store.is_kept(intent):
        return None
    # Before the mark is read, since a caller writes that and then goes.
    submitting, first = is_alive(store.last_attempt(intent.id)[1]), intent.jobs[0]
    if not submitting:
        store.mark_sending(first, CUT_SHORT)
    mark, nodes = store.sending(first) or {}, list(nodes_of(intent).values())
    if "abandoned" in mark:
        withdraw(tracker, [job for job in nodes if not store.final(job)])
        return {job.id: tracker.keep(job, _abandoned(intent, job, mark)) for job in nodes}
    if submitting:
        return {job.id: unasked(job, None, State.PENDING, "it is being submitted") for job in nodes}
    release(tracker, store, intent)
    return None


def _abandoned(intent: Intent, job: StoredJob, mark: Mapping[str, Any]) -> Status:
    reason = Reason(mark["abandoned"])
    called = (intent.jobs[call.callee] for call in (intent.flow.calls if intent.flow else ()))
    if reason is Reason.DEPENDENCY and job in called:
        reason = Reason.NOT_NEEDED
    state = State.FAILED if reason is Reason.SETUP else State.CANCELLED
    return replace(unasked(job, None, state, mark["message"]), reason=reason)


def _has_only_spares(tracker: Tracker, store: Store, job: StoredJob) -> bool:
    """Whether the job itself has been deleted. Its spares have its tag, and would pass for it."""
    sightings, first = tracker.listed([job], math.inf)[job.id], store.receipt(job)
    is_deleted = any(each.native == first and each.reason is Reason.USER for each in sightings)
    # A gate deletes a job that has waited too long, once it has run its handlers.
    return is_deleted and not tracker.traces([job])[0].handled


def _settled(
    tracker: Tracker,
    store: Store,
    graph: Graph,
    nodes: Mapping[str, StoredJob],
    own: Mapping[str, Status],
    outside: Mapping[str, Status],
    finals: Mapping[str, Status],
) -> dict[str, Status]:
    seen = {key: own[job.id] for key, job in nodes.items()}
    open_nodes = {key: job for key, job in nodes.items() if job.id not in finals}
    cancelled = {key for key, job in open_nodes.items() if store.was_cancelled(job)}
    spared = {job_key(node.job or 0) for node in graph.nodes if node.role is Role.SPARE}
    waiting = {key: job for key, job in open_nodes.items() if key in spared and seen[key].state in WAITING}
    deleted = {
        key: replace(seen[key], state=State.CANCELLED, reason=Reason.USER, message="it never started")
        for key, job in waiting.items()
        if _has_only_spares(tracker, store, job)
    }
    statuses = settle(graph, {**outside, **seen, **deleted}, nodes.keys() - open_nodes.keys(), cancelled)
    ended = {key: job for key, job in open_nodes.items() if statuses[key].state in ENDED}
    # PBS holds for ever a job whose predecessor was deleted before it ran.
    withdraw(tracker, [job for key, job in ended.items() if seen[key].state in LIVE])
    statuses |= {key: tracker.keep(job, statuses[key]) for key, job in ended.items()}
    return {job.id: statuses[key] for key, job in nodes.items()}
