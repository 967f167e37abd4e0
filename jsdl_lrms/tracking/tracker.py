"""Tells how the jobs of one scheduler stand, whatever kind of submission they belong to."""

import logging
import time
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress

from ..backends.base import Backend
from ..frozen import replace
from ..model.errors import JsdlError, Unreachable
from ..model.graph import TRANSFERS, Role
from ..model.status import ENDED, LIVE, WAITING, Reason, State, Status
from ..model.tracking import NativeId, SchedulerStatus, WaitReason
from ..store.alike import Alike
from ..store.journal import Journal
from ..store.record import Outside
from ..store.store import Store
from ..store.task import Task, by_journal, by_unit, tasks_of
from .answers import Look
from .job_files import NO_FILES
from .lateness import expiry_of, if_late
from .poller import Poller
from .recovery import Step
from .repairs import Repairs
from .rollup import never_run_before, roll_up
from .transfers import with_transfers
from .usage import with_usage
from .verdict import Evidence, judge, own_copy, unasked

_log = logging.getLogger(__name__)
_BATCH = 10_000
_Wanted = dict[Journal, list[Task]]


class Tracker:
    def __init__(self, backend: Backend, store: Store) -> None:
        self.backend, self._store = backend, store
        self.poller = Poller(backend)
        self.repairs = Repairs(self.poller, store)
        # By id, the monotonic time from which a waiting job is too late to start.
        self._overdue: dict[str, float] = {}

    def statuses(self, jobs: Sequence[Task], max_age: float = 0) -> list[Status]:
        """Returns the jobs' statuses, from an answer of the scheduler's at most `max_age` seconds old.

        It also finishes what a dead caller has left, removes what can no longer run, and stores endings.
        """
        return list(map(Task.status, jobs, self.shared_statuses(jobs, max_age)))

    def shared_statuses(self, jobs: Sequence[Task], max_age: float = 0) -> list[Alike]:
        """As `statuses`, but members that stand alike have one and the same."""
        since = time.monotonic() - max_age
        wanted = self._with_all_that_bears_on([job for job in jobs if not job.stored])
        unqueued: dict[str, Alike] = {}
        for journal, tasks in wanted.items():
            step = self.repairs.recover(journal)
            for own in by_unit(tasks):
                if status := _unqueued(own[0], step):
                    unqueued |= dict.fromkeys((task.id for task in own), Alike(status))
        statuses: dict[str, Alike] = {}
        batches = _batches(wanted)
        if len(batches) > 1:
            # One query serves them all.
            self.poller.ask(_to_ask(wanted, unqueued), since)
        for batch in batches:
            looks = self.poller.look(_to_ask(batch, unqueued), since)
            for journal, tasks in batch.items():
                if any(task.id not in looks or looks[task.id].files is not NO_FILES for task in tasks):
                    # After the query, since a cancel is noted before the scheduler hears of it.
                    journal.refresh()
                statuses |= self._settle(journal, tasks, unqueued, looks, statuses)
        return [job.stored or statuses[job.id] for job in jobs]

    def next_overdue(self, jobs: Iterable[Task], since: float) -> float:
        """Returns when, after `since`, the first of these that still waits will be too late to start."""
        moments = (self._overdue.get(job.id, since) for job in jobs)
        return min((moment for moment in moments if moment > since), default=float("inf"))

    def _with_all_that_bears_on(self, jobs: Sequence[Task]) -> _Wanted:
        """The open tasks that these jobs' statuses rest on, each submission after those that it follows."""
        wanted, queue = dict[Journal, dict[str, Task]](), list(by_journal(jobs).items())
        for journal, tasks in queue:
            if journal.record.is_linked and journal in wanted:
                continue
            if journal.record.is_linked:
                # The caller's own objects, so that a large sweep's are not held twice.
                given = {task.id: task for task in tasks}
                tasks = [
                    given.get(it.id, it) for it in tasks_of(journal, journal.record.units) if not it.stored
                ]
                outside = (self._outside(journal, each) for each in journal.record.outside.values())
                queue += by_journal(task for own in outside for task in own if not task.stored).items()
            wanted.setdefault(journal, {}).update({task.id: task for task in tasks})
        return {it: list(wanted[it].values()) for it in sorted(wanted, key=lambda it: it.record.created)}

    def _outside(self, follower: Journal, outside: Outside) -> list[Task]:
        """The jobs or the control job whose statuses count for another submission. Not the cleaned."""
        journal = self._store.open(outside.submission, refresh=False)
        if not (journal and (unit := journal.record.by_key.get(outside.key))):
            return []
        follower.followed.add(journal)
        unit = journal.record.by_key[unit.main or ""] if unit.role in TRANSFERS else unit
        tasks = tasks_of(journal, [unit]) if outside.index is None else [Task(journal, unit, outside.index)]
        return [task for task in tasks if task.id not in journal.progress.cleaned]

    def _settle(
        self,
        journal: Journal,
        tasks: Sequence[Task],
        unqueued: Mapping[str, Alike],
        looks: Mapping[str, Look],
        earlier: Mapping[str, Alike],
    ) -> dict[str, Alike]:
        """The statuses of one submission's tasks, by id, with what follows from them done."""
        own, waits = dict[str, Alike](), dict[str, WaitReason | None]()
        judged = dict[tuple[Look, bool], Alike]()
        for task in tasks:
            if known := _own_ending(task) or unqueued.get(task.id):
                own[task.id] = known
                continue
            look, by_user = case = looks[task.id], task.id in journal.progress.cancelled
            if case not in judged:
                status, waits[task.id] = self._own_status(task, look, by_user=by_user)
                judged[case] = Alike(status, look.figures)
            own[task.id] = judged[case]
        is_linked = journal.record.is_linked and not any(task.id in unqueued for task in tasks)
        statuses = self._rolled_up(journal, own, waits, earlier) if is_linked else own
        ended = [task for task in tasks if statuses[task.id].status.state in ENDED and not task.stored]
        # One task speaks for those that share its status.
        self._remove_from_queue(list({own[task.id]: task for task in ended}.values()), own, looks)
        # An ending that says that a job never started must stay true.
        for id in self.repairs.bar(task for task in ended if not statuses[task.id].status.started):
            if id in looks and not looks[id].files.claim:
                statuses[id] = Alike(
                    replace(statuses[id].status, state=State.RUNNING, reason=None, message="it is starting")
                )
        ended = [task for task in ended if statuses[task.id].status.state in ENDED]
        endings = {task.id: statuses[task.id] for task in ended}
        # The scheduler may forget how a job ended while its transfer job still waits.
        endings |= {
            _own_id(task): own[task.id]
            for task in tasks
            if task.id not in endings and own[task.id].status.state in ENDED and _has_own_ending(task)
        }
        if endings:
            self._remove_empty_logs([it for it in ended if not it.unit.workers and it.id in looks], looks)
            self.repairs.store_endings(journal, ended, endings)
        return statuses

    def _remove_empty_logs(self, ended: Sequence[Task], looks: Mapping[str, Look]) -> None:
        """They count against a quota on files. A script cannot do it, as the scheduler may write after it."""
        recorded = (
            task for task in ended if looks[task.id].files.record and not self.backend.site.remote_home
        )
        handles = (self.poller.handle(task, looks[task.id].files) for task in recorded)
        if logs := list(filter(None, map(self.backend.log_path, handles))):
            with suppress(Unreachable):
                self.backend.transport.remove_empty(logs)

    def _own_status(self, task: Task, look: Look, *, by_user: bool) -> tuple[Status, WaitReason | None]:
        """The task's status as if no other bore on it, and why it waits."""
        answer, files, handle = look.answer, look.files, self.poller.handle(task, look.files)
        has_retries = task.unit.role is Role.MAIN and bool(task.journal.record.serving(task.unit, Role.RETRY))
        listed = own_copy(answer.copies, files, handle.native, has_retries=has_retries)
        last_sign = max(answer.alive, listed.ended.timestamp() if listed and listed.ended else 0)
        evidence = Evidence(
            native=listed.native if listed and listed.native.id else handle.native,
            files=files,
            listed=listed,
            recalled=None
            if look.is_complete or _is_explained(listed) or (listed and not files.claim and by_user)
            else self.backend.recall(handle),
            cancelled_here=by_user,
            recent=time.time() - last_sign < self.backend.site.file_lag,
        )
        status = with_usage(judge(task, evidence), task.unit.asked, listed, files)
        if expiry := expiry_of(self.backend.transport, task, files):
            overdue = self._overdue[task.id] = time.monotonic() + expiry.seconds_left()
            status = if_late(status, evidence, expiry, is_past=answer.asked >= overdue)
        if status.state in ENDED or not expiry:
            self._overdue.pop(task.id, None)
        if status.state in ENDED and self.poller.is_outrun(task, look):
            status = unasked(task, handle.native, State.RUNNING, "it is ending")
        if task.journal.is_removed and not files.record:
            status = unasked(task, handle.native, State.UNKNOWN, "it is no longer in the store")
        return status, listed.wait_reason if listed else None

    def _rolled_up(
        self,
        journal: Journal,
        own: Mapping[str, Alike],
        waits: Mapping[str, WaitReason | None],
        earlier: Mapping[str, Alike],
    ) -> dict[str, Alike]:
        def alone(task: Task | None) -> Status | None:
            return task.status(task.stored or own[task.id]) if task else None

        def whole(task: Task) -> Alike:
            if task.stored or task.unit.key not in served:
                return task.stored or own[task.id]
            return Alike(
                with_transfers(task.status(own[task.id]), *map(alone, map(task.transfer, TRANSFERS)))
            )

        record, progress = journal.record, journal.progress
        served = {unit.main for unit in record.units if unit.role in TRANSFERS}
        units = [unit for unit in record.units if unit.role is Role.MAIN or unit.is_control]
        wholes, distinct = dict[str, Alike](), {unit.key: dict[Alike, None]() for unit in units}
        for task in tasks_of(journal, units):
            shared = wholes[task.id] = whole(task)
            distinct[task.unit.key][shared] = None
        in_workers = {unit.key for unit in units if unit.workers}
        for key, outside in record.outside.items():
            followed = self._outside(journal, outside)
            # A shared status may bear the name of a member that is not followed.
            speakers = {known: it for it in followed[::-1] if (known := it.stored or earlier.get(it.id))}
            distinct[key] = dict.fromkeys(Alike(it.status(known)) for known, it in reversed(speakers.items()))
            in_workers.update(key for it in followed[:1] if it.unit.workers)
        seen = {key: [it.status for it in shared] for key, shared in distinct.items()}
        # One that was judged just now may speak for others, whose endings are not stored.
        final = {it.id for each in seen.values() for it in each if it.id in progress.endings} - waits.keys()
        rolled = roll_up(record.units, seen, final=final, cancelled=progress.cancelled, waits=waits)
        for unit in units:
            if unit.follows and (gone := never_run_before(unit, rolled, in_workers)):
                rolled[unit.key] = self._let_go(
                    rolled[unit.key], gone, waits, progress.receipts.get(unit.key)
                )
        after = {
            before: Alike(status, before.figures)
            for unit in units
            for before, status in zip(distinct[unit.key], rolled[unit.key], strict=True)
        }
        return {id: after[wholes[id]] if id in wholes else it for id, it in own.items()}

    def _let_go(
        self,
        statuses: Sequence[Status],
        gone: Status,
        waits: Mapping[str, WaitReason | None],
        native: NativeId | None,
    ) -> Sequence[Status]:
        """For a unit that the scheduler may hold for ever, since it follows a job that never ran."""
        held = {it.id for it in statuses if it.state in WAITING and waits.get(it.id) is WaitReason.DEPENDENCY}
        if not (held and native) or self.backend.drop_dependencies(native):
            return statuses
        message = f"{gone.name}, which it follows, never ran, and the scheduler would hold it for ever"
        return [
            replace(it, state=State.CANCELLED, reason=Reason.DEPENDENCY, message=message)
            if it.id in held
            else it
            for it in statuses
        ]

    def _remove_from_queue(
        self, ended: Sequence[Task], own: Mapping[str, Alike], looks: Mapping[str, Look]
    ) -> None:
        """Cancels what is still queued of jobs that have ended without it, for it would wait in vain."""
        stale = []
        for task in ended[::-1]:
            parts = task.with_transfers() if task.unit.role is Role.MAIN else [task]
            status = own[task.id].status
            is_late = status.reason in (Reason.WAITING_TIME, Reason.DEADLINE) and not status.started
            stale += [it for it in parts if it.id in looks and (is_late or own[it.id].status.state in LIVE)]
        try:
            if natives := [each.native for task in stale for each in looks[task.id].answer.live]:
                self.backend.cancel(natives)
                self.poller.expire(stale)
        except JsdlError as error:
            if any(own[task.id].status.state in LIVE for task in stale):
                raise
            _log.warning("%s; a job that is too late to run stays in the queue", error)


