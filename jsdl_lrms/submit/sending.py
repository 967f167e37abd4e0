"""Hands the units of one stored submission to the scheduler, each at most once unless it is in doubt."""

import logging
import os
import time

from ..backends.base import Accepted
from ..backends.postponed import Postponed
from ..compile.scripts import UnitScripts
from ..model.errors import Fault, JsdlError, OutcomeUnknown, Refused, TryLater, Unreachable
from ..model.graph import Role
from ..model.tracking import SubmitParams
from ..store.journal import Journal
from ..store.lease import Lease
from ..store.progress import Entry, Progress
from ..store.record import Unit
from ..store.task import tasks_of
from ..tracking.repairs import Repairs
from .uploads import Uploader

_log = logging.getLogger(__name__)


class Overtaken(Exception):
    """Another caller has taken the submission over, or removed it."""


class Sender:
    def __init__(self, journal: Journal, scripts: UnitScripts, repairs: Repairs, lease: Lease) -> None:
        """`lease` is the one that this caller has in the journal, and has all its time left."""
        self._journal, self._scripts, self._repairs = journal, scripts, repairs
        self._backend, self._lease, self._seconds = scripts.backend, lease, lease.until - time.time()
        self._notices: set[str] = set()

    def send(self) -> None:
        """Sends the units that are missing, parents first. Raises as `Backend.submit` does."""
        journal = self._journal
        if (workspace := self._scripts.workspace) and not any(journal.progress.requests.values()):
            members = tasks_of(journal, journal.record.units) if journal.record.is_batch else []
            Uploader(self._backend, self._renew).make_workspaces(
                workspace, [it.folder for it in members] or [journal.record.folder]
            )
        for unit in journal.record.units:
            if journal.progress.is_missing(unit):
                self._send(unit)

    def _send(self, unit: Unit) -> None:
        journal, scripts = self._journal, self._scripts
        params = scripts.params(unit, journal.progress.receipts)
        script = scripts.script(unit, params)
        # A retry runs in the folder of its main unit.
        if unit.role is not Role.RETRY:
            self._backend.transport.write(f"{unit.folder}/job.sh", os.fsencode(script))
            for path, content in scripts.files(unit):
                self._renew()
                self._backend.transport.write(path, content)
            Uploader(self._backend, self._renew).write_uploads(scripts.plan(unit).uploads, unit.folder)
        # After the script is written: whoever removes the submission from now on removes that too.
        if not journal.update(
            lambda now: self._entry(now, sending=(unit.key,) if now.is_missing(unit) else ())
        ):
            raise Overtaken
        if not journal.progress.is_missing(unit):
            return
        try:
            accepted = self._submit(unit, script, params)
        except (Refused, Unreachable) as error:
            self._journal.note(Entry(refused=(unit.key,)))
            raise scripts.about(error, unit) from None
        if accepted:
            self._keep(unit, accepted)

    def _submit(self, unit: Unit, script: str, params: SubmitParams) -> Accepted | None:
        """Returns None if the reply was lost, but the unit has been found by its tag."""
        try:
            return self._backend.submit(script, params, self._scripts.environment(unit))
        except OutcomeUnknown as doubt:
            try:
                if self._repairs.look_up(self._journal, [unit]):
                    return None
            except JsdlError:
                raise doubt from None
            if not isinstance(doubt, Postponed) or self._journal.record.atomic:
                raise
            if self._journal.progress.requests[unit.key] == 1:
                # Should it arrive even now, it finds its folder gone, and runs nothing.
                self._backend.transport.remove(unit.folder)
            raise TryLater(Fault(cause=str(doubt), mend="try again later")) from None

    def _keep(self, unit: Unit, accepted: Accepted) -> None:
        for notice in accepted.notices:
            if notice not in self._notices:
                _log.warning("the site says: %s", notice)
        self._notices.update(accepted.notices)
        self._journal.note(Entry(receipts={unit.key: accepted.native}))

    def _renew(self) -> None:
        if self._lease.until - time.time() < self._seconds / 2 and not self._journal.update(self._entry):
            raise Overtaken

    def _entry(self, now: Progress, sending: tuple[str, ...] = ()) -> Entry | None:
        """Renews the lease, if it is still this caller's."""
        if not now.is_held_by(self._lease):
            return None
        self._lease = self._lease.lasting(self._seconds)
        return Entry(lease=self._lease, sending=sending)
