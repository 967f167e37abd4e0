"""What a check does to run its jobs, and to tell "never started" from "failed"."""

import textwrap
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from ..client.options import Submittable
from ..model.errors import TryLater
from ..model.job import Application, Job, Spmd
from ..model.status import ENDED, WAITING, Reason, State, Status
from ..testing.scratch import Scratch
from .findings import Concluded, Finding, Outcome, skipped
from .patient import Patient

# A job that has started gets at least this long to end, however short the time-out.
_LEAST_RUNNING_TIME = 90
_RETRY_INTERVAL = 3
_MAX_QUOTED = 300
_WAITED_MEND = "raise --timeout, or choose a --queue, --reservation or --nodes with room"
_HANG_MEND = "look in the scheduler's logs for a node or a prologue that hangs"
_SETUP_MEND = (
    "see that the nodes share the job folders, and that the profile's prologue and modules work there"
)


@dataclass
class Gate:
    """Jobs are submitted one at a time, and none once it has been closed."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    closed: threading.Event = field(default_factory=threading.Event)

    @contextmanager
    def passage(self) -> Iterator[None]:
        with self.lock:
            if self.closed.is_set():
                raise Concluded(skipped("interrupted"))
            yield

    def close(self) -> None:
        self.closed.set()
        # A submission that is under way is seen through, so that its job can be cancelled.
        with self.lock:
            pass


class Trial:
    def __init__(self, name: str, patient: Patient, gate: Gate) -> None:
        self.name, self.patient, self.client, self._gate = name, patient, patient.client, gate
        self.nodes = patient.span
        # What every node that the jobs may get has, up to two.
        self.cpus = min([2, *(host.cpus for host in patient.hosts)]) or 1
        self.folder = Scratch(f"{patient.workspace.scratch()}/{name}", patient.backend.transport)
        with gate.passage():
            self.folder.write(".made")

    def bash(self, code: str, *arguments: str, **fields: Any) -> Application:
        words = ["-c", code, "bash", *arguments]
        application = Application(executable="bash", arguments=words, working_directory=self.folder.path)
        return replace(application, **fields)

    def job(self, application: Application, **resources: Any) -> Job:
        return self.patient.job(self.name, application, **resources)

    def spread(self, per_node: int = 1, threads: int = 1, variation: str = "other") -> Spmd:
        processes = self.nodes * per_node
        return Spmd(variation=variation, processes=processes, processes_per_host=per_node, threads=threads)

    def submit(self, job: Submittable, **options: Any) -> str:
        deadline = time.monotonic() + self.patient.choices.timeout
        while True:
            try:
                with self._gate.passage():
                    return self.client.submit(job, **options).id
            except TryLater as refused:
                if time.monotonic() > deadline:
                    mend = "wait for some of your jobs to end, or raise --timeout"
                    raise Concluded(Finding(Outcome.NEVER_STARTED, refused.faults[0].cause, mend)) from None
            self._gate.closed.wait(_RETRY_INTERVAL)

    def wait(self, id: str) -> list[Status]:
        timeout = self.patient.choices.timeout
        for seconds in (timeout, max(timeout, _LEAST_RUNNING_TIME)):
            try:
                return self.client.wait(id, timeout=seconds)
            except TimeoutError:
                statuses = self.client.status(id)
            if live := [status for status in statuses if status.state not in ENDED]:
                if all(status.state in WAITING for status in live):
                    raise self._never_started(live[0])
            else:
                return statuses
        raise self.failure(live[0], "it started, and did not end", _HANG_MEND)

    def wait_for_file(self, id: str, name: str) -> None:
        """Until the job has made it."""
        deadline = time.monotonic() + self.patient.choices.timeout
        while self.folder.read(name) is None:
            try:
                (status,) = self.client.wait(id, timeout=_RETRY_INTERVAL)
            except TimeoutError:
                (status,) = self.client.status(id)
                if status.state in WAITING and time.monotonic() > deadline:
                    raise self._never_started(status) from None
                if time.monotonic() > deadline + _LEAST_RUNNING_TIME:
                    raise self.failure(status, "it started, and its program did not", _HANG_MEND) from None
            else:
                self.expect(status, State.RUNNING)

    def run(self, job: Job, state: State = State.FINISHED, reason: Reason | None = None) -> Status:
        """Concludes the check unless the job ends so."""
        (status,) = self.wait(self.submit(job))
        self.expect(status, state, reason)
        return status

    def expect(self, status: Status, state: State = State.FINISHED, reason: Reason | None = None) -> None:
        if (status.state, status.reason) == (state, reason):
            return
        if status.reason is Reason.USER and not status.started:
            detail, mend = "it was cancelled as it waited", "find out who or what cancels jobs"
            raise Concluded(Finding(Outcome.NEVER_STARTED, detail, mend, native_id=status.native_id))
        said = " ".join(line.strip() for line in self.lines(status, "stderr") if line.strip("-= "))
        remarks = filter(None, [status.message, textwrap.shorten(said, _MAX_QUOTED, placeholder=" ...")])
        detail = f"it is {_ending(status.state, status.reason)}, and should be {_ending(state, reason)}"
        mend = _SETUP_MEND if status.reason is Reason.SETUP else ""
        raise self.failure(status, ": ".join([detail, *remarks]), mend)

    def same(self, status: Status, what: str, got: object, wanted: object) -> None:
        if got != wanted:
            raise self.failure(status, f"{what}: wanted {wanted!r}, got {got!r}")

    def lines(self, status: Status, stream: Any = "stdout") -> list[str]:
        return b"".join(self.client.logs(status.id, stream=stream)).decode(errors="replace").splitlines()

    def reports(self, status: Status) -> list[list[str]]:
        """The words of each line that starts with `got`: sites print lines of their own in between."""
        return sorted(line.split()[1:] for line in self.lines(status) if line.startswith("got "))

    def failure(self, status: Status, detail: str, mend: str = "") -> Concluded:
        return Concluded(Finding(Outcome.FAILED, detail, mend, native_id=status.native_id))

    def _never_started(self, status: Status) -> Concluded:
        detail = f"it was still {status.state} after {self.patient.choices.timeout} s"
        detail += f": {status.message}" if status.message else ""
        return Concluded(Finding(Outcome.NEVER_STARTED, detail, _WAITED_MEND, native_id=status.native_id))


def _ending(state: State, reason: Reason | None) -> str:
    return f"{state} ({reason})" if reason else state
