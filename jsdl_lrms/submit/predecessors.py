"""What a submission that is to follow others must wait for."""

import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

from ..compile.request import SubmitRequest
from ..compile.units import Predecessor
from ..frozen import Frozen
from ..model.errors import refusal
from ..model.flow_order import flow_name, parse_order, stages
from ..model.graph import Role
from ..model.status import ENDED, State, Status
from ..store.journal import Journal
from ..store.record import Outside, Unit
from ..store.task import Task, jobs_named, tasks_of
from ..tracking.rollup import has_passed, weakest
from ..tracking.tracker import Tracker

# The settings that tell one scheduler from another.
_SCHEDULER = ("backend", "ssh", "environment", "rest_url")

# Returns the jobs that an id stands for, with their tracker, or raises `Refused`.
Find = Callable[[str], tuple[Tracker, Sequence[Task]]]


class Before(Frozen):
    # By the key that the new units know each by.
    waiting: dict[str, Predecessor]
    # One that had to finish, and has ended otherwise.
    failed: Status | None = None
    # When the first of them was submitted, or of those that they follow; the ended ones too.
    since: datetime | None = None


def look_back(request: SubmitRequest, find: Find, access: dict[str, object]) -> Before:
    """Those that have ended are left out: schedulers go wrong about jobs that they have forgotten."""
    waiting, submitted = dict[Outside, Predecessor](), list[datetime]()
    for id, must_pass in (
        dict.fromkeys(request.after_any, False) | dict.fromkeys(request.after, True)
    ).items():
        tracker, jobs = find(id)
        journal = jobs[0].journal
        submitted.append(journal.record.follows_since or journal.record.created)
        if must_pass and (failed := _failed_and_cleaned(journal, id)):
            return Before({}, failed)
        awaited = list(_awaited(journal, id, jobs, must_pass))
        statuses = {it.id: it for it in tracker.statuses([task for *_, own in awaited for task in own])}
        for unit, index, tasks in awaited:
            own = [statuses[task.id] for task in tasks]
            status = weakest(own) if must_pass else min(own, key=lambda each: each.state in ENDED)
            if must_pass and status.state in ENDED and not has_passed(status):
                return Before({}, status)
            if status.state in ENDED:
                continue
            if any(journal.record.access.get(each) != access.get(each) for each in _SCHEDULER):
                raise refusal(f"{id} was sent to another site", "wait for it, and then submit")
            if status.state is State.UNKNOWN or not status.native_id:
                raise refusal(
                    f"{status.id} is {status.state} ({status.message}), so nothing can follow it yet"
                )
            found = _predecessor(tracker, journal, unit, index, status, must_pass)
            waiting[found.outside] = found
    by_key = {f"x{number}": each for number, each in enumerate(waiting.values())}
    return Before(by_key, since=min(submitted, default=None))


def _failed_and_cleaned(journal: Journal, id: str) -> Status | None:
    """Returns a member that did not finish, and that the id no longer names since it has been cleaned."""
    cleaned = journal.progress.cleaned
    endings = (it.ending for it in jobs_named(journal, id, with_cleaned=True) if it.id in cleaned)
    return next((each for each in endings if each and not has_passed(each)), None)


def _awaited(
    journal: Journal, id: str, jobs: Sequence[Task], must_pass: bool
) -> Iterator[tuple[Unit, int | None, Sequence[Task]]]:
    """Each unit to wait for, with the index of the one member that is meant, and the tasks that count."""
    record, by_main = journal.record, dict[str, list[Task]]()
    for job in jobs:
        by_main.setdefault(job.unit.key, []).append(job)
    if must_pass and record.outline and id == record.id:
        # Not those that handlers start beside them, nor those that the last ones follow in any case.
        last, names = stages(parse_order(record.outline.order)).last, record.outline.names
        by_main = {key: own for key, own in by_main.items() if flow_name(names[own[0].unit.stage]) in last}
    for own in by_main.values():
        main, index = own[0].unit, own[0].index if own[0].id == id else None
        choice = record.serving(main, Role.CHOICE)
        yield choice or main, index, tasks_of(journal, [choice]) if choice and index is None else own
        if sent := record.serving(main, Role.STAGE_OUT):
            yield sent, index, own


def _predecessor(
    tracker: Tracker, journal: Journal, unit: Unit, index: int | None, status: Status, must_pass: bool
) -> Predecessor:
    record, progress = journal.record, journal.progress
    tasks = tasks_of(journal, [unit]) if index is None or unit.is_control else [Task(journal, unit, index)]
    looks = tracker.poller.look([task for task in tasks if not task.ending], time.monotonic() - 1).values()
    # Once a copy has made the claim, its duplicates do not count.
    copies = (
        each
        for look in looks
        for each in look.answer.live
        if look.files.claim.get("job") in (None, each.native.id)
    )
    # Not every scheduler can wait for one member of an array, so the script tells how that one ended.
    natives = tuple(dict.fromkeys(each.array or each.native for each in copies))
    is_claimed = all(look.files.claim for look in looks)
    has_duplicates = len(natives) > 1 or (progress.may_arrive(unit) and not (is_claimed and not unit.members))
    checked = record.by_key[unit.main or ""] if unit.is_control and index is not None else unit
    mains = tasks_of(journal, [record.by_key[unit.main or ""]]) if checked.members and index is None else []
    is_removable = any(it.needs and not it.always_starts and it.role is not Role.RETRY for it in record.units)
    return Predecessor(
        outside=Outside(record.id, checked.key, index),
        must_pass=must_pass,
        natives=natives,
        is_exact=index is None and not (has_duplicates or unit.workers),
        has_duplicates=has_duplicates,
        may_be_removed=tracker.backend.capabilities.removal_cascades and is_removable and not status.started,
        folder=Task(journal, checked, index).folder,
        members=len(mains) or None,
        cleaned=tuple(job.index or 0 for job in mains if job.id in progress.cleaned),
        cleaned_with=checked.folder,
        in_workers=bool(unit.workers),
    )
