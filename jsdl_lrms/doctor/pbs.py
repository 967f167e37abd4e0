"""What PBS's commands tell of a site."""

import re
from collections.abc import Mapping
from functools import cached_property

from ..backends.pbs import pbsnodes
from ..backends.pbs.replies import Attributes, complaint, read_listing
from ..model.errors import Unreachable
from .findings import Finding, ok, warning
from .scheduler import Scheduler

_NODES, _QUEUES, _SERVER = pbsnodes.COMMANDS
_UNUSABLE = re.compile(r"down|offline|unknown|unresolvable|[Ss]tale|maintenance")


class Pbs(Scheduler):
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
        reached = [queue]
        for name in reached:
            reached += [each for each in self._routes(name) if each not in reached]
        return [name for name in reached if not self._routes(name)]

    def unusable_hosts(self) -> Mapping[str, str]:
        vnodes = self._listing(_NODES)
        states = [
            (each.get("resources_available.host", name), each.get("state", ""))
            for name, each in vnodes.items()
        ]
        usable = {host for host, state in states if not _UNUSABLE.search(state)}
        return {host: state for host, state in states if host not in usable}

    def reserved_queue(self, reservation: str) -> str:
        return reservation.partition(".")[0]

    def accounting(self) -> Finding:
        if self._server.get("job_history_enable") == "True":
            return ok("PBS keeps job history")
        detail = "PBS keeps no job history, so a job's own record alone tells the ending"
        return warning(detail, "qmgr -c 'set server job_history_enable = True'")

    def mpi(self) -> Finding:
        code = '. "${PBS_CONF_FILE:-/etc/pbs.conf}" && test -x "$PBS_EXEC/bin/pbs_tmrsh"'
        if self.backend.run("/bin/sh", "-c", code).code:
            detail = "there is no pbs_tmrsh here, by which launchers reach a job's other nodes"
            return warning(detail, "see that the nodes have it in $PBS_EXEC/bin; --run tries it")
        return ok("launchers reach other nodes through pbs_tmrsh")

    def _routes(self, queue: str) -> list[str]:
        return re.findall(r"[^,\s]+", self._queues.get(queue, {}).get("route_destinations", ""))

    @cached_property
    def _queues(self) -> dict[str, Attributes]:
        return self._listing(_QUEUES)

    @cached_property
    def _server(self) -> Attributes:
        return next(iter(self._listing(_SERVER).values()))

    def _listing(self, command: tuple[str, ...]) -> dict[str, Attributes]:
        reply = self.backend.run(*command)
        if reply.code or not (listing := read_listing(reply.stdout)):
            raise Unreachable(f"{command[0]} failed: {complaint(reply)}")
        return listing
