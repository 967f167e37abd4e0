"""Runs Slurm's commands."""

import logging
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from ...cached import cached
from ...frozen import replace
from ...model.cluster import Capabilities, Cluster, JobCounts
from ...model.errors import OutcomeUnknown, Unreachable, refusal
from ...model.plan import Plan
from ...model.script import array_spec
from ...model.site import Site
from ...model.status import ENDED
from ...model.tracking import Handle, NativeId, SchedulerStatus, SubmitParams
from ...script.quoting import Code
from ...transports.base import NoReply, Reply
from ..base import Accepted, Backend, CallerDefault, Directive, Request
from ..doctor import SchedulerChecks
from ..logs import last_words
from ..postponed import Postponed
from . import arrays, checking, clusters, listings, prologs, queries, sbatch, srun, states, usage
from .clusters import on_cluster
from .lookup import look_up
from .options import carried_options, parse_options
from .queries import MAX_IDS, Row
from .request import LOG_NAME, make_request
from .survey import survey
from .variables import SBATCH_START_COMMAND, caller_defaults, for_commands, for_sbatch, without_nodes_conf

_log = logging.getLogger(__name__)
_ALREADY_ENDED = re.compile(r"already completing or completed|Invalid job id specified|already finished")
_NO_ANSWER = re.compile(
    r"Unable to contact|timed out|Zero Bytes|configuration (source|file)|Munge|standby mode|missing socket"
)
_HEAD_BYTES = 65536
# For so long, accounting that did not answer in time is not asked again.
_ACCOUNTING_PAUSE = 300
_STEPS_SECONDS = 5


