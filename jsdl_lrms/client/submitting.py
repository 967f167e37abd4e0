"""Getting a job queued exactly once: the intent is stored first, and looked up before any second try."""

import hashlib
import json
import logging
import os
import re
import socket
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cached_property, partial
from string import Template
from typing import Any

from ..model.errors import Fault, JsdlError, OutcomeUnknown, Refused, Unreachable, refusal
from ..model.job import Job
from ..model.overrides import Overrides
from ..model.plan import Plan
from ..model.sweep import Sweep
from ..model.tracking import Ticket
from ..transports.base import Transport
from ..writer import dumps
from . import uploads
from .callers import is_alive
from .chaining import Chain
from .compiler import Compiler, Planned
from .intent import Intent, Sizes, StoredJob, access_of, new_id
from .scope import EVERYTHING, Scope
from .store import Store
from .tracker import Tracker
from .workspace import Workspace, workspace_in

_log = logging.getLogger(__name__)
RIVAL_POLL = 0.05


@dataclass(frozen=True, kw_only=True)
class Order:
    job: Job | Sweep
    overrides: Overrides
    key: str | None
    strict: bool
    inherit_env: bool
    scope: Scope = EVERYTHING
    # None where the job runs in the caller's directory.
    workspace: Workspace | None = None

    @property
    def scoped_key(self) -> bytes:
        return self.scope.key_bytes(self.key or "")

    def directory(self, transport: Transport, intent: Intent) -> str:
        return workspace_in(intent.folder) if self.workspace else transport.directory()

    def furnish(self, transport: Transport, intent: Intent) -> None:
        """Comes before the first of its jobs is queued, and not again once one may be running."""
        if self.workspace:
            self.workspace.furnish(transport, intent.folder)

    @cached_property
    def digest(self) -> str:
        """The same for two documents that differ only in how they are written."""
        stated = sorted((name, value) for name, value in asdict(self.overrides).items() if value is not None)
        files = self.workspace.digest if self.workspace else ""
        return hashlib.sha256(f"{_essence(self.job)}{json.dumps(stated)}{files}".encode()).hexdigest()


def _essence(job: Job | Sweep) -> str:
    if isinstance(job, Sweep):
        return _essence(job[0]) + json.dumps(job._rules())
    return dumps(uploads.without_credentials(job))


