"""Runs PBS's commands."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ...frozen import replace
from ...model.cluster import Capabilities, Cluster, JobCounts
from ...model.errors import OutcomeUnknown, Unreachable, refusal
from ...model.plan import Plan
from ...model.script import array_spec, is_one_range
from ...model.site import Site
from ...model.status import State
from ...model.tracking import Handle, NativeId, SchedulerStatus, SubmitParams, member_tag
from ...script.quoting import Code
from ...transports.base import NoReply, Reply
from ..base import Accepted, Backend, Directive, Request, SettingFault
from ..doctor import SchedulerChecks
from ..logs import last_words
from ..options import directive_faults
from . import arrays, check, chunks, limits, pbsnodes, qstat, qsub, states
from .options import carried, directive_fault
from .replies import Attributes, error_of, failed
from .request import make_request
from .usage import counts_of

_MAX_IDS = 1000
_WRONG_STATE = 168
# How the job script ends when it finds its own claim.
_RAN_BEFORE, _RAN_BEFORE_WORDS = 75, "jsdl: this job has been started before"


class Pbs(Backend):
    capabilities = Capabilities(
        array_size=arrays.USUAL_LIMIT,
        dependencies=True,
        flows=True,
        removal_cascades=True,
        kills_scripts=True,
        workers=True,
        reserved_prefixes=("PBS_",),
    )
    templates = Path(__file__).parents[2] / "templates" / "pbs"
    detected_by = "qsub"
    shares_program = True
    connection_variables = ("PBS_CONF_FILE", "PBS_SERVER", "PBS_DEFAULT")
    foreign_prefixes = ("PBS_", "NCPUS", "PMIX_", "PMI_")

    @classmethod
    def setting_faults(cls, site: Site) -> Iterable[SettingFault]:
        return directive_faults(site, directive_fault)

    def request(self, plan: Plan, params: SubmitParams | None) -> Request:
        return _with_lines(make_request(plan, params))

    def array_request(self, plan: Plan, params: SubmitParams | None, size: int) -> Request:
        # PBS shortens no member of an array.
        request = make_request(replace(plan, timing=replace(plan.timing, least_wall_time=None)), params)
        # PBS has no array of one, and none that is not rerunnable: the claim stops a second run.
        if size > 1:
            kept = [each for each in request.directives if each.option != "-r"]
            indices = array_spec(plan.indices or range(size), plan.placement.max_running)
            array = (Directive("-r", "y"), Directive("-J", indices, ("Sweep",)))
            request = replace(request, directives=(*kept, *array))
        return _with_lines(request)

    def carried_options(self, options: Sequence[str], *, same_queue: bool) -> Sequence[str]:
        return carried(options, same_queue=same_queue)

    def takes_indices(self, indices: Sequence[int], limit: int) -> bool:
        return is_one_range(indices)

    def array_limit(self) -> int:
        return max(1, arrays.read_limit(self.run(*arrays.SERVER_COMMAND)))

    def member_id(self, array: NativeId, index: int) -> NativeId:
        return NativeId(array.id.replace("[]", f"[{index}]"))

    def cluster(self) -> Cluster:
        return self._survey().cluster

    def job_counts(self, queues: Sequence[str]) -> Mapping[str, JobCounts]:
        return {name: counts_of(queue) for name, queue in self._survey().queues.items()}

    def check(self, plan: Plan, script: str, environment: Mapping[str, str]) -> str:
        return check.judge(plan, self._survey())

    def submit(self, script: str, params: SubmitParams, environment: Mapping[str, str]) -> Accepted:
        self._require_pbs()
        self.transport.write(f"{params.folder}/environment", qsub.environment_file(environment))
        try:
            reply = self.run(*qsub.command(params.folder, script), stdin=script)
        except NoReply as error:
            raise OutcomeUnknown(f"qsub's reply was lost: {error}") from None
        return qsub.read_acceptance(reply)

    def query(self, jobs: Sequence[Handle]) -> Mapping[str, Sequence[SchedulerStatus]]:
        # Live jobs that we have no id for may be twins. Only a lost reply calls for the history's too.
        lost = min((job.submitted for job in jobs if not job.native), default=None)
        reply = self._ask(*qstat.select_command(self._user, lost))
        if qstat.lacks_history(reply):
            reply = self._ask(*qstat.select_command(self._user, None))
        ids = sorted(
            {*qstat.read_ids(reply), *(arrays.array_of(job.native.id) for job in jobs if job.native)}
        )
        tags, found = {job.tag for job in jobs}, defaultdict(list)
        for start in range(0, len(ids), _MAX_IDS):
            listed = self._live_and_ended(ids[start : start + _MAX_IDS])
            for server, moved in qstat.moved_jobs(listed).items():
                with suppress(Unreachable):
                    listed |= self._live_and_ended([f"{id}@{server}" for id in moved])
            for tag, status in qstat.statuses(listed):
                id = status.native.id
                if tag in tags:
                    found[tag].append(status)
                elif (member := member_tag(tag, arrays.index_of(id) or 0)) in tags:
                    found[member].append(replace(status, array=NativeId(arrays.array_of(id))))
        return dict(found)

    def cancel(self, natives: Sequence[NativeId]) -> None:
        self._control(("qdel",), self._whole_arrays(natives, "QHWRESU"))

    def hold(self, natives: Sequence[NativeId]) -> None:
        self._control(("qhold", "-h", "u"), self._holdable(natives))

    def release(self, natives: Sequence[NativeId]) -> None:
        # In one command, so that a client that dies does not leave half a flow held.
        ids = [native.id for native in self._holdable(natives)]
        if ids and failed(reply := self.run("qrls", "-h", "u", *ids)):
            raise error_of(reply)

    def drop_dependencies(self, native: NativeId) -> bool:
        """Told a dependency anew, PBS looks it up in its history. It removes the job if it finds none."""
        left = re.search(r"(?:^|,)afterany:([^,]+)", self._attributes(native).get("depend", ""))
        ids = [each.partition("@")[0] for each in left[1].split(":")] if left else []
        if ids and not self._live_and_ended(ids).keys() >= set(ids):
            return False
        if ids and failed(reply := self.run("qalter", "-W", f"depend=afterany:{':'.join(ids)}", native.id)):
            raise error_of(reply)
        return True

    def resize(self, job: Handle, native: NativeId, nodes: int, *, running: bool) -> None:
        if not (attributes := self._attributes(native)):
            raise refusal(f"{native.id} has ended, and cannot be resized")
        if running:
            places = attributes.get("exec_host", "").split("+")
            hosts = list(dict.fromkeys(place.partition("/")[0] for place in places))
            if len(hosts) <= nodes:
                return
            reply = self.run("pbs_release_nodes", "-j", native.id, *hosts[nodes:])
        elif ":mpiprocs=" in (selection := attributes.get("Resource_List.select", "")):
            reply = self.run("qalter", "-l", f"select={chunks.resized(selection, nodes)}", native.id)
        else:
            raise refusal("a job-wide request cannot be resized while it waits", "submit the job again")
        if reply.code:
            raise error_of(reply)

    def recall(self, job: Handle) -> SchedulerStatus | None:
        path = self.log_path(job)
        if not (job.native and path):
            return None
        log = last_words(self.transport, path)
        # PBS started the member again, and with no history only its log shows that.
        if job.index is not None and _RAN_BEFORE_WORDS in log:
            return SchedulerStatus(
                native=job.native, state=State.FAILED, native_state="F", exit_code=_RAN_BEFORE
            )
        if (verdict := states.logged_verdict(log)) is None:
            return None
        state, reason, message, _ = verdict
        return SchedulerStatus(
            native=job.native, state=state, native_state="F", reason=reason, message=message
        )

    def doctor_checks(self) -> SchedulerChecks:
        from .doctor import PbsChecks

        return PbsChecks(self)

    def log_path(self, job: Handle) -> str | None:
        return f"{job.submitted_folder}/{job.native.id}.OU" if job.native else None

    @cached_property
    def _user(self) -> str:
        return self.transport.identity().user

    def _require_pbs(self) -> tuple[int, ...]:
        """Its version. Torque's commands have the same names, and would misread the options."""
        return qsub.read_version(self.run(*qsub.VERSION_COMMAND))

    def _survey(self) -> pbsnodes.Survey:
        version = self._require_pbs()
        identity = self.transport.identity()
        owner = {"u": identity.user, "g": identity.group, "p": limits.DEFAULT_PROJECT}
        return pbsnodes.survey(self.run, version, owner)

    def _live_and_ended(self, ids: Sequence[str]) -> dict[str, Attributes]:
        reply = self._ask(*qstat.status_command(ids, history=True))
        if qstat.lacks_history(reply):
            reply = self._ask(*qstat.status_command(ids, history=False))
        return qstat.read_jobs(reply)

    def _attributes(self, native: NativeId) -> Attributes:
        """Empty for a job that has ended."""
        return qstat.read_jobs(self._ask(*qstat.status_command([native.id], history=False))).get(
            native.id, {}
        )

    def _ask(self, *argv: str) -> Reply:
        return self.run(*argv, environment=self.environment() | qstat.UTC_TIMES)

    def _whole_arrays(self, natives: Sequence[NativeId], letters: str) -> list[NativeId]:
        """An array's id stands for its members, where they are all that it has in these states."""
        ids = []
        for array, members in arrays.by_array(native.id for native in natives).items():
            reply = self._ask(*qstat.status_command([array], history=False)) if "[]" in array else None
            listed = qstat.read_jobs(reply) if reply else {}
            others = listed.keys() - {array, *members}
            ids += members if any(listed[id]["job_state"] in letters for id in others) else [array]
        return list(map(NativeId, ids))

    def _holdable(self, natives: Sequence[NativeId]) -> list[NativeId]:
        wholes = self._whole_arrays(natives, "Q")
        if any(arrays.index_of(native.id) is not None for native in wholes):
            raise refusal("PBS holds and releases an array only as a whole", "give the submission's id")
        return wholes

    def _control(self, command: tuple[str, ...], natives: Sequence[NativeId]) -> None:
        # One at a time: a qdel of several ids, of which one has just ended, can crash the server.
        for native in natives:
            reply = self.run(*command, native.id)
            # PBS refuses to touch a job that is already ending.
            if failed(reply) and not (reply.code == _WRONG_STATE and self._is_ending(native)):
                raise error_of(reply)

    def _is_ending(self, native: NativeId) -> bool:
        return self._attributes(native).get("job_state", "E") == "E"


def _with_lines(request: Request) -> Request:
    lines = [Code(qsub.directive_line(directive)) for directive in request.directives]
    return replace(request, context={**request.context, "directives": lines})
