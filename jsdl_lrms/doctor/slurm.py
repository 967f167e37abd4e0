"""What Slurm's commands tell of a site."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from .. import plugins
from ..backends.slurm.cluster import CONFIG_COMMAND
from ..backends.slurm.sbatch import complaint
from ..model.errors import Unreachable
from ..model.launcher import Launcher
from .findings import Finding, failed, listed, ok, warning, worst
from .scheduler import Scheduler

_UNUSABLE = re.compile(r"down|drain|fail|inval|maint|future|unknown|\*$")
_RESERVATION = re.compile(r"^ReservationName=(\S+) .* Nodes=([^\s(]+)", re.MULTILINE)
_PLUGIN = re.compile(r"\b(?:pmi\w+|cray_shasta|none)\b")


class Slurm(Scheduler):
    programs: Mapping[str, str | None] = {
        **dict.fromkeys(("sbatch", "squeue", "scancel", "scontrol", "sinfo", "srun")),
        "sacct": "accounting cannot be asked",
    }
    oldest_tested = (22, 5)

    def server_version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self._config.get("SLURM_VERSION", ""))[:2]))

    def stopped_queues(self) -> Mapping[str, str]:
        return {name: state for name, state in self._sinfo("--format=%R %a").items() if state != "up"}

    def unusable_hosts(self) -> Mapping[str, str]:
        states = self._sinfo("--Node", "--format=%N %T")
        return {name: state for name, state in states.items() if _UNUSABLE.search(state)}

    def reserved_hosts(self, reservation: str) -> list[str]:
        lines = self._output("scontrol", "--oneliner", "show", "reservations")
        nodes = dict(_RESERVATION.findall(lines)).get(reservation)
        return self._output("scontrol", "show", "hostnames", nodes).split() if nodes else []

    def accounting(self) -> Finding:
        if "slurmdbd" not in self._config.get("AccountingStorageType", ""):
            age = self._config.get("MinJobAge", "a while")
            detail = (
                f"there is none, so Slurm forgets a job after {age}; its own record then tells the ending"
            )
            return warning(detail, "for verdicts such as out-of-memory to last, run slurmdbd")
        reply = self.backend.run("sacct", "--noheader", "--allocations", "--starttime=now", "--format=JobID")
        if reply.code or "error" in reply.stderr:
            return failed(f"sacct failed: {complaint(reply)}", "start slurmdbd, and let this host reach it")
        return ok("slurmdbd answers")

    def mpi(self) -> Finding:
        reply = self.backend.run("srun", "--mpi=list")
        if reply.code:
            raise Unreachable(f"srun failed: {complaint(reply)}")
        lines = (reply.stdout + reply.stderr).splitlines()
        offered = {name for line in lines if "error" not in line for name in _PLUGIN.findall(line)}
        return worst(self._missing_plugins(offered), ok(f"srun has {listed(offered)}"))

    def _missing_plugins(self, offered: set[str]) -> Iterator[Finding]:
        own = {name.lower(): each for name, each in self.backend.site.launchers.items()}
        usual = {name: plugins.launchers()[name] for name in ("openmpi", "mpich") if name not in own}
        for name, launcher in (usual | own).items():
            if isinstance(launcher, Launcher) and launcher.pmi and launcher.pmi not in offered:
                detail = f"the launcher {name} needs --mpi={launcher.pmi}, and srun has {listed(offered)}"
                mend = "install the plugin, or give the launcher another `pmi` or a `command` in the profile"
                yield (failed if name in own else warning)(detail, mend)

    @cached_property
    def _config(self) -> dict[str, str]:
        return dict(re.findall(r"^(\S+) *= (.*)$", self._output(*CONFIG_COMMAND), re.MULTILINE))

    def _sinfo(self, *options: str) -> dict[str, str]:
        lines = self._output("sinfo", "--all", "--noheader", *options)
        return dict(re.findall(r"^(\S+) (\S+)", lines, re.MULTILINE))

    def _output(self, *argv: str) -> str:
        reply = self.backend.run(*argv)
        if reply.code:
            raise Unreachable(f"{argv[0]} failed: {complaint(reply)}")
        return reply.stdout


class Slurmrestd(Scheduler):
    """Slurm's commands need not be installed, and so are not asked."""

    oldest_tested = Slurm.oldest_tested
    checks_requests = False
