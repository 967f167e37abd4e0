"""Starts each job under a supervisor of its own."""

import json
import os
import socket
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ...model.cluster import Capabilities, Cluster, Host
from ...model.errors import OutcomeUnknown, Unreachable, refusal
from ...model.plan import Plan
from ...model.site import Site
from ...model.tracking import Handle, NativeId, SchedulerStatus, SubmitParams
from ...transports.base import NoReply, Transport
from ..base import Accepted, Backend, Request, SettingFault
from . import dependencies, dispatcher, members, records, supervisor
from .notes import local_notes
from .processes import MARK, Process
from .statuses import status_of


class Local(Backend):
    capabilities = Capabilities(
        flows=True, workers=True, most_nodes=1, array_size=10_000, reserved_prefixes=(MARK,)
    )
    templates = Path(__file__).parents[2] / "templates" / "local"
    # Given the variables of a job that we are running in, mpiexec would start processes on its nodes.
    foreign_prefixes = (MARK, "SLURM", "SBATCH_", "SRUN_", "PBS_", "PMIX_", "PMI_")

    def __init__(self, site: Site, transport: Transport) -> None:
        for fault in self.setting_faults(site):
            raise refusal(fault.cause, fault.mend)
        if sys.platform != "linux":
            raise refusal("the local back end needs Linux", "submit to a cluster over ssh")
        super().__init__(site, transport)

    @classmethod
    def setting_faults(cls, site: Site) -> Iterator[SettingFault]:
        if site.ssh:
            cause = "the local back end runs jobs on this machine, and not over ssh"
            yield SettingFault("ssh", cause, "remove ssh from the site profile, or run jsdl on that machine")

    def request(self, plan: Plan, params: SubmitParams | None) -> Request:
        return Request(directives=(), notes=tuple(local_notes(plan)))

    def cluster(self) -> Cluster:
        """Nothing is reserved, so all of it is always free."""
        cpus = len(os.sched_getaffinity(0))
        return Cluster(hosts=(Host(name=socket.gethostname(), cpus=cpus, free_cpus=cpus),))

    def check(self, plan: Plan, script: str, environment: Mapping[str, str]) -> str:
        (host,) = self.cluster().hosts
        crowded = f", with {plan.shape.total_cpus} CPUs' work on {host.cpus}"
        return f"it would start at once on {host.name}{crowded if plan.shape.total_cpus > host.cpus else ''}"

    def submit(self, script: str, params: SubmitParams, environment: Mapping[str, str]) -> Accepted:
        # The supervisor runs the copy of the script that is in the folder.
        array = (
            {"members": params.members, "cpus": params.cpus, "max_running": params.max_running}
            if params.members
            else {}
        )
        settings = json.dumps(
            {"folder": params.folder, "grace": self.site.grace, "environment": {**environment}, **array}
            | dependencies.begin(params)
        )
        program = (dispatcher if array else supervisor).__name__
        variables = {**self.transport.environment(), MARK: params.tag}
        try:
            reply = self.run(sys.executable, "-P", "-m", program, stdin=settings, environment=variables)
        except NoReply as error:
            raise OutcomeUnknown(str(error)) from None
        try:
            started = records.read(Path(params.folder, records.SUPERVISOR), records.Supervisor)
        except (Unreachable, ValueError) as error:
            raise OutcomeUnknown(str(error)) from None
        if started is None:
            raise Unreachable(f"the job could not be started: {reply.stderr.strip()}")
        return Accepted(NativeId(started.name))

    def query(self, jobs: Sequence[Handle]) -> Mapping[str, Sequence[SchedulerStatus]]:
        here = records.Supervisor.here()
        statuses = (
            status_of(job, here) if job.index is None else members.member_status(job, job.index, here)
            for job in jobs
        )
        return {job.tag: [each] for job, each in zip(jobs, statuses, strict=True) if each}

    def member_id(self, array: NativeId, index: int) -> NativeId:
        return members.member_id(array, index)

    def cancel(self, natives: Sequence[NativeId]) -> None:
        if hosts := sorted({native.cluster for native in natives if native.cluster}):
            raise refusal(f"a local job was started on {', '.join(hosts)}", "cancel it there")
        # Those that wait go first, so that none starts in the place of one that is stopped.
        for native in sorted(natives, key=members.is_waiting, reverse=True):
            if members.is_waiting(native):
                members.cancel(native)
            else:
                Process.named(native.id).send(supervisor.CANCEL)

    def hold(self, natives: Sequence[NativeId]) -> None:
        for native in natives:
            members.hold(native)

    def release(self, natives: Sequence[NativeId]) -> None:
        for native in natives:
            members.release(native)

    def log_path(self, job: Handle) -> str:
        return f"{job.folder}/{records.LOG}"
