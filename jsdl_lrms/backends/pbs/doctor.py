"""What PBS's commands tell the doctor of a site."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from ..doctor import SchedulerChecks
from ..findings import Finding
from . import limits, pbsnodes
from .replies import Attributes, read_listing

_NODES, _QUEUES, _SERVER = pbsnodes.COMMANDS
_UNUSABLE = re.compile(r"down|offline|unknown|unresolvable|[Ss]tale|maintenance")


class PbsChecks(SchedulerChecks):
    programs: Mapping[str, str | None] = {
        **dict.fromkeys(("qsub", "qstat", "qselect", "qdel", "pbsnodes")),
        "qhold": "no job can be held",
        "qrls": "no job can be released",
        "qalter": "no waiting job can be resized",
    }
    oldest_tested = (23, 6)

    def server_version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self._server.get("pbs_version", ""))[:2]))

    def stopped_queues(self) -> Mapping[str, str]:
        def why(queue: Attributes) -> str:
            if queue.get("enabled") != "True":
                return "disabled"
            if queue.get("started") != "True":
                return "stopped"
            return "" if self._server.get("scheduling") == "True" else "not scheduled"

        stopped = {name: why(queue) for name, queue in self._queues.items() if why(queue)}
        dead_ends = [name for name in self._queues if stopped.keys() >= set(self.destinations(name))]
        return dict.fromkeys(dead_ends, "routed to no queue that runs jobs") | stopped

    def destinations(self, queue: str) -> list[str]:
        return limits.destinations(queue, self._queues)

    def unusable_hosts(self, reservation: str | None) -> Mapping[str, str]:
        vnodes = self._listing(_NODES)
        states = [
            (each.get("resources_available.host", name), each.get("state", ""), each.get("comment"))
            for name, each in vnodes.items()
        ]
        usable = {host for host, state, _ in states if not _UNUSABLE.search(state)}
        return {
            host: f"{state}: {why}" if why else state for host, state, why in states if host not in usable
        }

    def hosts_of(self, native_ids: Sequence[str]) -> list[str]:
        # Without history it fails, and the hosts stay unknown.
        jobs = read_listing(self.backend.run("qstat", "-x", "-f", "-w", *native_ids).stdout).values()
        known = (
            {host.name.partition(".")[0]: host.name for host in self.backend.cluster().hosts} if jobs else {}
        )
        places = (place for job in jobs for place in job.get("exec_host", "").split("+"))
        return [known[name] for place in places if (name := re.split("[./:]", place)[0]) in known]

    def reserved_queue(self, reservation: str) -> str:
        return reservation.partition(".")[0]

    def accounting(self) -> Finding:
        if self._server.get("job_history_enable") == "True":
            return Finding.ok("PBS keeps job history")
        detail = "PBS keeps no job history, so a job's own record alone tells the ending"
        return Finding.warning(detail, "qmgr -c 'set server job_history_enable = True'")

    def mpi(self) -> Finding:
        code = '. "${PBS_CONF_FILE:-/etc/pbs.conf}" && test -x "$PBS_EXEC/bin/pbs_tmrsh"'
        if self.backend.run("/bin/sh", "-c", code).code:
            detail = "there is no pbs_tmrsh here, by which launchers reach a job's other nodes"
            return Finding.warning(detail, "see that the nodes have it in $PBS_EXEC/bin; --run tries it")
        return Finding.ok("launchers reach other nodes through pbs_tmrsh")

    @cached_property
    def _queues(self) -> dict[str, Attributes]:
        return self._listing(_QUEUES)

    @cached_property
    def _server(self) -> Attributes:
        return next(iter(self._listing(_SERVER).values()))

    def _listing(self, command: tuple[str, ...]) -> dict[str, Attributes]:
        return pbsnodes.listing(self.backend.run, command)
