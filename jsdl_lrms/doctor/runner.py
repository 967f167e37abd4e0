"""Runs checks side by side, within the limit on queued jobs."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue

from .. import OutcomeUnknown, Refused, Unreachable
from ..plugin_api import Finding, Outcome
from ..testing.workspace import PATIENCE, StillEnding
from .checking import from_refusal, not_checked, run_check
from .probe import Probe, SubmitLock
from .site import SiteUnderTest, Target

MAX_JOBS_AT_ONCE = 64
UNREACHABLE_MEND = "see that the scheduler still answers"
_REFUSED_MEND = "look for a limit, submit filter or hook that refuses such a job"
_EPILOG_PATIENCE = 120
# A job on a silent node ends only when the scheduler gives the node up, minutes later.
_PATIENCE_WITH_LOST_NODES = 20


@dataclass(frozen=True)
class JobCheck:
    name: str
    run: Callable[[Probe], Finding]
    # For a failure that brings none of its own.
    mend: str
    # The most that it has in the queue at once.
    jobs: int = 1
    # It is skipped if this check, which submits nothing, has failed.
    needs: str | None = None


class Runner:
    def __init__(self, site: SiteUnderTest, on_progress: Callable[[str], None]) -> None:
        self.site, self._on_progress, self._lock = site, on_progress, SubmitLock()
        # The nodes on which a job is known to have run.
        self.tried: set[str] = set()
        # The checks that failed before any job was submitted.
        self.failed_before: set[str] = set()
        self.has_lost_nodes = False
        self._native_ids: list[str] = []
        self._threads: list[threading.Thread] = []

    def run(self, tasks: Sequence[tuple[JobCheck, Target]]) -> list[Finding]:
        """Return each check's finding, in their order."""
        queues = {target.queue for _, target in tasks}
        room = min((self.site.limit(each, "max_queued_jobs", MAX_JOBS_AT_ONCE) for each in queues), default=0)
        done: SimpleQueue[tuple[int, Finding]] = SimpleQueue()
        findings: dict[int, Finding] = {}
        started = queued = 0
        while len(findings) < len(tasks):
            if started < len(tasks) and (not queued or queued + tasks[started][0].jobs <= room):
                arguments = (started, *tasks[started], room, done)
                self._threads.append(threading.Thread(target=self._try, args=arguments, daemon=True))
                self._threads[-1].start()
                started, queued = started + 1, queued + tasks[started][0].jobs
                continue
            # In short waits, since a signal that the kernel hands to another thread does not wake this one.
            with suppress(Empty):
                place, findings[place] = done.get(timeout=0.2)
                queued -= tasks[place][0].jobs
                self.tried.update(findings[place].hosts)
                self._on_progress(f"{findings[place].check}: {len(findings)} of {len(tasks)} done")
        return [findings[place] for place in range(len(tasks))]

    def await_epilogs(self) -> None:
        """Wait until the jobs have left their nodes, since only then can an epilog have drained one."""
        ids, self._native_ids = self._native_ids, []
        deadline = time.monotonic() + _EPILOG_PATIENCE
        # The last to end are the ones that may still be leaving.
        while ids and time.monotonic() < deadline and self.site.scheduler.are_ending(ids[-1000:]):
            time.sleep(0.5)

    def clear_up(self) -> Finding:
        workspace = self.site.workspace
        try:
            self._lock.close()
            workspace.end_jobs(_PATIENCE_WITH_LOST_NODES if self.has_lost_nodes else PATIENCE)
        except StillEnding as error:
            if not self.has_lost_nodes:
                raise
            return Finding.warning(
                str(error), "clean them once the failed nodes are back, or are marked down"
            )
        except SystemExit:
            return Finding.failed(f"clearing up was interrupted; {workspace.leftovers}", "")
        for thread in self._threads:
            thread.join()
        workspace.remove()
        return Finding.ok("no job or file is left")

    def _try(
        self, place: int, check: JobCheck, target: Target, room: int, done: SimpleQueue[tuple[int, Finding]]
    ) -> None:
        # A check that is broken off by a fault of ours must not go missing from the table.
        mend = "report the traceback as a fault of jsdl-lrms"
        finding = Finding(Outcome.FAILED, "the check itself broke off", mend, check.name)
        try:
            if check.needs in self.failed_before:
                finding = not_checked(check.needs, check.name)
                return
            if check.jobs > room:
                detail = f"it needs {check.jobs} jobs in the queue, and the limit is {room}"
                finding = Finding(Outcome.SKIPPED, detail, check=check.name)
                return
            probe = Probe(check.name, self.site, target, self._lock)
            finding = run_check(check.name, lambda: _attempt(check, probe), check.mend)
            self._native_ids += probe.native_ids
            finding = replace(finding, hosts=probe.close())
        finally:
            done.put((place, finding))


def _attempt(check: JobCheck, probe: Probe) -> Finding:
    """Run a check. Its own advice is about its subject, and so is not given for a job that never ran."""
    try:
        return check.run(probe)
    except Refused as refused:
        return from_refusal(refused, _REFUSED_MEND)
    except (Unreachable, OutcomeUnknown) as error:
        return Finding.failed(str(error), UNREACHABLE_MEND)
