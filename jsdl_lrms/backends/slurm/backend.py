"""Runs Slurm's commands."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ...model.cluster import Capabilities, Cluster
from ...model.errors import OutcomeUnknown, Unreachable, refusal
from ...model.plan import Plan
from ...model.site import Site
from ...model.status import State
from ...model.tracking import Handle, NativeId, SchedulerStatus, SubmitParams, member_tag
from ...script.quoting import Code
from ...transports.base import NoReply, Reply
from ..base import Accepted, Backend, Directive, Request, SettingFault
from ..logs import last_words
from ..postponed import Postponed
from . import arrays, checking, queries, sbatch, sinfo, states
from .queries import Row, on_cluster
from .request import LOG_NAME, make_request
from .settings import setting_faults

_log = logging.getLogger(__name__)
_MAX_IDS = 2000
_ALREADY_ENDED = re.compile(r"already completing or completed|Invalid job id specified|already finished")
_NO_ANSWER = re.compile(r"Unable to contact|timed out|Zero Bytes|configuration (source|file)|Munge")


class Slurm(Backend):
    capabilities = Capabilities(
        array_size=1001,
        node_ranges=True,
        dependencies=True,
        flows=True,
        kills_scripts=True,
        free_placement=True,
        starts_processes=True,
        reserved_prefixes=("SLURM", "SRUN_"),
    )
    templates = Path(__file__).parents[2] / "templates" / "slurm"
    detected_by = "sbatch"
    interfaces = ("commands", "rest", "pyslurm")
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

    @classmethod
    def setting_faults(cls, site: Site) -> Iterable[SettingFault]:
        return setting_faults(site)

    @classmethod
    def for_site(cls, site: Site) -> type[Backend]:
        if site.interface == "commands":
            return cls
        # Imported here, since they are subclasses, and most sites need none of them.
        from .native import library, remote, rest

        if site.interface == "pyslurm":
            return library.LibrarySlurm
        return remote.RemoteSlurm if site.remote_home else rest.RestSlurm

    def request(self, plan: Plan, params: SubmitParams | None) -> Request:
        return self._finished(make_request(plan, params), plan, params)

    def array_request(self, plan: Plan, params: SubmitParams | None, size: int) -> Request:
        request = make_request(plan, params)
        log = {"--output": f"{params.folder.replace('%', '%%')}/{LOG_NAME.format('%A_%a')}"} if params else {}
        directives = [replace(each, value=log.get(each.option, each.value)) for each in request.directives]
        array = Directive("--array", f"0-{size - 1}", ("Sweep",))
        return self._finished(replace(request, directives=(*directives, array)), plan, params)

    def array_limit(self) -> int:
        return arrays.read_limit(self.run(*arrays.CONFIG_COMMAND))

    def member_id(self, array: NativeId, index: int) -> NativeId:
        return replace(array, id=f"{array.id}_{index}")

    def cluster(self) -> Cluster:
        return sinfo.read_cluster(self.run(*sinfo.SINFO_COMMAND), self.run(*sinfo.VERSION_COMMAND))

    def submit(self, script: str, params: SubmitParams, environment: Mapping[str, str]) -> Accepted:
        try:
            return sbatch.read_acceptance(
                self.run("sbatch", "--parsable", stdin=script, environment=environment)
            )
        except NoReply as error:
            # At MaxJobCount, sbatch keeps trying for two minutes.
            if "sleeping and retrying" in error.stderr:
                raise Postponed(f"Slurm's queue is full, and {error}") from None
            raise OutcomeUnknown(str(error)) from None

    def check(self, plan: Plan, script: str, environment: Mapping[str, str]) -> str:
        reply = self.run(*checking.TEST_COMMAND, stdin=script, environment=environment)
        forecast, chosen = checking.read_forecast(reply)
        queues = (plan.placement.queue or chosen or "").split(",")
        partitions = self.run(*checking.PARTITIONS_COMMAND)
        doubts = checking.read_obstacles(partitions, queues, plan.wall_time, plan.placement.qos)
        return "; but ".join([forecast, *doubts])

    def query(self, jobs: Sequence[Handle]) -> Mapping[str, Sequence[SchedulerStatus]]:
        by_cluster = defaultdict(list)
        for job in jobs:
            by_cluster[job.native.cluster if job.native else None].append(job)
        return {
            tag: statuses
            for cluster, its_jobs in by_cluster.items()
            for tag, statuses in self._query_cluster(its_jobs, cluster).items()
        }

    def cancel(self, natives: Sequence[NativeId]) -> None:
        for cluster, ids in _by_cluster(natives):
            reply = self.run("scancel", *on_cluster(cluster), *ids)
            errors = [line for line in reply.stderr.splitlines() if not _ALREADY_ENDED.search(line)]
            if any("error" in line for line in errors) or (reply.code and not reply.stderr):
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
        self._control("env", f"--chdir={job.folder}", *update)

    def signal(self, native: NativeId, name: str) -> None:
        self._control("scancel", *on_cluster(native.cluster), f"--signal={name}", native.id)

    def recall(self, job: Handle) -> SchedulerStatus | None:
        path = self.log_path(job)
        if not (job.native and path):
            return None
        native_state = states.logged_state(last_words(self.transport, path))
        if native_state is None:
            return None
        state, reason, message = states.interpret(native_state, "", 0)
        return SchedulerStatus(
            native=job.native, state=state, native_state=native_state, reason=reason, message=message
        )

    def log_path(self, job: Handle) -> str | None:
        return f"{job.submitted_folder}/{LOG_NAME.format(job.native.id)}" if job.native else None

    def _finished(self, request: Request, plan: Plan, params: SubmitParams | None) -> Request:
        lines = [Code(sbatch.directive_line(directive)) for directive in request.directives]
        return replace(request, context={**request.context, "directives": lines})

    def _listing(self, jobs: Sequence[Handle], cluster: str | None) -> tuple[list[Row], list[str]]:
        """The controller's rows, and the text of those that cannot be read."""
        return queries.read_squeue(self._ask(*queries.squeue_command(cluster)), cluster)

    def _ask(self, *argv: str) -> Reply:
        return self.run(*argv, environment=self.environment() | queries.EPOCH_TIMES | arrays.WHOLE_LISTS)

    def _query_cluster(self, jobs: list[Handle], cluster: str | None) -> dict[str, list[SchedulerStatus]]:
        rows, unreadable = self._listing(jobs, cluster)
        found = _by_tag(rows, jobs)
        for text in unreadable:
            _log.warning("squeue printed a row that cannot be read: %r", text[:200])
        missing = [job for job in jobs if job.tag not in found]
        if unreadable and missing and not rows:
            raise Unreachable("squeue printed nothing that can be read")
        for job in missing:
            if any(job.submitted_tag in text for text in unreadable):
                found[job.tag] = [_doubt("squeue's row for it cannot be read")]
        missing = [job for job in missing if job.tag not in found]
        # Asked for with no ids, sacct leaves out jobs that never became eligible.
        named, nameless = [job for job in missing if job.native], [job for job in missing if not job.native]
        batches = [named[start : start + _MAX_IDS] for start in range(0, len(named), _MAX_IDS)]
        for batch in filter(None, [*batches, nameless]):
            found |= self._accounting(batch, cluster)
        return found

    def _accounting(self, jobs: list[Handle], cluster: str | None) -> dict[str, list[SchedulerStatus]]:
        ids = list(dict.fromkeys(job.native.id.partition("_")[0] for job in jobs if job.native))
        command = queries.sacct_command(ids, min(job.submitted for job in jobs), cluster)
        try:
            return _by_tag(queries.read_sacct(self._ask(*command), cluster), jobs)
        except NoReply as error:
            # It may hold a verdict that outranks the record, so no ending is drawn without it.
            doubt = _doubt(f"the controller has forgotten it, and accounting does not answer: {error}")
            return {job.tag: [doubt] for job in jobs if job.native}
        except Unreachable as error:
            _log.debug("no accounting: %s", error)
            return {}

    def _control(self, *argv: str) -> None:
        reply = self.run(*argv)
        if reply.code:
            _raise_for(reply)


