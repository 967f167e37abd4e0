"""A scheduler whose every answer the test decides, for orders of events that cannot be had on demand."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest

from jsdl_lrms.backends.base import Accepted
from jsdl_lrms.backends.slurm.backend import Slurm
from jsdl_lrms.client.storage.intent import StoredJob, new_id
from jsdl_lrms.client.storage.store import Store
from jsdl_lrms.client.tracking.tracker import Tracker
from jsdl_lrms.model.site import Site
from jsdl_lrms.model.tracking import NativeId, SchedulerStatus
from jsdl_lrms.transports.local import LocalTransport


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

    def new_job(self, receipt="1", **fields):
        id = new_id()
        folder = str(self.store.home / "jobs" / id)
        job = StoredJob(
            id=id,
            submission=id,
            name=None,
            folder=folder,
            created=datetime.now(UTC),
            rerunnable=False,
            sizes=None,
        )
        if receipt:
            self.store.save_receipt(job, NativeId(receipt))
        return replace(job, **fields)

    def list(self, job, state, reason=None):
        self.listed[job.id] = [
            SchedulerStatus(native=NativeId("1"), state=state, native_state="X", reason=reason)
        ]

    def exit_0(self, job):
        Path(job.folder).mkdir(parents=True)
        Path(job.folder, "claim").write_text("format=1\njob=1\n")
        Path(job.folder, "record").write_text("format=1\nattempt=1\nexit_code=0\nreason=\nmessage=\n")


@pytest.fixture
def scheduler(tmp_path):
    return Scripted(tmp_path)
