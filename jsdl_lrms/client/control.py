"""Cancelling, holding and releasing."""

import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import groupby

from ..model.errors import Fault, Refused, Unreachable, refusal
from ..model.graph import Role
from ..model.status import LIVE, WAITING, Reason, State
from ..model.tracking import NativeId, WaitReason
from ..store.journal import Journal
from ..store.progress import Entry, Withdrawal
from ..store.store import Store
from ..store.task import Task, by_journal, by_unit, jobs_named, tasks_of
from ..tracking.tracker import Tracker

_NEVER_QUEUED = Withdrawal(Reason.USER, "it was never queued")


def cancel(tracker: Tracker, store: Store, jobs: Sequence[Task]) -> None:
    """Cancels every copy of these jobs, and then what can no longer run without them."""
    journals = by_journal(jobs)
    for journal, own in journals.items():
        _withdraw_unsent(tracker, journal, own)
    # Only a stored ending tells a member that had crashed, or lost its worker, from one that is stopped now.
    with suppress(Unreachable):
        tracker.shared_statuses([job for job in jobs if job.unit.workers], max_age=1)
    # Last to first, or the end of one job could start the next, or be taken for what stopped it.
    latest = sorted(journals, key=lambda it: it.record.created, reverse=True)
    places = {unit.tag: at for at, unit in enumerate(it for own in latest for it in own.record.units[::-1])}
    queued = (job for job in jobs if job.unit.key not in job.journal.progress.withdrawn)
    ordered = sorted(queued, key=lambda job: places[job.unit.tag])
    tasks = [task for job in ordered for task in job.with_transfers()]
    try:
        for in_workers, together in groupby(tasks, lambda task: task.unit.workers and task.unit.tag):
            (_cancel_in_workers if in_workers else _cancel_copies)(tracker, list(together))
    except Unreachable:
        if not all(job.stored for job in jobs):
            raise
    linked = [
        job for job in jobs if job.journal.record.is_linked or job.journal.progress.may_arrive(job.unit)
    ]
    tracker.statuses([*linked, *followers_of(store, journals)])


def hold(tracker: Tracker, jobs: Sequence[Task]) -> None:
    if natives := _waiting(tracker, jobs, State.PENDING, "held"):
        tracker.backend.hold(natives)
    tracker.poller.expire(task for job in jobs for task in job.with_transfers())


def release(tracker: Tracker, jobs: Sequence[Task]) -> None:
    if natives := _waiting(tracker, jobs, State.HELD, "released"):
        tracker.backend.release(natives)
    tracker.poller.expire(task for job in jobs for task in job.with_transfers())


def is_stuck(tracker: Tracker, jobs: Sequence[Task]) -> bool:
    """Not for the sake of a job that they follow, whose ending is yet to decide theirs."""
    answers = tracker.poller.ask(jobs, time.monotonic() - 1)
    reasons = {each.wait_reason for answer in answers for each in answer.live}
    return reasons == {WaitReason.NEVER} and not any(job.unit.parents or job.stored for job in jobs)


def followers_of(store: Store, journals: Collection[Journal]) -> list[Task]:
    """Returns the jobs that were submitted to run after these submissions, or after one another."""
    found, latest = dict[str, Journal | None](), list(journals)
    while ids := {id for journal in latest for id in journal.progress.followers} - found.keys():
        found |= {id: store.open(id) for id in ids}
        latest = list(filter(None, (found[id] for id in ids)))
    return [job for id, journal in found.items() if journal for job in jobs_named(journal, id)]


def _withdraw_unsent(tracker: Tracker, journal: Journal, jobs: Sequence[Task]) -> None:
    """What has not been let run is withdrawn as a whole, or not at all."""
    record, progress = journal.record, journal.progress
    if len(jobs) < record.size - len(progress.cleaned):
        tracker.repairs.recover(journal)
        undecided = record.atomic and not (progress.committed or progress.withdrawn)
        if job := next((job for job in jobs if undecided or progress.is_unsent(job.unit)), None):
            raise refusal(f"{job.id} is not queued yet, and cannot be cancelled alone", f"cancel {record.id}")
    else:
        tracker.repairs.withdraw(journal, _NEVER_QUEUED)