class Slurm(Backend):
    capabilities = Capabilities(
        array_size=1001,
        node_ranges=True,
        dependencies=True,
        flows=True,
        kills_scripts=True,
        workers=True,
        requeues_workers=True,
        free_placement=True,
        excludes_hosts=True,
        starts_processes=True,
        reserved_prefixes=("SLURM", "SRUN_"),
    )
    templates = Path(__file__).parents[2] / "templates" / "slurm"
    detected_by = "sbatch"
    connection_variables = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS")
    foreign_prefixes = (
        "SLURM",
        "SBATCH_",
        "SRUN_",
        "SALLOC_",
        "SQUEUE_",
        "SACCT_",
        "SINFO_",
        "SCANCEL_",
        "SCONTROL_",
        "PMIX_",
        "PMI_",
    )
    _accounting_paused_until = _steps_paused_until = 0.0

    @classmethod
    def settle(cls, site: Site) -> Site:
        """Inside a job, SLURM_CONF may name a file that only that node has."""
        site = super().settle(site)
        return replace(site, environment=without_nodes_conf(site.environment))

    def request(self, plan: Plan, params: SubmitParams | None) -> Request:
        return self._finished(make_request(plan, params), plan, params)

    def array_request(self, plan: Plan, params: SubmitParams | None, size: int) -> Request:
        request = make_request(plan, params)
        log = {"--output": f"{params.folder.replace('%', '%%')}/{LOG_NAME.format('%A_%a')}"} if params else {}
        directives = [replace(each, value=log.get(each.option, each.value)) for each in request.directives]
        array = Directive(
            "--array", array_spec(plan.indices or range(size), plan.placement.max_running), ("Sweep",)
        )
        return self._finished(replace(request, directives=(*directives, array)), plan, params)

    def takes_indices(self, indices: Sequence[int], limit: int) -> bool:
        return indices[-1] < limit

    def array_limit(self) -> int:
        return arrays.size_limit(self._config())

    def member_id(self, array: NativeId, index: int) -> NativeId:
        return replace(array, id=f"{array.id}_{index}")

    def cluster(self) -> Cluster:
        return survey(self, self._named_clusters(), self._ask_accounting)[0]

    def job_counts(self, queues: Sequence[str]) -> Mapping[str, JobCounts]:
        reply = self.run(*usage.COUNTS_COMMAND)
        jobs = (line.partition("|")[::2] for line in reply.stdout.splitlines())
        return {} if reply.code else usage.job_counts(jobs, queues)

    def submit(self, script: str, params: SubmitParams, environment: Mapping[str, str]) -> Accepted:
        named = self._named_clusters(script)
        if params.dependencies:
            named = clusters.of_dependencies(named, params)
        elif params.held and named:
            # Jobs that others will wait for must all be on one cluster.
            named = self._each_cluster(named)[0]
        own = self._config()["ClusterName"] if not named and clusters.could_start_twice(params) else None
        command = ("sbatch", "--parsable", *on_cluster(named or own))
        variables = self._for_sbatch(environment)
        try:
            accepted = sbatch.read_acceptance(self.run(*command, stdin=script, environment=variables))
        except NoReply as error:
            # At MaxJobCount, sbatch keeps trying for two minutes.
            if "sleeping and retrying" in error.stderr:
                raise Postponed(f"Slurm's queue is full, and {error}") from None
            raise OutcomeUnknown(str(error)) from None
        return replace(accepted, native=replace(accepted.native, cluster=None)) if own else accepted

    def check(self, plan: Plan, script: str, environment: Mapping[str, str]) -> str:
        named = self._named_clusters(script)
        reply = self.run(*checking.TEST_COMMAND, *on_cluster(named), stdin=script)
        forecast, chosen = checking.read_forecast(reply)
        options = {each.option: each.value or "" for each in sbatch.read_directives(script)}
        queues = (options.get("--partition") or chosen or "").split(",")
        cluster, partitions = survey(self, named, self._ask_accounting)
        return "; but ".join([forecast, *checking.doubts(plan, options, queues, cluster, partitions)])

    def query(self, jobs: Sequence[Handle]) -> Mapping[str, Sequence[SchedulerStatus]]:
        by_cluster, found = defaultdict(list), defaultdict[str, list[SchedulerStatus]](list)
        candidates = {
            folder: self._possible_clusters(folder)
            for folder in {job.submitted_folder for job in jobs if not job.native}
        }
        for job in jobs:
            for cluster in [job.native.cluster] if job.native else candidates[job.submitted_folder]:
                by_cluster[cluster].append(job)
        for cluster, its_jobs in by_cluster.items():
            for tag, statuses in self._query_cluster(its_jobs, cluster).items():
                found[tag] += statuses
        return dict(found)

    def cancel(self, natives: Sequence[NativeId]) -> None:
        for cluster, ids in _by_cluster(natives):
            reply = self.run("scancel", *on_cluster(cluster), *ids)
            errors = [line for line in reply.stderr.splitlines() if not _ALREADY_ENDED.search(line)]
            # It exits 0 after some failures, and prints errors of its configuration after a success.
            failed = any("Kill job error" in line or _NO_ANSWER.search(line) for line in errors)
            if failed or (reply.code and errors) or (reply.code and not reply.stderr):
                _raise_for(reply)

    def hold(self, natives: Sequence[NativeId]) -> None:
        # `hold` by an administrator could not be released by the job's owner.
        for cluster, ids in _by_cluster(natives):
            self._control("scontrol", *on_cluster(cluster), "uhold", *ids)

    def release(self, natives: Sequence[NativeId]) -> None:
        for cluster, ids in _by_cluster(natives):
            self._control("scontrol", *on_cluster(cluster), "release", *ids)

    def resize(self, job: Handle, native: NativeId, nodes: int, *, running: bool) -> None:
        size = f"NumNodes={nodes}" if running else f"NumNodes={nodes}-{nodes}"
        # scontrol leaves scripts in its directory.
        update = ("scontrol", *on_cluster(native.cluster), "update", f"JobId={native.id}", size)
        self._control("/bin/sh", "-c", 'cd "$0" && exec "$@"', job.folder, *update)

    def signal(self, native: NativeId, name: str) -> None:
        self._control("scancel", *on_cluster(native.cluster), f"--signal={name}", native.id)

    def recall(self, job: Handle) -> SchedulerStatus | None:
        path = self.log_path(job)
        if not (job.native and path):
            return None
        if not (found := states.logged(last_words(self.transport, path))):
            return None
        native_state, (state, reason, message) = found
        return SchedulerStatus(
            native=job.native, state=state, native_state=native_state, reason=reason, message=message
        )

    def doctor_checks(self) -> SchedulerChecks:
        from .doctor import SlurmChecks

        return SlurmChecks(self, self._named_clusters())

    def log_path(self, job: Handle) -> str | None:
        return f"{job.submitted_folder}/{LOG_NAME.format(job.native.id)}" if job.native else None

    def caller_defaults(self, options: Sequence[str]) -> Iterable[CallerDefault]:
        return caller_defaults(self.transport.environment(), options)

    def carried_options(self, options: Sequence[str], *, same_queue: bool) -> Sequence[str]:
        return carried_options(options, same_queue=same_queue)

    def pmi_for(self, pmi: str) -> str | None:
        return srun.pmi_for(pmi, self.run(*srun.PLUGINS_COMMAND), self._config().get("MpiDefault", ""))

    def environment(self) -> dict[str, str]:
        return for_commands(super().environment(), self.transport.environment())

    def _finished(self, request: Request, plan: Plan, params: SubmitParams | None) -> Request:
        lines = [Code(sbatch.directive_line(directive)) for directive in request.directives]
        return replace(request, context={**request.context, "directives": lines})

    def _named_clusters(self, script: str = "") -> str | None:
        """Return the --clusters of a script, or else of the caller's variable or the site's directives."""
        of_script = clusters.named_by(sbatch.read_directives(script)) if "--cluster" in script else None
        of_site = clusters.named_by(each for text in self.site.directives for each in parse_options(text))
        # On this machine, the site holds the caller's variable as it was at submission.
        variables = super().environment() if self.site.ssh else self.site.environment
        return of_script or variables.get(clusters.VARIABLE) or of_site

    def _each_cluster(self, named: str) -> list[str]:
        if named != "all":
            return named.split(",")
        reply = self.run(*clusters.NAMES_COMMAND)
        if reply.code or not reply.stdout.split():
            raise Unreachable(f"sacctmgr failed: {sbatch.complaint(reply)}")
        return reply.stdout.split()

    def _possible_clusters(self, folder: str) -> Sequence[str | None]:
        """Return the clusters that a job may be on if sbatch's reply was lost."""
        head, _ = self.transport.read_part(f"{folder}/job.sh", 0, _HEAD_BYTES)
        named = self._named_clusters(head.decode(errors="replace"))
        return self._each_cluster(named) if named else [None]

    @cached
    def _is_wrapped(self) -> bool:
        """Whether the site has put a script in the place of sbatch."""
        return self.run(*SBATCH_START_COMMAND).stdout == "#!"

    def _for_sbatch(self, of_the_job: Mapping[str, str]) -> dict[str, str]:
        of_the_caller = self.environment() if self._is_wrapped else self.transport.environment()
        return for_sbatch(of_the_job, {} if self.site.untrusted else of_the_caller, wrapped=self._is_wrapped)

    def _config(self) -> listings.Fields:
        return listings.read_config(self.run(*listings.CONFIG_COMMAND))

    def _ask_accounting(self, *argv: str) -> Reply:
        """Some sites keep login nodes from the database. A command that gets no answer then tells nothing."""
        try:
            if time.monotonic() >= self._accounting_paused_until:
                return self._ask(*argv)
        except Unreachable as error:
            _log.debug("no accounting: %s", error)
            if isinstance(error, NoReply):
                self._accounting_paused_until = time.monotonic() + _ACCOUNTING_PAUSE
        return Reply(1, "", "")

    def _listing(self, jobs: Sequence[Handle], cluster: str | None) -> tuple[list[Row], list[str]]:
        """Return the controller's rows, and the text of those that cannot be read."""
        rows, unreadable = queries.read_squeue(self._ask(*queries.squeue_command(cluster)), cluster)
        # In a federation, the cluster that a job was sent to only knows that a sibling has taken it.
        if revoked := {row.status.native for row in rows if row.status.native_state == "REVOKED"}:
            everywhere, _ = queries.read_squeue(
                self._ask(*queries.squeue_command(cluster, siblings=True)), cluster
            )
            taken = {row.status.native: row for row in everywhere if row.status.native_state != "REVOKED"}
            rows = [
                taken.get(row.status.native, row) if row.status.native in revoked else row for row in rows
            ]
        return rows, unreadable

    def _ask(self, *argv: str) -> Reply:
        return self.run(*argv, environment=self.environment() | queries.EPOCH_TIMES | arrays.WHOLE_LISTS)

    def _query_cluster(self, jobs: list[Handle], cluster: str | None) -> dict[str, list[SchedulerStatus]]:
        rows, unreadable = self._listing(jobs, cluster)
        explained = partial(self._with_failed_prologs, jobs=jobs, cluster=cluster)
        found = look_up(
            jobs, explained(rows), unreadable, lambda some: explained(self._history(some, cluster))
        )
        return self._with_cpu_times(found, cluster)

    def _with_failed_prologs(self, rows: list[Row], jobs: list[Handle], cluster: str | None) -> list[Row]:
        """Return the rows, with a node failure for each of the jobs that a prolog kept from starting."""
        folders = {job.submitted_folder for job in jobs}
        doubtful = [
            n for n, row in enumerate(rows) if prologs.is_unexplained(row) and row.directory in folders
        ]
        drains, rows = self._prolog_drains(cluster) if doubtful else {}, list(rows)
        for place in doubtful:
            row = rows[place]
            log = f"{row.directory}/{LOG_NAME.format(row.status.native.id)}"
            # A job with a log has started, or the log says why not.
            if (victim := prologs.as_victim(row, drains)) and not last_words(self.transport, log):
                rows[place] = victim
        return rows

    def _prolog_drains(self, cluster: str | None) -> dict[str, int]:
        return prologs.read_drains(self._ask(*prologs.DRAINS_COMMAND, *on_cluster(cluster)))

    def _with_cpu_times(
        self, found: dict[str, list[SchedulerStatus]], cluster: str | None
    ) -> dict[str, list[SchedulerStatus]]:
        """A job script cannot see the time of the processes that srun starts. Accounting can."""
        ended = (each for own in found.values() for each in own if each.state in ENDED and each.started)
        ids = list({(each.array or each.native).id for each in ended if (each.usage.cpus or 0) > 1})
        batches = (ids[start : start + MAX_IDS] for start in range(0, len(ids), MAX_IDS))
        if not (
            times := usage.cpu_seconds(step for batch in batches for step in self._steps(batch, cluster))
        ):
            return found
        return {
            tag: [replace(it, usage=replace(it.usage, cpu_seconds=times.get(it.native.id))) for it in own]
            for tag, own in found.items()
        }

    def _steps(self, ids: Sequence[str], cluster: str | None) -> Iterable[tuple[str, str, float]]:
        """Return the id, the state and the CPU seconds of these jobs' steps."""
        if time.monotonic() < self._steps_paused_until:
            return []
        # It is only for the bill, so an ending does not wait long for it.
        try:
            reply = self.transport.run(usage.steps_command(ids, cluster), self.environment(), _STEPS_SECONDS)
        except Unreachable:
            reply = Reply(1, "", "")
        if reply.code:
            self._steps_paused_until = time.monotonic() + _ACCOUNTING_PAUSE
        return usage.read_steps(reply)

    def _history(self, jobs: Sequence[Handle], cluster: str | None) -> list[Row]:
        """Return accounting's rows. Where it gives none, a job's own record and its log tell the ending."""
        command = queries.sacct_command(queries.job_ids(jobs), min(job.submitted for job in jobs), cluster)
        return queries.read_sacct(self._ask_accounting(*command), cluster)

    def _control(self, *argv: str) -> None:
        reply = self.run(*argv)
        if reply.code:
            _raise_for(reply)


def _by_cluster(natives: Sequence[NativeId]) -> Iterable[tuple[str | None, list[str]]]:
    for cluster in {native.cluster for native in natives}:
        ids = arrays.gathered(native.id for native in natives if native.cluster == cluster)
        for start in range(0, len(ids), MAX_IDS):
            yield cluster, ids[start : start + MAX_IDS]


def _raise_for(reply: Reply) -> None:
    said = sbatch.complaint(reply)
    raise (
        Unreachable(f"Slurm cannot be reached: {said}")
        if _NO_ANSWER.search(said)
        else refusal(f"Slurm refused: {said}")
    )
