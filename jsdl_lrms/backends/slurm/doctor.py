"""What Slurm's commands tell the doctor of a site."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from ...launchers import MPICH, OPEN_MPI
from ...model.errors import Unreachable
from ...model.host_lists import expand_hosts
from ...model.launcher import Launcher
from ...transports.base import Reply
from ..doctor import CheckedBackend, SchedulerChecks
from ..findings import Finding, listed
from . import listings
from .clusters import is_choice, on_cluster
from .sbatch import complaint

_UNUSABLE = re.compile(r"down|drain|fail|inval|maint|future|unknown|\*$")
_RESERVATION = re.compile(r"^ReservationName=(\S+) .* Nodes=([^\s(]+)", re.MULTILINE)
_PLUGIN = re.compile(r"\b(?:pmi\w+|cray_shasta|none)\b")
# Each setting with the values that make a habit of it.
_HABITS = {
    "JobSubmitPlugins": (r"\w.*", "a submit filter ({})"),
    "CliFilterPlugins": (r"\w.*", "a filter in the commands ({})"),
    "PrivateData": (r"(?!none).+", "users see only their own, or no, {}"),
    "Prolog": (r"/.*", "a prolog"),
    "Epilog": (r"/.*", "an epilog"),
    "MaxMemPerCPU": (r"\d+", "at most {} MiB for each CPU"),
    "SelectType": ("select/linear", "whole nodes"),
    "PreemptMode": (r"(?!OFF).+", "preemption ({})"),
}


def _in_words(state: str, reason: str) -> str:
    # A node is draining until its last job has left, and that is no change of its state.
    words = state.replace("draining", "drained")
    if reason != "none":
        return f"{words}: {reason}"
    return "not responding" if words.endswith("*") else words


class _Common(SchedulerChecks):
    oldest_tested = (22, 5)
    # Nodes that share a machine differ only in Slurm's name for them.
    node_name = "${SLURMD_NODENAME:-$(uname -n)}"
    granted_cpus = "$SLURM_CPUS_ON_NODE"


class RestChecks(_Common):
    """Through slurmrestd. Slurm's commands need not be installed, and so are not asked."""

    checks_requests = False


