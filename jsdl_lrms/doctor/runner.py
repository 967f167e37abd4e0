"""Runs checks side by side, within the limit on queued jobs."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue

from ..plugin_api import Finding, Outcome
from .checking import run_check
from .probe import Probe, SubmitLock
from .site import SiteUnderTest, Target

MAX_JOBS_AT_ONCE = 64
_EPILOG_PATIENCE = 120


@dataclass(frozen=True)
class JobCheck:
    name: str
    run: Callable[[Probe], Finding]
    # For a failure that brings none of its own.
    mend: str
    # The most that it has in the queue at once.
    jobs: int = 1


class Runner:
    def __init__(self, site: SiteUnderTest, on_progress: Callable[[str], None]) -> None:
        self.site, self._on_progress, self._lock = site, on_progress, SubmitLock()
        # The nodes on which a job is known to have run.
        self.tried: set[str] = set()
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
            workspace.end_jobs()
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
            if check.jobs > room:
                detail = f"it needs {check.jobs} jobs in the queue, and the limit is {room}"
                finding = Finding(Outcome.SKIPPED, detail, check=check.name)
                return
            probe = Probe(check.name, self.site, target, self._lock)
            finding = run_check(check.name, lambda: check.run(probe), check.mend)
            self._native_ids += probe.native_ids
            finding = replace(finding, hosts=probe.close())
        finally:
            done.put((place, finding))
