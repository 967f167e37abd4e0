"""What the client does to a submission by itself: it finishes or withdraws it, and stores its endings."""

import logging
import time
from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from ..model.errors import JsdlError, Refused, Unreachable
from ..model.graph import TRANSFERS, Role
from ..model.status import WAITING, Reason, State
from ..model.tracking import NativeId
from ..store.alike import Alike
from ..store.journal import Journal
from ..store.lease import Lease
from ..store.progress import Entry, Progress, Withdrawal
from ..store.record import Unit
from ..store.store import Store
from ..store.task import Task, by_unit, scheduled, tasks_of
from .job_files import bar, encoded
from .poller import Poller
from .recovery import Step, is_rolled_back, next_step

_log = logging.getLogger(__name__)

CUT_SHORT = Withdrawal(Reason.SETUP, "its submission was cut short, and it never ran")
# No request takes as many of the site's time-outs to arrive.
_TIMEOUTS_OF_DOUBT = 20


def step_of(journal: Journal) -> Step:
    progress = journal.progress
    return next_step(journal.record, progress, is_being_submitted=progress.is_being_submitted)


class Repairs:
    def __init__(self, poller: Poller, store: Store) -> None:
        self._poller, self._backend, self._store = poller, poller.backend, store

    def recover(self, journal: Journal) -> Step:
        """Does what a dead caller has left undone. Returns the step that only a submitter can take."""
        if step_of(journal) is Step.NONE:
            return Step.NONE
        # A caller writes its last entry and then goes, so the journal is read once it is known to be gone.
        is_gone = not journal.progress.is_being_submitted
        journal.refresh()
        if journal.is_removed:
            return Step.NONE
        if not is_gone and step_of(journal) is not Step.NONE:
            return Step.WAIT
        if step_of(journal) in (Step.SEND, Step.WITHDRAW):
            self.look_up(journal, list(filter(journal.progress.is_missing, journal.record.units)))
        if step_of(journal) is Step.COMMIT:
            self.commit(journal)
        if step_of(journal) is Step.RELEASE:
            self.release(journal, is_sure=False)
        if step_of(journal) is Step.WITHDRAW:
            self.withdraw(journal, CUT_SHORT, if_abandoned=True)
        return step_of(journal)

    def look_up(self, journal: Journal, units: Sequence[Unit]) -> dict[str, NativeId | None]:
        """Finds units that have no receipt, by their tags, and stores and returns their receipts."""
        tasks, receipts = tasks_of(journal, units), dict[str, NativeId | None]()
        looks = self._poller.look(tasks, time.monotonic())
        for task in tasks:
            look, key = looks[task.id], task.unit.key
            claimant = look.files.claim.get("job") if task.index is None else None
            natives = [each.array or each.native for each in look.answer.copies if each.native.id]
            if look.answer.copies and not natives:
                raise Unreachable(f"the scheduler cannot tell of {task.id}: {look.answer.copies[0].message}")
            if natives or (look.files.claim and not receipts.get(key)):
                receipts[key] = natives[0] if natives else NativeId(claimant) if claimant else None
        if receipts:
            journal.note(Entry(receipts=receipts))
        return receipts

    def commit(self, journal: Journal) -> None:
        """Decides that an atomic submission, all of which is queued, is to run; unless it was withdrawn."""
        record, receipts = journal.record, journal.progress.receipts
        if record.outside and self._backend.capabilities.removal_cascades:
            # Such a scheduler removes a job whose predecessor it forgot a moment before the job was queued.
            answers = self._poller.ask(tasks_of(journal, roots_of(journal)), time.monotonic())
            if not all(any(each.state in WAITING for each in answer.copies) for answer in answers):
                self.withdraw(journal, CUT_SHORT)
                return
        if any(unit.is_control for unit in record.units):
            self._backend.transport.write(f"{record.folder}/ids", encoded(dict(self._ids(journal))))
        entry = Entry(committed=True, receipts=dict(receipts))
        journal.update(lambda now: None if now.withdrawn or now.committed else entry)

    def _ids(self, journal: Journal) -> Iterator[tuple[str, str]]:
        """The scheduler's ids, by key; and by index too for members that have a failure handler."""
        record = journal.record
        for unit in record.units:
            if native := journal.progress.receipts.get(unit.key):
                yield unit.key, native.id
                is_handled = unit.members and record.serving(record.by_key[unit.main or ""], Role.HANDLER)
                for index in range(len(unit.members or ())) if is_handled else ():
                    yield f"{unit.key}.{index}", self._backend.member_id(native, index).id

    def release(self, journal: Journal, *, is_sure: bool) -> None:
        """Lets the first units of a committed submission go. `is_sure` says that they are all still held."""
        roots = roots_of(journal)
        if is_sure:
            held = list(filter(None, (journal.progress.receipts[unit.key] for unit in roots)))
        else:
            answers = self._poller.ask(tasks_of(journal, roots), time.monotonic())
            held = [each.native for answer in answers for each in answer.live if each.state is State.HELD]
        try:
            if held:
                self._backend.release(held)
        except Refused as refused:
            # Asking again would not help, as where the site holds every job for approval.
            _log.warning("%s; %s stays held", refused, journal.record.id)
        self._poller.expire(tasks_of(journal, roots))
        journal.note(Entry(released=True))

    def withdraw(
        self, journal: Journal, why: Withdrawal, *, if_abandoned: bool = False, clears_queue: bool = True
    ) -> None:
        """Gives up all of an atomic submission that is not committed, or else the units never sent."""
        record = journal.record

        def decide(now: Progress) -> Entry | None:
            if if_abandoned and step_of(journal) is not Step.WITHDRAW:
                return None
            whole = record.atomic and not (now.committed or now.withdrawn)
            units = record.units if whole else [] if record.atomic else filter(now.is_unsent, record.units)
            withdrawn = {unit.key: why for unit in units}
            return Entry(withdrawn=withdrawn) if withdrawn else None

        if journal.update(decide) and record.atomic and clears_queue:
            self.clear_queue(journal)

    def discard(self, journal: Journal, lease: Lease) -> bool:
        """Removes a submission that was rolled back, and frees its keys. False if another has it."""

        def decide(now: Progress) -> Entry | None:
            is_free = now.is_held_by(lease) or not now.is_being_submitted
            return Entry(lease=lease.lasting(60)) if is_free and is_rolled_back(journal.record, now) else None

        if not journal.update(decide):
            return False
        self.remove_unqueued(journal)
        return True

    def remove_unqueued(self, journal: Journal) -> None:
        """As `discard`, for the caller that has the lease."""
        if journal.record.atomic:
            self.clear_queue(journal)
        self._store.free_keys(journal.record)
        journal.remove()
        # A request that arrives even now is held, or finds its folder gone, and runs nothing.
        with suppress(Unreachable):
            self._backend.transport.remove(journal.record.folder)

    def remove_late_arrivals(self, withdrawn: Journal, age: float) -> None:
        """Takes from the queue what has reached it of a submission that was withdrawn `age` seconds ago."""
        try:
            self._cancel_all(withdrawn)
            if age > _TIMEOUTS_OF_DOUBT * self._backend.site.command_timeout:
                withdrawn.remove()
        except JsdlError as error:
            _log.debug("%s is looked for again later: %s", withdrawn.record.id, error)

    def cancel(self, tasks: Sequence[Task]) -> None:
        """Cancels every live copy of these jobs, in this order."""
        if natives := [each.native for it in self._poller.ask(tasks, time.monotonic()) for each in it.live]:
            self._backend.cancel(natives)
            self._poller.expire(tasks)

    def bar(self, tasks: Iterable[Task]) -> set[str]:
        """Keeps late copies of these jobs from starting. Returns the ids of those that have started."""
        doubtful = [task for task in tasks if task.journal.progress.may_arrive(task.unit)]
        if not doubtful or self._backend.site.remote_home:
            return set()
        bar(self._backend, [task.folder for task in doubtful if not task.unit.workers])
        for members in by_unit(task for task in doubtful if task.unit.workers):
            self._poller.logs(members[0]).cancel(task.index or 0 for task in members)
        return {
            it.id for it, files in zip(doubtful, self._poller.files(doubtful), strict=True) if files.claim
        }

    def store_endings(self, journal: Journal, tasks: Sequence[Task], endings: Mapping[str, Alike]) -> None:
        """Stores endings by id, of which the first stands, and removes these tasks' credentials."""
        completes = False

        def decide(now: Progress) -> Entry | None:
            nonlocal completes
            new = {id: status for id, status in endings.items() if id not in now.endings}
            completes = bool(new) and _have_all_ended(journal, new) and not _have_all_ended(journal, {})
            return Entry.of_endings(new) if new else None

        self._poller.forget(task.id for task in tasks)
        try:
            self._remove_credentials(journal, tasks, endings)
            if journal.update(decide) and completes:
                journal.compact()
                self._store.index.note_ended(journal.record)
                self._dismiss_workers(journal)
        except Unreachable as error:
            # A full disk must not hide how a job ended.
            _log.warning("%s", error)

    def _dismiss_workers(self, journal: Journal) -> None:
        """Those that still wait would find nothing to do, and meanwhile count against the site's limit."""
        members = [Task(journal, unit, 0) for unit in journal.record.units if unit.workers]
        workers, is_followed = scheduled(members), journal.record.is_linked or journal.progress.followers
        with suppress(JsdlError):
            # A scheduler may hold for ever what follows a job that was deleted before it ran.
            kept = {id for each in members if is_followed for id in self._poller.logs(each).successors}
            copies = (each for answer in self._poller.ask(workers, float("-inf")) for each in answer.live)
            if waiting := [
                each.native for each in copies if each.state in WAITING and each.native.id not in kept
            ]:
                self._backend.cancel(waiting)
        self._poller.forget(task.id for task in workers)

    def _remove_credentials(self, journal: Journal, tasks: Sequence[Task], new: Container[str]) -> None:
        """For jobs that ended with no chance to do so themselves. An array's go with its last member."""
        for main in {task.unit.key: task.unit for task in tasks if task.unit.role is Role.MAIN}.values():
            units = [main, *filter(None, (journal.record.serving(main, role) for role in TRANSFERS))]
            units = [unit for unit in units if unit.has_credentials]
            if units and all(job.id in new or job.stored for job in tasks_of(journal, [main])):
                for unit in units:
                    self._backend.transport.remove(f"{unit.folder}/credentials")

    def clear_queue(self, journal: Journal) -> None:
        """Takes a withdrawn submission from the queue, or else remembers it so that a later call does."""
        progress, units = journal.progress, journal.record.units
        if any(map(progress.may_arrive, units)):
            self._store.keep_withdrawn(journal)
        try:
            if any(progress.requests.values()):
                self._cancel_all(journal)
        except JsdlError as error:
            self._store.keep_withdrawn(journal)
            _log.warning(
                "%s; what was queued of %s never runs, and is removed later", error, journal.record.id
            )

    def _cancel_all(self, journal: Journal) -> None:
        # Last to first, so that cancelling one starts no other.
        tasks = tasks_of(journal, journal.record.units[::-1])
        self.cancel(tasks)
        self._poller.forget(task.id for task in scheduled(tasks))


def roots_of(journal: Journal) -> list[Unit]:
    """The units of an atomic submission that are held until all are queued. The others wait for them."""
    return [unit for unit in journal.record.units if journal.record.is_root(unit)]


def _have_all_ended(journal: Journal, new: Collection[str]) -> bool:
    endings, record = journal.progress.endings, journal.record
    if len(endings) + len(new) < record.size:
        return False
    # Only a linked submission has other tasks than its jobs.
    return not record.is_linked or all(it.id in new or it.stored for it in tasks_of(journal, record.mains))