def _batches(wanted: _Wanted) -> list[_Wanted]:
    """Cuts large submissions into parts, to save memory; but not those whose statuses rest on one another."""
    batches: list[_Wanted] = [{}]
    for journal, tasks in wanted.items():
        size = len(tasks) + 1 if journal.record.is_linked else _BATCH
        for start in range(0, len(tasks), size):
            batches += [{}] if start else []
            batches[-1][journal] = tasks[start : start + size]
    return batches


def _to_ask(wanted: _Wanted, unqueued: Container[str]) -> list[Task]:
    return [it for tasks in wanted.values() for it in tasks if it.id not in unqueued and not _own_ending(it)]


def _unqueued(task: Task, step: Step) -> Status | None:
    """The status of a task that the scheduler has surely not been given, or that it will never run."""
    journal = task.journal
    record, progress = journal.record, journal.progress
    if withdrawal := progress.withdrawn.get(task.unit.key):
        reason = withdrawal.reason
        if reason is Reason.DEPENDENCY and record.serving(task.unit, Role.START):
            reason = Reason.NOT_NEEDED
        state = State.FAILED if reason is Reason.SETUP else State.CANCELLED
        return replace(unasked(task, None, state, withdrawal.message), reason=reason)
    if not progress.released if record.atomic else step is Step.WAIT and progress.is_missing(task.unit):
        return unasked(task, None, State.PENDING, "it is being submitted")
    if progress.is_unsent(task.unit) and not record.atomic:
        advice = "repeat the call with its key, or cancel the submission"
        return unasked(task, None, State.UNKNOWN, f"it was never queued; {advice}")
    return None


def _has_own_ending(task: Task) -> bool:
    """Whether the application's ending is stored apart from the job's, as a transfer job comes after it."""
    return task.unit.role is Role.MAIN and bool(task.transfer(Role.STAGE_OUT))


def _own_id(task: Task) -> str:
    return f"{task.id}:main"


def _own_ending(task: Task) -> Alike | None:
    return task.stored or task.journal.progress.endings.get(_own_id(task))


def _is_explained(listed: SchedulerStatus | None) -> bool:
    """Whether the scheduler's log can add nothing to what it lists."""
    if listed is None or listed.state not in (State.FAILED, State.CANCELLED):
        return listed is not None
    return listed.reason not in (None, Reason.SIGNAL)
