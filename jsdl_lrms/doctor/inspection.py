"""The checks that submit nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from .. import Application, Job, Refused, TryLater
from ..plugin_api import Finding, Outcome, fold_hosts, listed, plural
from . import inventory, profile
from .checking import Concluded, from_refusal, not_checked, run_check
from .site import SiteUnderTest

_MISSING = 'for program; do command -v -- "$program" >/dev/null || echo "$program"; done'
# As a job claims its folder, and writes its record.
_LINK_AND_RENAME = 'cd "$1" && echo text >draft && ln draft claim && mv draft record'
_FOLDER_MEND = "set job_folders in the site profile, or JSDL_LRMS_HOME, to a place that the nodes share"
_REQUEST_MEND = "give a --queue, --account, --qos or --reservation of yours"
_NOTHING = Application(executable="true")
_NO_FILES = Finding.skipped(
    "with remote_home, the cluster's files cannot be reached", "run the doctor on a login node"
)
_UNTRUSTED = Finding.skipped(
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
    def __init__(self, site: SiteUnderTest, *, before_verdicts: bool) -> None:
        """`before_verdicts` says that each node is to be tried afterwards, and get a verdict of its own."""
        self._site, self._before_verdicts = site, before_verdicts
        # For each check that failed or could not be done, the one that failed.
        self._causes: dict[str | None, str] = {}
        # For each queue that could not run the doctor's jobs, the check that has said why.
        self._unusable: dict[str | None, str] = {}

    def findings(self) -> Iterator[Finding]:
        for name, check, needs, mend in self._steps():
            if cause := self._causes.get(needs):
                self._causes[name] = cause
                yield not_checked(cause, name)
                continue
            finding = run_check(name, check, mend)
            if finding.outcome is Outcome.FAILED:
                self._causes[name] = name
            yield finding
        if "scheduler" not in self._causes:
            yield from inventory.findings(self._site)

    def obstacles(self) -> dict[str | None, Finding]:
        """Return, for each queue whose jobs would all fail alike or could not be judged, why none is sent."""
        queues = self._site.choices.queues
        return {queue: obstacle for queue in queues if (obstacle := self._obstacle(queue))}

    def _obstacle(self, queue: str | None) -> Finding | None:
        needed = (self._site.label("request", queue), "job-folder", "store")
        if causes := list(filter(None, [self._unusable.get(queue), *map(self._causes.get, needed)])):
            return not_checked(causes[0])
        settings = self._site.profile
        return _NO_FILES if settings.remote_home else _UNTRUSTED if settings.untrusted else None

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
            Step("accounting", lambda: self._site.scheduler.accounting(), "scheduler", ask),
            Step("mpi-plugins", lambda: self._site.scheduler.mpi(), "scheduler", ask),
            Step("store", self._store, None, "set JSDL_LRMS_HOME to a folder that you can write in"),
            Step("job-folder", self._job_folder, "connection", _FOLDER_MEND),
            *(
                Step(
                    self._site.label("request", queue),
                    partial(self._request, queue),
                    "scheduler",
                    _REQUEST_MEND,
                )
                for queue in self._site.choices.queues
            ),
            Step("habits", self._habits, "scheduler", ask),
        ]

    def _profile(self) -> Finding:
        # It reads the profile, and asks no scheduler.
        self._site.client.explain(Job(application=_NOTHING))
        return Finding.ok("its settings are valid")

    def _connection(self) -> Finding:
        site, user = self._site.profile, self._site.backend.transport.identity().user
        return Finding.ok(f"{site.backend} on {site.ssh or 'this machine'}, as {user}")

    def _programs(self) -> Finding:
        if self._site.profile.remote_home:
            return _NO_FILES
        programs = {"bash": None, **self._site.scheduler.programs}
        missing = self._site.backend.run("/bin/sh", "-c", _MISSING, "sh", *programs).stdout.split()
        mend = "install it, or set PATH under [environment] in the site profile"
        troubles = (
            Finding.warning(f"{name} is not on PATH, so {loss}", mend)
            if loss
            else Finding.failed(f"{name} is not on PATH", mend)
            for name, loss in programs.items()
            if name in missing
        )
        return Finding.worst(troubles, Finding.ok(" ".join(programs)))

    def _scheduler_answers(self) -> Finding:
        hosts = self._site.cluster.hosts
        if not hosts:
            return Finding.ok("it answers, and hides its nodes")
        cpus = sum(host.cpus for host in hosts)
        return Finding.ok(f"it answers, and has {plural(len(hosts), 'node')} with {plural(cpus, 'CPU')}")

    def _versions(self) -> Finding:
        ours, theirs = self._site.cluster.version, self._site.scheduler.server_version()
        if not ours:
            return Finding.skipped("the back end tells none")
        if theirs and ours != theirs:
            detail = f"the commands are of {_release(ours)}, and the server of {_release(theirs)}"
            return Finding.warning(detail, "bring them to one release")
        if ours < (oldest := self._site.scheduler.oldest_tested):
            detail = f"{_release(ours)} is older than any that jsdl-lrms was run on ({_release(oldest)})"
            return Finding.warning(detail, "see with --run whether it works")
        return Finding.ok(_release(ours))

    def _queues(self) -> Finding:
        real = [queue.name for queue in self._site.cluster.queues]
        if not real:
            return Finding.skipped("the back end has none")
        used, stopped = self._site.used_queues, self._site.scheduler.stopped_queues()
        for queue in self._site.choices.queues:
            names = set(self._site.real_queues(queue))
            if names.difference(real) or names <= stopped.keys():
                self._unusable[queue] = "queues"
        choose = f"give --queue, or set defaults.queue in the profile, to one of {listed(real)}"
        troubles = [
            Finding.failed(f"there is no queue {name} with nodes", choose)
            for name in used
            if name not in real
        ]
        troubles += [] if used else [Finding.failed("there is no default queue", choose)]
        needed = {*used, self._site.profile.transfer_queue}
        troubles += [
            Finding.failed(f"{name} is {why}", "start the queue, or use another")
            if name in needed
            else Finding.warning(
                f"{name}, which is not in use, is {why}", "start the queue if it is meant to run jobs"
            )
            for name, why in sorted(stopped.items())
        ]
        return Finding.worst(troubles, Finding.ok(f"jobs go to {listed(used)}, of {listed(real, len(real))}"))

    def _nodes(self) -> Finding:
        site, asked = self._site, self._site.choices.nodes
        if not site.hosts:
            mend = "name them with --nodes, or run the doctor as someone who may list them"
            hidden = "the scheduler hides them"
            return (
                Finding.failed(f"{hidden}, so not all can be checked", mend)
                if asked == "all" and not site.queue_of
                else Finding.skipped(hidden)
            )
        if self._unusable and not any(site.hosts_in(site.real_queues(each)) for each in site.choices.queues):
            return not_checked("queues")
        if unknown := [name for name in site.named_hosts if name not in site.hosts]:
            mend = "give --nodes as the scheduler names them, and see that they are in a queue"
            return Finding.failed(f"the scheduler lists no node {fold_hosts(unknown)}", mend)
        if site.named_hosts and site.unreached:
            mend = "start a queue that has them, or give it with --queue"
            return Finding.failed(f"the jobs' queues do not lead to {fold_hosts(site.unreached)}", mend)
        if not site.queue_of:
            raise self._too_few("the jobs can be given none", "give another --queue or --reservation")
        down = defaultdict(list)
        for name in site.queue_of.keys() & site.unusable_at_start.keys():
            down[site.unusable_at_start[name]].append(name)
        for name in site.unreached:
            down["in no started queue"].append(name)
        total = len(site.queue_of) + len(site.unreached)
        usable = total - sum(map(len, down.values()))
        detail = f"{usable} of {total} can run jobs"
        if down:
            detail += ", and not " + ", ".join(
                f"{fold_hosts(down[state])} ({state})" for state in sorted(down)
            )
        needed = asked if isinstance(asked, int) else len(site.named_hosts) or 1
        # A named node that is out of service fails once: in its verdict, if it gets one.
        if usable < needed and not (
            site.named_hosts and self._before_verdicts and not site.profile.untrusted
        ):
            raise self._too_few(
                f"{detail}; the jobs need {needed}",
                "bring nodes back, or change --nodes, --queue or --reservation",
            )
        return (
            Finding.warning(detail, "bring them back, unless they are meant to be out")
            if down
            else Finding.ok(detail)
        )

    def _too_few(self, detail: str, mend: str) -> Concluded:
        self._unusable = dict.fromkeys(self._site.choices.queues, "nodes") | self._unusable
        return Concluded(Finding.failed(detail, mend))

    def _profile_facts(self) -> Finding:
        return Finding.worst(
            profile.differences(self._site), Finding.ok("the profile says nothing that the cluster denies")
        )

    def _store(self) -> Finding:
        home = self._site.workspace.home
        try:
            for folder in (home.parent, home):
                folder.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            return Finding.failed(f"{home.parent} cannot be written: {error.strerror}", "")
        return Finding.ok(f"{home.parent} can be written")

    def _job_folder(self) -> Finding:
        if self._site.profile.remote_home:
            return _NO_FILES
        if "store" in self._causes and str(self._site.workspace.home) in self._site.client.job_folders:
            return not_checked("store")
        scratch = self._site.workspace.scratch()
        # Not the folder of this run, whose name would make every run differ from its baseline.
        place = self._site.client.job_folders.replace(f"/{self._site.workspace.home.name}", "")
        reply = self._site.backend.run("/bin/sh", "-c", _LINK_AND_RENAME, "sh", scratch.path)
        if reply.code or scratch.read("record") != "text\n":
            said = reply.stderr.strip()
            return Finding.failed(
                f"files in {place} cannot be written, hard-linked and renamed: {said}", _FOLDER_MEND
            )
        return Finding.ok(f"files in {place} can be written, hard-linked and renamed")

    def _request(self, queue: str | None) -> Finding:
        site = self._site
        if site.profile.untrusted:
            return _UNTRUSTED
        if not site.scheduler.checks_requests:
            return Finding.skipped("the back end cannot check a job without submitting it")
        cause = self._unusable.get(queue)
        # Whether the named nodes can run jobs is for other checks to say.
        target = replace(site.target(queue), is_named=False)
        if cause == "queues" or (cause and not target.hosts):
            return not_checked(cause)
        try:
            site.client.check(site.job("request", target, _NOTHING))
        except TryLater as refused:
            return Finding.warning(refused.faults[0].cause, "wait for some of your jobs to end")
        except Refused as refused:
            finding = from_refusal(refused)
            demands = (each for real in site.real_queues(queue) for each in site.scheduler.demands(real))
            return replace(finding, mend="; ".join(dict.fromkeys(demands)) or finding.mend)
        try:
            site.client.check(site.job("request", target, _NOTHING, wall_time=None))
        except Refused as refused:
            detail = f"a job with no time limit would be refused: {refused.faults[0].cause}"
            return Finding.warning(detail, "set defaults.wall_time in the profile")
        return Finding.ok("a small job would be accepted")

    def _habits(self) -> Finding:
        return Finding.ok("; ".join(self._site.scheduler.habits()) or "none is known")


def _release(version: tuple[int, ...]) -> str:
    return ".".join(f"{part:02}" for part in version)
