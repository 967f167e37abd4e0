"""A scheduler whose every answer the test decides, for orders of events that cannot be had on demand."""

from datetime import UTC, datetime
from pathlib import Path

from jsdl_lrms.backends.base import Accepted
from jsdl_lrms.backends.slurm.backend import Slurm
from jsdl_lrms.model.graph import Role
from jsdl_lrms.model.site import Site
from jsdl_lrms.model.tracking import NativeId, SchedulerStatus
from jsdl_lrms.sites.access import access_of
from jsdl_lrms.store.journal import Journal
from jsdl_lrms.store.progress import Entry
from jsdl_lrms.store.record import Record, Unit, new_id
from jsdl_lrms.store.store import Store
from jsdl_lrms.store.task import Task, tasks_of
from jsdl_lrms.tracking.tracker import Tracker
from jsdl_lrms.transports.local import LocalTransport


def record_of(id, folder, created=None, access=None, **fields):
    """Of one job, or with `members` of one array."""
    unit = Unit(key="e0", main="e0", role=Role.MAIN, tag=id, folder=folder, job=id, **fields)
    return Record(
        id=id, created=created or datetime.now(UTC), access=access or {}, folder=folder, units=(unit,)
    )


def unstored(created=None, **fields):
    """A job, or the first member of an array, that is in no store."""
    record = record_of("j", "/j", created, **fields)
    return Task(Journal(Path("/j.json"), record, b""), record.units[0], 0 if "members" in fields else None)


class Scripted(Slurm):
    def __init__(self, home):
        super().__init__(Site(backend="slurm", file_lag=0), LocalTransport())
        self.store = Store(home)
        self.tracker = Tracker(self, self.store)
        self.listed, self.queries, self.submitted = {}, 0, []
        # Happens once, between the next answer and its use.
        self.meanwhile = None

    def submit(self, script, params, environment):
        self.submitted.append(params.tag)
        return Accepted(NativeId("1"))

    def query(self, jobs):
        self.queries += 1
        answer, event, self.meanwhile = dict(self.listed), self.meanwhile, None
        if event:
            event()
        return answer

    def new_jobs(self, receipt="1", folder=None, **fields):
        id = new_id()
        record = record_of(
            id, folder or str(self.store.home / "jobs" / id), access=access_of(self.site), **fields
        )
        entry = Entry(sending=("e0",), receipts={"e0": NativeId(receipt)} if receipt else {})
        return tasks_of(self.store.add(record, entry), record.units)

    def new_job(self, receipt="1", **fields):
        return self.new_jobs(receipt, **fields)[0]

    def list(self, job, state, reason=None):
        native = NativeId("1" if job.index is None else f"1_{job.index}")
        self.listed[job.tag] = [SchedulerStatus(native=native, state=state, native_state="X", reason=reason)]

    def exit_0(self, job):
        Path(job.folder).mkdir(parents=True)
        Path(job.folder, "claim").write_text(
            f"format=1\njob={'1' if job.index is None else f'1_{job.index}'}\n"
        )
        Path(job.folder, "record").write_text("format=1\nattempt=1\nexit_code=0\nreason=\nmessage=\n")