class Submitter:
    def __init__(self, compiler: Compiler, store: Store, tracker_for: Callable[[Intent], Tracker]) -> None:
        self._compiler, self._backend = compiler, compiler.backend
        self._store, self._tracker_for = store, tracker_for

    def submit(self, order: Order, planned: Planned) -> tuple[Intent, tuple[Fault, ...]]:
        """The submission, and the warnings about its document."""
        if order.key == "":
            raise refusal("the key is empty", "give one that names this job, or none")
        if earlier := self.queued_before(order):
            return earlier, ()
        plan = planned.accepted()
        while True:
            intent = self._intent(order, plan)
            script = self._script(order, plan, intent)
            # A key must never name a submission that is not there, so it comes after the intent.
            self._store.begin_attempt(intent.id, 1, self._caller())
            self._store.add(intent)
            holder = self._store.bind_key(order.scoped_key, intent.id, order.digest) if order.key else None
            if holder is None:
                self._attempt(order, plan, intent, script, 1)
                return intent, planned.report.warnings
            self._store.remove(intent)
            if earlier := self._resume(order, *holder, partial(self._try_again, order, plan)):
                return earlier, planned.report.warnings

    def queued_before(self, order: Order) -> Intent | None:
        """The submission that this key made, if it is surely queued; the cluster need not answer for that."""
        holder = self._store.key_holder(order.scoped_key) if order.key else None
        intent = self._store.find(holder[0]) if holder and holder[1] == order.digest else None
        return intent if intent and self._is_queued(intent) else None

    def _is_queued(self, intent: Intent) -> bool:
        return all(map(self._store.receipt, [*intent.jobs[:1], *(array.job for array in intent.arrays)]))

    def _intent(self, order: Order, plan: Plan) -> Intent:
        site, submission = self._backend.site, new_id()
        job = StoredJob(
            id=submission,
            submission=submission,
            name=plan.name,
            folder=f"{self._job_folders()}/{submission}",
            created=datetime.now(UTC),
            rerunnable=plan.placement.rerunnable,
            sizes=Sizes.of(plan, self._backend.capabilities),
            has_credentials=uploads.has_credentials(plan),
            transfer_jobs=" ".join(each.side for each in plan.transfer_jobs),
        )
        return Intent(id=submission, access=access_of(site), jobs=(job,), key=order.key, scope=order.scope)

    def _job_folders(self) -> str:
        site, variables = self._backend.site, self._backend.environment()
        place = site.job_folders or ("~/.local/state/jsdl-lrms/jobs" if site.ssh else None)
        folders = _expanded(place, variables) if place else str(self._store.home / "jobs")
        # Schedulers mangle these in the path of a log.
        if "\\" in folders or not folders.isprintable() or not folders.startswith("/"):
            cause = (
                f"the place for job folders, {folders!r}, must be absolute, printable and with no backslash"
            )
            raise refusal(cause, "set JSDL_LRMS_HOME, or job_folders in the site profile")
        return folders.rstrip("/")

    def _ticket(self, order: Order, intent: Intent) -> Ticket:
        job = intent.jobs[0]
        directory = order.directory(self._backend.transport, intent)
        return Ticket(token=job.id, folder=job.folder, directory=directory)

    def _script(self, order: Order, plan: Plan, intent: Intent) -> str:
        return self._compiler.script(plan, self._ticket(order, intent))

    def _try_again(self, order: Order, plan: Plan, intent: Intent, number: int) -> None:
        self._attempt(order, plan, intent, self._script(order, plan, intent), number)

    def _resume(
        self, order: Order, submission: str, its_digest: str, send: Callable[[Intent, int], None]
    ) -> Intent | None:
        """Sees an earlier call with this key through. None if that call was refused, and freed the key."""
        self._check_digest(order, submission, its_digest)
        while intent := self._still_named(order, submission):
            number, caller = self._store.last_attempt(submission)
            if self._is_queued(intent):
                return intent
            if is_alive(caller):
                time.sleep(RIVAL_POLL)
            # A sweep's arrays are looked up one by one, as each is about to be sent.
            elif not intent.arrays and self._is_known(intent):
                return intent
            elif intent.access != access_of(self._backend.site):
                raise refusal(f"the key {order.key!r} was first tried on another site", "repeat it there")
            elif self._store.begin_attempt(submission, number + 1, self._caller()):
                # The rival may have withdrawn it since the last look; from here on it cannot.
                if not self._still_named(order, submission):
                    self._store.remove(intent)
                    break
                send(intent, number + 1)
                return intent
        self._check_not_cleaned(order, submission, its_digest)
        return None

    def _check_digest(self, order: Order, submission: str, its_digest: str) -> None:
        if its_digest != order.digest:
            raise refusal(f"the key {order.key!r} was used for another job, {submission}", "use a new key")

    def _check_not_cleaned(self, order: Order, submission: str, its_digest: str) -> None:
        if self._store.key_holder(order.scoped_key) == (submission, its_digest):
            raise refusal(
                f"the key {order.key!r} was used for {submission}, which ran and has been cleaned",
                "use a new key",
            )

    def _still_named(self, order: Order, submission: str) -> Intent | None:
        holder = self._store.key_holder(order.scoped_key)
        return self._store.find(submission) if holder and holder[0] == submission else None

    def _attempt(self, order: Order, plan: Plan, intent: Intent, script: str, number: int) -> None:
        job, sent = intent.jobs[0], False
        try:
            self._backend.transport.write(f"{job.folder}/job.sh", os.fsencode(script))
            sent = True
            uploads.write_uploads(self._backend.transport, plan.uploads, job.folder)
            order.furnish(self._backend.transport, intent)
            ticket, environment = (
                self._ticket(order, intent),
                self._compiler.job_environment(order.inherit_env),
            )
            if plan.transfer_jobs:
                chain = Chain(self._compiler, self._tracker_for(intent), self._store, environment)
                accepted = chain.submit(job, plan, ticket, again=number > 1)
            else:
                accepted = self._backend.submit(script, ticket, environment)
        except OutcomeUnknown as doubt:
            self._settle(intent, number, doubt)
        except (Refused, Unreachable):
            # Taking the next attempt proves that no rival has taken over, and keeps any from doing so.
            if number == 1 and self._store.begin_attempt(intent.id, 2, self._caller()):
                self._withdraw(intent, folder_exists=sent)
            else:
                self._store.end_attempt(intent.id, number)
            raise
        except BaseException:
            self._store.end_attempt(intent.id, number)
            raise
        else:
            for notice in accepted.notices:
                _log.warning("the site says: %s", notice)
            try:
                self._store.save_receipt(job, accepted.native)
            except Unreachable as error:
                # The job is queued, and its token will find it; to raise now would invite a second.
                _log.warning("%s", error)
                with suppress(Unreachable):
                    self._store.end_attempt(intent.id, number)

    def _settle(self, intent: Intent, number: int, doubt: OutcomeUnknown) -> None:
        try:
            if self._is_known(intent):
                return
        except JsdlError as error:
            _log.debug("the token could not be looked up: %s", error)
        finally:
            self._store.end_attempt(intent.id, number)
        advice = (
            "repeat the call with the same key" if intent.key else "do not submit it again before you know"
        )
        raise OutcomeUnknown(f"{doubt}; it may yet be queued as {intent.id}, so {advice}", intent.id)

    def _is_known(self, intent: Intent) -> bool:
        """Whether the scheduler has the job, or the job has run."""
        tracker, job = self._tracker_for(intent), intent.jobs[0]
        status = tracker.statuses([job])[0]
        return bool(status.native_id or status.native_state is not None or self._store.was_cancelled(job))

    def _withdraw(self, intent: Intent, *, folder_exists: bool) -> None:
        if intent.key is not None:
            self._store.free_key(intent.scope.key_bytes(intent.key))
        self._store.remove(intent)
        if folder_exists:
            # The refusal is the news, not a folder left behind.
            with suppress(Unreachable):
                self._backend.transport.remove(intent.folder)

    def _caller(self) -> dict[str, Any]:
        # An attempt writes the script, submits it and may look it up, each under the time-out.
        until = time.time() + 4 * self._backend.site.command_timeout
        return {"host": socket.gethostname(), "pid": os.getpid(), "until": until}


def _expanded(place: str, variables: Mapping[str, str]) -> str:
    try:
        return Template(re.sub(r"^~(?=/|$)", "${HOME}", place)).substitute(variables)
    except (KeyError, ValueError) as error:
        raise refusal(f"job_folders is {place}, and {error} is not set on the cluster") from None
