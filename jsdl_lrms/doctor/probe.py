"""What a check does to run its jobs, and to tell "never started" from "failed"."""

import textwrap
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from secrets import token_hex
from typing import Any

from .. import Application, Job, JsdlError, Reason, Spmd, State, Status, Sweep, TryLater
from ..plugin_api import ENDED, WAITING, Finding, Outcome, ceil_div
from ..testing.scratch import Scratch
from .checking import Concluded
from .site import SiteUnderTest, Target

# A job that has started gets at least this long to end, however short the time-out.
_LEAST_RUNNING_TIME = 90
_RETRY_INTERVAL = 3
_MAX_QUOTED = 300
_WAITED_MEND = "raise --timeout, or choose a --queue, --reservation or --nodes with room"
_HANG_MEND = "look in the scheduler's logs for a node or a prologue that hangs"
# For endings that say nothing of a check's subject.
_MENDS: dict[Reason | None, str] = {
    Reason.SETUP: "see that the nodes share the job folders, "
    "and that the profile's prologue and modules work there",
    Reason.NODE_FAILURE: "look in the scheduler's logs for the node that was lost",
    Reason.PREEMPTED: "choose a --queue, --qos or --reservation whose jobs are not preempted",
}


@dataclass
class SubmitLock:
    """Jobs are submitted one at a time, and none once it has been closed."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    closed: threading.Event = field(default_factory=threading.Event)

    @contextmanager
    def held(self) -> Iterator[None]:
        with self.lock:
            if self.closed.is_set():
                raise Concluded(Finding.skipped("interrupted"))
            yield

    def close(self) -> None:
        self.closed.set()
        # A submission that is under way is seen through, so that its job can be cancelled.
        with self.lock:
            pass


class Probe:
    """The jobs of one check, and the folder that they run in."""

    def __init__(self, name: str, site: SiteUnderTest, target: Target, lock: SubmitLock) -> None:
        self.name, self.site, self.target, self.client, self._lock = name, site, target, site.client, lock
        self.nodes = target.span
        # What every node that the jobs may get has, up to two; or more, if the queue demands it.
        known = (site.hosts[host].cpus for host in target.hosts if host in site.hosts)
        self.cpus = max(min([2, *known]), ceil_div(site.least(target.queue, "min_cpus"), self.nodes))
        self.folder = Scratch(f"{site.workspace.scratch()}/{name}-{token_hex(4)}", site.backend.transport)
        self.native_ids: list[str] = []
        # The least number of nodes of each submission that has not been seen to end.
        self._live: dict[str, int] = {}

    def bash(self, code: str, *arguments: str, **fields: Any) -> Application:
        words = ["-c", code, "bash", *arguments]
        application = Application(executable="bash", arguments=words, working_directory=self.folder.path)
        return replace(application, **fields)

    def job(self, application: Application, **resources: Any) -> Job:
        return self.site.job(self.name, self.target, application, **resources)

    def spread(self, per_node: int = 1, threads: int = 1, variation: str = "other") -> Spmd:
        processes = self.nodes * per_node
        return Spmd(variation=variation, processes=processes, processes_per_host=per_node, threads=threads)

    def submit(self, job: Job | Sweep, **options: Any) -> str:
        """Return the submission's id. At a limit on queued jobs, it tries again until the time-out."""
        deadline = time.monotonic() + self.site.choices.timeout
        spans = isinstance(job, Job) and job.application.spmd
        while True:
            try:
                with self._lock.held():
                    self.folder.write(".made")
                    id = self.client.submit(job, **options).id
            except TryLater as refused:
                if time.monotonic() > deadline:
                    mend = "wait for some of your jobs to end, or raise --timeout"
                    raise Concluded(Finding(Outcome.NEVER_STARTED, refused.faults[0].cause, mend)) from None
                self._lock.closed.wait(_RETRY_INTERVAL)
            else:
                self._live[id] = self.nodes if spans else self.site.least(self.target.queue)
                return id

    def wait(self, id: str, until: Callable[[], object] = lambda: False) -> list[Status]:
        """Return the jobs' statuses once they have ended, or `until` holds."""
        timeout, began = self.site.choices.timeout, time.monotonic()
        while True:
            try:
                statuses = self.client.wait(id, timeout=min(timeout, _RETRY_INTERVAL))
            except TimeoutError:
                statuses = self.client.status(id)
            else:
                self._live.pop(id, None)
                self.native_ids += [status.native_id for status in statuses if status.native_id]
                return statuses
            if until():
                return statuses
            if not (live := [status for status in statuses if status.state not in ENDED]):
                continue
            waited = time.monotonic() - began
            # A job that was sent to a silent node neither runs nor ends.
            placed = [each.native_id for each in live if each.native_id and each.state not in WAITING]
            if self.site.is_stranded(self.target, self._live[id]) or self.site.has_lost_a_node(placed):
                raise Concluded(Finding.skipped("not checked, since nodes went out of service"))
            if waited > timeout and all(status.state in WAITING for status in live):
                raise self._never_started(live[0])
            if waited > timeout + max(timeout, _LEAST_RUNNING_TIME):
                raise self.failure(live[0], "it started, and did not end", _HANG_MEND)

    def run(
        self, job: Job, state: State = State.FINISHED, reason: Reason | None = None, mend: str = ""
    ) -> Status:
        """Run a job, and conclude the check unless it ends so."""
        (status,) = self.wait(self.submit(job))
        self.expect(status, state, reason, mend)
        return status

    def close(self) -> tuple[str, ...]:
        """Cancel the jobs that are left, so that they make room, and return the nodes of the others."""
        if self._lock.closed.is_set():
            return ()
        # The clean-up tries again, and reports what it cannot cancel.
        with suppress(JsdlError):
            if self._live:
                self.client.cancel(*self._live)
        if self.native_ids and self.target.is_named and len(self.target.hosts) == self.nodes == 1:
            return tuple(self.target.hosts)
        with suppress(JsdlError):
            return tuple(self.site.scheduler.hosts_of(self.native_ids) if self.native_ids else ())
        return ()

    def expect(
        self, status: Status, state: State = State.FINISHED, reason: Reason | None = None, mend: str = ""
    ) -> None:
        """Conclude the check unless the job ended so. `mend` is for an ending with no advice of its own."""
        if (status.state, status.reason) == (state, reason):
            return
        if status.reason is Reason.USER and not status.started:
            detail, mend = "it was cancelled as it waited", "find out who or what cancels jobs"
            raise Concluded(Finding(Outcome.NEVER_STARTED, detail, mend, native_id=status.native_id))
        said = " ".join(line.strip() for line in self.lines(status, "stderr") if line.strip("-= "))
        remarks = filter(None, [status.message, textwrap.shorten(said, _MAX_QUOTED, placeholder=" ...")])
        detail = f"its job is {_ending(status.state, status.reason)}, and should be {_ending(state, reason)}"
        raise self.failure(status, ": ".join([detail, *remarks]), _MENDS.get(status.reason, mend))

    def same(self, status: Status, what: str, got: object, wanted: object, mend: str = "") -> None:
        if got != wanted:
            raise self.failure(status, f"{what}: wanted {wanted!r}, got {got!r}", mend)

    def lines(self, status: Status, stream: Any = "stdout") -> list[str]:
        return b"".join(self.client.logs(status.id, stream=stream)).decode(errors="replace").splitlines()

    def reports(self, status: Status) -> list[list[str]]:
        """Return the words of each line that starts with `got`: sites print lines of their own in between."""
        return sorted(line.split()[1:] for line in self.lines(status) if line.startswith("got "))

    def of_each_rank(self, ranks: int) -> list[str]:
        """Return the file that each rank wrote. Lines that several nodes append to one file can be lost."""
        return [self.folder.read(f"rank-{rank}") or "" for rank in range(ranks)]

    def failure(self, status: Status, detail: str, mend: str = "") -> Concluded:
        return Concluded(Finding(Outcome.FAILED, detail, mend, native_id=status.native_id))

    def _never_started(self, status: Status) -> Concluded:
        detail = f"it was still {status.state} after {self.site.choices.timeout} s"
        detail += f": {status.message}" if status.message else ""
        return Concluded(Finding(Outcome.NEVER_STARTED, detail, _WAITED_MEND, native_id=status.native_id))


def _ending(state: State, reason: Reason | None) -> str:
    return f"{state} ({reason})" if reason else state
