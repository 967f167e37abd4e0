"""One run of the doctor, from the first question to the last file removed."""

import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial

from ..client.client import Client
from ..sites.finding import SiteName
from ..testing.workspace import Workspace
from . import ending_checks, parallel_checks, setting_checks
from .findings import Finding, Outcome, carried_out, failed, ok
from .inspection import Inspection
from .patient import Choices, Patient
from .trial import Gate, Trial

_REWRITERS = "a submit filter, hook or prologue that changes"
# Each with the mend for a failure that brings none of its own.
JOB_CHECKS: Mapping[str, tuple[Callable[[Trial], Finding], str]] = {
    "shared-folder": (
        setting_checks.shared_folder,
        "set job_folders in the site profile, or JSDL_LRMS_HOME, to a place that all nodes share",
    ),
    "node-programs": (setting_checks.node_programs, "install bash 4.2 or later, and coreutils, on the nodes"),
    "shape": (parallel_checks.shape, f"look for {_REWRITERS} the request; on PBS, see resource_style"),
    "world-size": (
        parallel_checks.world_size,
        "give the MPI's launcher, in the profile, the `pmi` or `command` that it was built for",
    ),
    "threads": (parallel_checks.threads, f"look for {_REWRITERS} OMP_NUM_THREADS or the CPUs of a task"),
    "moldable": (parallel_checks.moldable, f"look for {_REWRITERS} the number of nodes"),
    "environment": (setting_checks.environment, f"look for {_REWRITERS} the job's variables or user"),
    "streams": (
        setting_checks.streams,
        "look for a prologue or wrapper that redirects, or prints in, the job's streams",
    ),
    "staging": (
        setting_checks.staging,
        "see that the nodes can copy files, and look at [schemes] in the profile",
    ),
    "array": (setting_checks.array, "allow arrays in the scheduler, or set max_array_size in the profile"),
    "exit-codes": (ending_checks.exit_codes, f"look for {_REWRITERS} the job's exit status"),
    "signal": (ending_checks.signal, "look for a wrapper or template that hides the program's signal"),
    "cancel": (ending_checks.cancel, "see that you may cancel your jobs, and that nodes pass the signal on"),
    "time-limit": (ending_checks.time_limit, f"look for {_REWRITERS} the time limit, or blocks TERM or ALRM"),
    "dependency": (ending_checks.dependency, f"look for {_REWRITERS} or drops dependencies"),
}


def examine(
    site: SiteName | None,
    backend: str | None,
    choices: Choices,
    job_checks: Collection[str],
    on_finding: Callable[[Finding], None],
) -> list[Finding]:
    """`on_finding` hears of each as it is made. Even an interrupted run clears up."""
    workspace = Workspace(Client().home, "doctor", site, backend)
    patient, run = Patient(workspace, choices), _Run(on_finding)
    inspection = Inspection(patient, site, backend)
    try:
        for finding in inspection.findings():
            run.note(finding)
        asked = [*run.findings]
        if obstacle := inspection.obstacle:
            for name in job_checks:
                run.note(replace(obstacle, check=name))
        elif job_checks:
            run.side_by_side(job_checks, patient)
    finally:
        cleared = carried_out("clean-up", partial(run.clear_up, workspace), "cancel the jobs, and clean them")
        if job_checks or cleared.outcome is not Outcome.OK:
            run.note(cleared)
    return [run.findings[name] for name in (*asked, *job_checks, "clean-up") if name in run.findings]


class _Run:
    def __init__(self, on_finding: Callable[[Finding], None]) -> None:
        self.findings: dict[str, Finding] = {}
        self._on_finding, self._gate = on_finding, Gate()
        self._threads: list[threading.Thread] = []
        self._ended = threading.Semaphore(0)

    def note(self, finding: Finding) -> None:
        self.findings[finding.check] = finding
        self._on_finding(finding)

    def side_by_side(self, names: Collection[str], patient: Patient) -> None:
        for name in names:
            # A check that is broken off by a fault of ours must not go missing from the table.
            mend = "report the traceback as a fault of jsdl-lrms"
            self.findings[name] = Finding(Outcome.FAILED, "the check itself broke off", mend, name)
            thread = threading.Thread(target=self._try, args=(name, patient), daemon=True)
            thread.start()
            self._threads.append(thread)
        # Not by `join`: once that has been interrupted, Python takes the thread to have ended.
        for _ in names:
            # In short waits, since a signal that the kernel hands to another thread does not wake this one.
            while not self._ended.acquire(timeout=0.2):
                pass

    def clear_up(self, workspace: Workspace) -> Finding:
        try:
            self._gate.close()
            workspace.end_jobs()
        except SystemExit:
            return failed(f"clearing up was interrupted; {workspace.leftovers}", "")
        for thread in self._threads:
            thread.join()
        workspace.remove()
        return ok("no job or file is left")

    def _try(self, name: str, patient: Patient) -> None:
        check, mend = JOB_CHECKS[name]
        try:
            finding = carried_out(name, lambda: check(Trial(name, patient, self._gate)), mend)
            if not self._gate.closed.is_set():
                self.note(finding)
        finally:
            self._ended.release()