def _cancel_copies(tracker: Tracker, tasks: Sequence[Task]) -> None:
    """Even of a job that has ended, since someone may have put it back in the queue."""
    # Between two attempts, a job may be live though only its failure handler is in the queue.
    handled = [task for task in tasks if task.journal.record.serving(task.unit, Role.HANDLER)]
    live = {status.id for status in tracker.statuses(handled) if status.state in LIVE}
    tracker.repairs.bar(task for task in tasks if not task.stored)
    # Ids come from a fresh look-up of the tag: a stored one may be another job's by now.
    looks = tracker.poller.look(tasks, time.monotonic())
    is_barred = not tracker.backend.site.remote_home

    def is_stopped(task: Task) -> bool:
        look = looks[task.id]
        if task.id in live:
            return True
        if task.stored or not look.answer.live:
            return (
                not (task.stored or look.files.claim)
                and is_barred
                and task.journal.progress.may_arrive(task.unit)
            )
        # One that has written its record is only being cleared away, unless it is to run again.
        return task.unit.rerunnable or len(look.answer.live) > 1 or not look.files.record

    stopped = {
        journal: tuple(it.id for it in own) for journal, own in by_journal(filter(is_stopped, tasks)).items()
    }
    # Before the scheduler hears of it, so that whoever sees the effect knows the cause.
    for journal, ids in stopped.items():
        with suppress(Unreachable):
            journal.add(Entry(cancelled=ids))
    try:
        if natives := [each.native for task in tasks for each in looks[task.id].answer.live]:
            tracker.backend.cancel(natives)
    except Refused:
        for journal, ids in stopped.items():
            journal.add(Entry(not_cancelled=ids))
        raise
    finally:
        tracker.poller.expire(tasks)
        tracker.poller.forget(task.id for task in tasks if task.stored)


def _cancel_in_workers(tracker: Tracker, members: Sequence[Task]) -> None:
    """The workers stop these members of their unit, and are themselves cancelled once they have no others."""
    first = members[0]
    if indices := [task.index or 0 for task in members if not task.stored]:
        tracker.poller.logs(first).cancel(indices)
    cancelled = tracker.poller.logs(first).cancelled
    if all(task.index in cancelled or task.stored for task in tasks_of(first.journal, [first.unit])):
        tracker.repairs.cancel([first])


def _waiting(tracker: Tracker, jobs: Sequence[Task], state: State, verb: str) -> list[NativeId]:
    """Of several members of a sweep, those that have started are passed over, unless all have."""
    since, statuses = time.monotonic(), tracker.statuses(jobs)
    for job, status in zip(jobs, statuses, strict=True):
        # Until then, the hold on its first jobs is the submitter's.
        if status.state in WAITING and job.journal.record.atomic and not job.journal.progress.released:
            raise refusal(f"{job.journal.record.id} is not wholly queued yet", "try again once it is")
    for own in by_unit(job for job in jobs if job.unit.workers):
        if len(own) + len(own[0].journal.progress.cleaned) < len(own[0].unit.members or ()):
            cause = f"{own[0].id} runs in a worker, and cannot be {verb} alone"
            raise refusal(cause, f"give the id {own[0].journal.record.id}")
    waiting = {status.submission for status in statuses if status.state in WAITING}
    if others := {each.submission: each for each in statuses if each.submission not in waiting}.values():
        raise Refused(
            *(Fault(cause=f"{s.id} is {s.state}, and only a waiting job can be {verb}") for s in others)
        )
    tasks = [task for job in jobs if not job.stored for task in job.with_transfers() if not task.stored]
    return [each.native for it in tracker.poller.ask(tasks, since) for each in it.live if each.state is state]
