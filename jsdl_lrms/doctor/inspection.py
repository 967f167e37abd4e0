"""The checks that submit nothing."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from .. import files
from ..model.errors import TryLater
from ..model.job import Application
from ..planner.notes import plural
from ..sites.finding import SiteName
from ..sites.loading import load_site
from . import profile
from .findings import Finding, Outcome, carried_out, failed, listed, ok, skipped, warning, worst
from .patient import Patient

_MISSING = 'for program; do command -v -- "$program" >/dev/null || echo "$program"; done'
# As a job claims its folder, and writes its record.
_LINK_AND_RENAME = 'cd "$1" && echo text >draft && ln draft claim && mv draft record'
_FOLDER_MEND = "set job_folders in the site profile, or JSDL_LRMS_HOME, to a place that the nodes share"
_NO_FILES = skipped(
    "with remote_home, the cluster's files cannot be reached", "run the doctor on a login node"
)
_UNTRUSTED = skipped(
    "[untrusted] allows only the site's applications",
    "run the doctor on a copy of the profile without that table",
)


class Step(NamedTuple):
    name: str
    check: Callable[[], Finding]
    # It is skipped if this one failed, or was skipped for that reason.
    needs: str | None
    mend: str


class Inspection:
    def __init__(self, patient: Patient, site: SiteName | None, backend: str | None) -> None:
        self._patient, self._site_name, self._backend_name = patient, site, backend
        self._causes: dict[str | None, str] = {}

    def findings(self) -> Iterator[Finding]:
        for name, check, needs, mend in self._steps():
            if cause := self._causes.get(needs):
                self._causes[name] = cause
                yield replace(_not_checked(cause), check=name)
                continue
            finding = carried_out(name, check, mend)
            if finding.outcome is Outcome.FAILED:
                self._causes[name] = name
            yield finding

    @property
    def obstacle(self) -> Finding | None:
        """Why no job is worth submitting: all would fail alike, or could not be judged."""
        if causes := list(filter(None, map(self._causes.get, ("request", "job-folder", "store")))):
            return _not_checked(causes[0])
        site = self._patient.site
        return _NO_FILES if site.remote_home else _UNTRUSTED if site.untrusted else None

    def _steps(self) -> list[Step]:
        ask = "see that the scheduler's commands work by hand"
        return [
            Step("profile", self._profile, None, "correct the profile"),
            Step("connection", self._connection, "profile", "see that `ssh` logs in with no question"),
            Step("programs", self._programs, "connection", "see that /bin/sh can be run"),
            Step("scheduler", self._scheduler_answers, "programs", f"start the scheduler, and {ask}"),
            Step("versions", self._versions, "scheduler", ask),
            Step("queues", self._queues, "scheduler", ask),
            Step("nodes", self._nodes, "scheduler", ask),
            Step("profile-facts", self._profile_facts, "scheduler", ask),
            Step("accounting", lambda: self._patient.scheduler.accounting(), "scheduler", ask),
            Step("mpi-plugins", lambda: self._patient.scheduler.mpi(), "scheduler", ask),
            Step("store", self._store, None, "set JSDL_LRMS_HOME to a folder that you can write in"),
            Step("job-folder", self._job_folder, "connection", _FOLDER_MEND),
            Step(
                "request", self._request, "scheduler", "give a --queue, --account or --reservation of yours"
            ),
        ]

    def _profile(self) -> Finding:
        load_site(self._site_name, self._backend_name)
        return ok("its settings are valid")

    def _connection(self) -> Finding:
        site, user = self._patient.site, self._patient.backend.transport.identity().user
        return ok(f"{site.backend} on {site.ssh or 'this machine'}, as {user}")

    def _programs(self) -> Finding:
        if self._patient.site.remote_home:
            return _NO_FILES
        programs = {"bash": None, **self._patient.scheduler.programs}
        missing = self._patient.backend.run("/bin/sh", "-c", _MISSING, "sh", *programs).stdout.split()
        mend = "install it, or set PATH under [environment] in the site profile"
        troubles = (
            warning(f"{name} is not on PATH, so {loss}", mend)
            if loss
            else failed(f"{name} is not on PATH", mend)
            for name, loss in programs.items()
            if name in missing
        )
        return worst(troubles, ok(" ".join(programs)))

    def _scheduler_answers(self) -> Finding:
        hosts = self._patient.cluster.hosts
        cpus = sum(host.cpus for host in hosts)
        return ok(f"it answers, and has {plural(len(hosts), 'node')} with {plural(cpus, 'CPU')}")

    def _versions(self) -> Finding:
        ours, theirs = self._patient.cluster.version, self._patient.scheduler.server_version()
        if not ours:
            return skipped("the back end tells none")
        if theirs and ours != theirs:
            detail = f"the commands are of {_release(ours)}, and the server of {_release(theirs)}"
            return warning(detail, "bring them to one release")
        if ours < (oldest := self._patient.scheduler.oldest_tested):
            detail = f"{_release(ours)} is older than any that jsdl-lrms was run on ({_release(oldest)})"
            return warning(detail, "see with --run whether it works")
        return ok(_release(ours))

    def _queues(self) -> Finding:
        real = [queue.name for queue in self._patient.cluster.queues]
        if not real:
            return skipped("the back end has none")
        used, stopped = self._patient.queues, self._patient.scheduler.stopped_queues()
        choose = f"give --queue, or set defaults.queue in the profile, to one of {listed(real)}"
        troubles = [
            failed(f"there is no queue {name} with nodes", choose) for name in used if name not in real
        ]
        troubles += [] if used else [failed("there is no default queue", choose)]
        needed = {*used, self._patient.site.transfer_queue}
        troubles += [
            failed(f"{name} is {why}", "start the queue, or use another")
            if name in needed
            else warning(
                f"{name}, which is not in use, is {why}", "start the queue if it is meant to run jobs"
            )
            for name, why in sorted(stopped.items())
        ]
        return worst(troubles, ok(f"jobs go to {listed(used)}, of {listed(real)}"))

    def _nodes(self) -> Finding:
        patient = self._patient
        names, asked = [host.name for host in patient.hosts], patient.choices.nodes
        if missing := [name for name in patient.named_hosts if name not in names]:
            return failed(
                f"the queue has no node {listed(missing)}", "give --nodes as the scheduler names them"
            )
        if not names:
            return failed("the jobs can be given none", "give another --queue or --reservation")
        down = [f"{name} ({state})" for name, state in patient.unusable_hosts.items()]
        needed = asked if isinstance(asked, int) else len(patient.named_hosts) or 1
        detail = f"{len(names) - len(down)} of {len(names)} can run jobs"
        detail += f", and not {listed(down)}" if down else ""
        if len(names) - len(down) < needed:
            return failed(
                f"{detail}; the jobs need {needed}", "bring nodes back, or change --nodes or --queue"
            )
        return warning(detail, "bring them back, unless they are meant to be out") if down else ok(detail)

    def _profile_facts(self) -> Finding:
        return worst(
            profile.differences(self._patient), ok("the profile says nothing that the cluster denies")
        )

    def _store(self) -> Finding:
        files.create(self._patient.workspace.home / "trial", b"")
        return ok(f"{self._patient.store} can be written")

    def _job_folder(self) -> Finding:
        if self._patient.site.remote_home:
            return _NO_FILES
        patient = self._patient
        place, scratch = patient.client.job_folders, patient.workspace.scratch()
        reply = patient.backend.run("/bin/sh", "-c", _LINK_AND_RENAME, "sh", scratch.path)
        if reply.code or scratch.read("record") != "text\n":
            said = reply.stderr.strip()
            return failed(
                f"files in {place} cannot be written, hard-linked and renamed: {said}", _FOLDER_MEND
            )
        return ok(f"files in {place} can be written, hard-linked and renamed")

    def _request(self) -> Finding:
        if self._patient.site.untrusted:
            return _UNTRUSTED
        if not self._patient.scheduler.checks_requests:
            return skipped("the back end cannot check a job without submitting it")
        try:
            self._patient.client.check(self._patient.job("request", Application(executable="true")))
        except TryLater as refused:
            return warning(refused.faults[0].cause, "wait for some of your jobs to end")
        return ok("a small job would be accepted")


def _not_checked(cause: str) -> Finding:
    return skipped(f"not checked, since `{cause}` failed")


def _release(version: tuple[int, ...]) -> str:
    return ".".join(f"{part:02}" for part in version)