class SlurmChecks(_Common):
    programs: Mapping[str, str | None] = {
        **dict.fromkeys(("sbatch", "squeue", "scancel", "scontrol", "sinfo", "srun")),
        "sacct": "accounting cannot be asked",
    }

    def __init__(self, backend: CheckedBackend, cluster: str | None) -> None:
        super().__init__(backend)
        self._on_cluster = () if is_choice(cluster) else on_cluster(cluster)

    def server_version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self._config.get("SLURM_VERSION", ""))[:2]))

    def stopped_queues(self) -> Mapping[str, str]:
        return {
            name: queue["State"].lower() for name, queue in self._queues.items() if queue["State"] != "UP"
        }

    def unusable_hosts(self, reservation: str | None) -> Mapping[str, str]:
        reply = self._run("sinfo", "--all", "--noheader", "--Node", "--format=%N %T %E")
        if reply.code and "nodes" not in self._config.get("PrivateData", ""):
            raise Unreachable(f"sinfo failed: {complaint(reply)}")
        return {
            name: _in_words(state, reason)
            for name, state, reason in re.findall(r"^(\S+) (\S+) (.*)", reply.stdout, re.MULTILINE)
            # A node that is reserved for maintenance runs the jobs of its reservation.
            if _UNUSABLE.search(state) and not (state == "maint" and reservation)
        }

    def reserved_hosts(self, reservation: str) -> list[str]:
        lines = self._run("scontrol", "--oneliner", "show", "reservations").stdout
        nodes = dict(_RESERVATION.findall(lines)).get(reservation)
        return expand_hosts(nodes) if nodes else []

    def hosts_of(self, native_ids: Sequence[str]) -> list[str]:
        lists = self._squeue(native_ids, "--states=all", "--format=%N")
        return [host for hosts in lists for host in expand_hosts(hosts)]

    def are_ending(self, native_ids: Sequence[str]) -> bool:
        return bool(self._squeue(native_ids, "--states=RUNNING,COMPLETING", "--format=%i"))

    def enforces_memory(self) -> bool:
        return (
            "cgroup" in self._config.get("TaskPlugin", "") and self._config.get("ConstrainRAMSpace") == "yes"
        )

    def overrides_hardware(self) -> bool:
        return "config_overrides" in self._config.get("SlurmdParameters", "")

    def habits(self) -> list[str]:
        habits = [
            words.format(value)
            for key, (values, words) in _HABITS.items()
            if re.fullmatch(values, value := self._config.get(key, ""))
        ]
        is_federated = "Sibling" in self._run("scontrol", "show", "federation").stdout
        return habits + ["a federation"] * is_federated

    def demands(self, queue: str) -> list[str]:
        demands = [
            f"{queue} allows only the {what} {allowed}: set defaults.{name} in the profile, or give --{name}"
            for key, what, name in (("AllowQos", "QoS", "qos"), ("AllowAccounts", "accounts", "account"))
            if (allowed := self._queues.get(queue, {}).get(key, "ALL")) != "ALL"
        ]
        if any(
            self._config.get(key, "(null)") != "(null)" for key in ("JobSubmitPlugins", "CliFilterPlugins")
        ):
            demands.append(
                "the site has a submit filter: add what that demands to `directives` in the profile, "
                "and set count_nodes if it wants a number of nodes"
            )
        return demands

    def accounting(self) -> Finding:
        if "slurmdbd" not in self._config.get("AccountingStorageType", ""):
            age = self._config.get("MinJobAge", "a while")
            detail = (
                f"there is none, so Slurm forgets a job after {age}; its own record then tells the ending"
            )
            return Finding.warning(detail, "for verdicts such as out-of-memory to last, run slurmdbd")
        reply = self.backend.run("sacct", "--noheader", "--allocations", "--starttime=now", "--format=JobID")
        if reply.code or "error" in reply.stderr:
            return Finding.failed(
                f"sacct failed: {complaint(reply)}", "start slurmdbd, and let this host reach it"
            )
        return Finding.ok("slurmdbd answers")

    def mpi(self) -> Finding:
        reply = self.backend.run("srun", "--mpi=list")
        if reply.code:
            raise Unreachable(f"srun failed: {complaint(reply)}")
        lines = (reply.stdout + reply.stderr).splitlines()
        offered = {name for line in lines if "error" not in line for name in _PLUGIN.findall(line)}
        return Finding.worst(self._missing_plugins(offered), Finding.ok(f"srun has {listed(offered)}"))

    def _missing_plugins(self, offered: set[str]) -> Iterator[Finding]:
        own = {name.lower(): each for name, each in self.backend.site.launchers.items()}
        usual = {"openmpi": OPEN_MPI, "mpich": MPICH}
        for name, launcher in (usual | own).items():
            if isinstance(launcher, Launcher) and launcher.pmi and launcher.pmi not in offered:
                detail = f"the launcher {name} needs --mpi={launcher.pmi}, and srun has {listed(offered)}"
                mend = "install the plugin, or give the launcher another `pmi` or a `command` in the profile"
                yield (Finding.failed if name in own else Finding.warning)(detail, mend)

    @cached_property
    def _config(self) -> listings.Fields:
        return listings.read_config(self._run(*listings.CONFIG_COMMAND))

    @cached_property
    def _queues(self) -> dict[str, listings.Fields]:
        partitions = listings.read_partitions(self._run(*listings.PARTITIONS_COMMAND))
        return {each["PartitionName"]: each for each in partitions}

    def _squeue(self, native_ids: Sequence[str], *options: str) -> list[str]:
        """Return the lines of one word. It fails if it has forgotten all the jobs, which is no fault."""
        reply = self._run("squeue", "--noheader", f"--jobs={','.join(native_ids)}", *options)
        return re.findall(r"^\w\S*$", reply.stdout, re.MULTILINE)

    def _run(self, program: str, *words: str) -> Reply:
        return self.backend.run(program, *self._on_cluster, *words)