def _by_tag(rows: Iterable[Row], jobs: Sequence[Handle]) -> dict[str, list[SchedulerStatus]]:
    """An id alone is not a job's identity, since Slurm uses ids again."""

    def own(tag: str, row: Row) -> str:
        return tag if row.index is None else member_tag(tag, row.index)

    by_tag, found = {job.tag: job for job in jobs}, defaultdict(list)
    for row in rows:
        tags = by_tag.keys() & {own(each, row) for each in re.findall(r"jsdl-([0-9a-z]+)", row.comment)}
        # Sites may replace the comment. But people submit from a job's folder too, so the id must agree.
        job = by_tag.get(own(row.directory.rpartition("/")[2], row))
        if job and (job.native is None or job.native.id == row.status.native.id):
            tags.add(job.tag)
        for tag in tags:
            found[tag].append(row.status)
    return dict(found)


def _doubt(message: str) -> SchedulerStatus:
    """With no id, so that no command is sent to a job that may be another's."""
    return SchedulerStatus(native=NativeId(""), state=State.UNKNOWN, native_state="", message=message)


def _by_cluster(natives: Sequence[NativeId]) -> Iterable[tuple[str | None, list[str]]]:
    for cluster in {native.cluster for native in natives}:
        ids = arrays.gathered(native.id for native in natives if native.cluster == cluster)
        for start in range(0, len(ids), _MAX_IDS):
            yield cluster, ids[start : start + _MAX_IDS]


def _raise_for(reply: Reply) -> None:
    said = sbatch.complaint(reply)
    raise (
        Unreachable(f"Slurm cannot be reached: {said}")
        if _NO_ANSWER.search(said)
        else refusal(f"Slurm refused: {said}")
    )
