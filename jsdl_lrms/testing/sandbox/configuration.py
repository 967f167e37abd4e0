"""The files that describe a sandbox to Slurm and munge."""

import json
import os
import pwd
import re
import socket
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from jsdl_lrms.testing.sandbox import accounting
from jsdl_lrms.testing.sandbox import rest as slurmrestd
from jsdl_lrms.testing.sandbox.errors import Refused
from jsdl_lrms.testing.sandbox.presets import Preset

LOOPBACK = "127.0.0.1"
FIRST, SECOND = "sandbox", "beta"
MEMORY_MIB = 32768
DISK_MIB = 102400
# Slurm listens either everywhere or, with this line, at the address that the host's name has.
BIND_TO_HOST_NAME = "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny"
# Copied from a real cluster's slurm.conf, these would point the sandbox at that cluster's daemons and state.
_OWN_KEYS = {
    *("slurmctldhost", "slurmctldaddr", "controlmachine", "controladdr", "backupcontroller", "backupaddr"),
    *("statesavelocation", "slurmdspooldir", "slurmctldpidfile", "slurmdpidfile", "nodename"),
}

# Nodes that share a host collide in shared memory, and their ranks outnumber the real cores.
MPI_ENVIRONMENT = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_osc": "^ucx",  # One-sided calls, and so coarrays, have no other way over TCP.
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "UCX_TLS": "self,sm",  # Over TCP, MPICH hangs in MPI_Finalize.
}


@dataclass(frozen=True)
class Cluster:
    """What the caller chose."""

    cpus: Sequence[int]
    gpus: int
    smt: bool
    settings: Sequence[str]
    rest: bool = False
    presets: Sequence[Preset] = ()
    name: str = FIRST

    def __post_init__(self) -> None:
        if not self.cpus or min(self.cpus) < 1:
            raise Refused("cpus needs a count of at least 1 for each node")
        if self.gpus < 0:
            raise Refused("gpus cannot be negative")
        if isinstance(self.settings, str):
            raise Refused("settings is a list of slurm.conf lines, not one string")
        for line in self.settings:
            keys = _keys(line)[1:] if _sets_defaults(line) else _keys(line)
            if taken := [key for key in keys if key.lower() in _OWN_KEYS]:
                raise Refused(
                    f"{taken[0]} would lead the sandbox out of its folder or its machine; remove it"
                )

    @property
    def nodes(self) -> list[str]:
        letter = "n" if self.name == FIRST else "b"
        return [f"{letter}{number}" for number in range(1, len(self.cpus) + 1)]


def write(folder: Path, cluster: Cluster, *, with_accounting: bool, with_second: bool) -> None:
    """Write the files of the cluster, of its presets, and of the accounting and second cluster if wanted."""
    for private in ("log", "state"):
        _make_folder(folder / private, 0o700)
    _make_folder(folder / "tmp", 0o755)
    _make_file(folder / "state/munge.key", os.urandom(128), 0o600)
    common: list[str] = []
    if cluster.rest:
        common += slurmrestd.settings(folder)
        slurmrestd.write_key(folder)
        slurmrestd.write_profile(folder)
    (port,) = _free_ports(1)
    if with_accounting:
        common += accounting.settings(folder, port)
    lines = _write_cluster(folder, cluster, common)
    if with_accounting:
        _make_text(folder / accounting.CONF, accounting.own_settings(folder, port, lines), 0o600)
    if with_second:
        _make_folder(conf_folder(folder, SECOND), 0o755)
        _write_cluster(folder, Cluster((16, 16), 0, False, (), name=SECOND), common)
    for preset in cluster.presets:
        for name, text in preset.files.items():
            for parent in reversed(Path(name).parents):
                if not (folder / parent).exists():
                    _make_folder(folder / parent, 0o755)
            _make_file(
                folder / name, os.fsencode(_filled(text, folder)), 0o755 if text[:2] == "#!" else 0o644
            )


def write_profile(path: Path, presets: Sequence[Preset], environment: Mapping[str, str]) -> None:
    variables = [f"environment.{name} = {json.dumps(value)}" for name, value in environment.items()]
    told = [_filled(line, path.parent) for preset in presets for line in preset.profile]
    _make_text(path, ['backend = "slurm"', *variables, *told])


def _write_cluster(folder: Path, cluster: Cluster, common: Sequence[str]) -> list[str]:
    """Returns the lines of its slurm.conf."""
    _make_folder(folder / "state" / cluster.name, 0o700)
    for public in (*cluster.nodes, *(f"tmp/{node}" for node in cluster.nodes)):
        _make_folder(folder / public, 0o755)
    place = conf_folder(folder, cluster.name)
    lines = [BIND_TO_HOST_NAME, *_slurm_conf(folder, cluster), *common]
    for preset in cluster.presets:
        lines = _overridden(lines, [_filled(line, folder) for line in preset.settings])
    lines = _overridden(lines, cluster.settings)
    _make_text(place / "daemons.conf", lines)
    # srun is called back at 127.0.0.1, and we cannot change what it takes for the host's name.
    may_bind = host_name_is_loopback()
    _make_text(place / "slurm.conf", [line for line in lines if may_bind or line != BIND_TO_HOST_NAME])
    _make_text(place / "task-prolog", _task_prolog(place), 0o755)
    # Here the usual tree lets ranks pass a barrier early, and their messages crash those still in MPI_Init.
    _make_text(place / "mpi.conf", ["PMIxCollFence=ring"])
    # slurmd always loads a cgroup plugin. Version 2 asks systemd for a scope; version 1 lies idle.
    _make_text(place / "cgroup.conf", ["CgroupPlugin=cgroup/v1"])
    devices = [place / f"gpu{index}" for index in range(cluster.gpus)]
    for device in devices:
        device.symlink_to(os.devnull)  # Slurm wants a device, and takes its number from the name.
    _make_text(place / "gres.conf", [f"Name=gpu Type=dummy File={device}" for device in devices])
    return lines


def _filled(text: str, folder: Path) -> str:
    return text.replace("{folder}", str(folder))


def clusters_in(folder: Path) -> list[str]:
    return [FIRST, *([SECOND] if conf_folder(folder, SECOND).exists() else [])]


def nodes_in(folder: Path) -> list[str]:
    """The nodes that `write` made spool folders for, the first cluster's first."""
    return [spool.name for letter in "nb" for spool in sorted(folder.glob(f"{letter}[0-9]*"))]


def conf_folder(folder: Path, cluster: str) -> Path:
    return folder if cluster == FIRST else folder / cluster


def controller_of(cluster: str) -> str:
    return "slurmctld" if cluster == FIRST else f"slurmctld-{cluster}"


def cluster_of(daemon: str) -> str:
    return SECOND if daemon == controller_of(SECOND) or re.fullmatch(r"b\d+", daemon) else FIRST


def host_name_is_loopback() -> bool:
    try:
        return socket.gethostbyname(socket.gethostname()) == LOOPBACK
    except OSError:
        return False


def _slurm_conf(folder: Path, cluster: Cluster) -> list[str]:
    controller = controller_of(cluster.name)
    user = pwd.getpwuid(os.geteuid()).pw_name
    controller_port, *node_ports = _free_ports(1 + len(cluster.nodes))
    return [
        f"ClusterName={cluster.name}",
        f"SlurmctldHost=localhost({LOOPBACK})",
        f"SlurmctldPort={controller_port}",
        f"SlurmUser={user}",
        f"SlurmdUser={user}",
        f"AuthInfo=socket={folder}/munge.socket",
        f"StateSaveLocation={folder}/state/{cluster.name}",
        f"SlurmctldPidFile={folder}/state/{controller}.pid",
        f"SlurmctldLogFile={folder}/log/{controller}.log",
        f"SlurmdPidFile={folder}/state/%n.pid",
        f"SlurmdLogFile={folder}/log/%n.log",
        f"SlurmdSpoolDir={folder}/%n",
        f"TmpFS={folder}/tmp/%n",
        f"TaskProlog={conf_folder(folder, cluster.name)}/task-prolog",
        "MailProg=/bin/true",
        "SlurmdParameters=config_overrides",  # Believe the node lines, not the hardware.
        "ProctrackType=proctrack/linuxproc",
        "TaskPlugin=task/none",
        "MpiDefault=none",
        "SelectType=select/cons_tres",
        "SelectTypeParameters=CR_Core_Memory",
        # Small enough that a job without --mem can have all the CPUs of any node.
        f"DefMemPerCPU={min(512, MEMORY_MIB // (2 * max(cluster.cpus)))}",
        "GresTypes=gpu",
        "SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0,bf_interval=1",
        "KillWait=2",
        "ReturnToService=2",
        *(_node_line(cluster, index, port) for index, port in enumerate(node_ports)),
        "PartitionName=main Nodes=ALL Default=YES",
        "PartitionName=short Nodes=ALL MaxTime=10",
        "PartitionName=hidden Nodes=ALL Hidden=YES",
    ]


def _overridden(defaults: Sequence[str], settings: Sequence[str]) -> list[str]:
    """Every Slurm command complains of a repeated key, so a default that is overridden is left out."""
    subjects = {_subject(line) for line in settings if not _sets_defaults(line)}
    lines = [*(line for line in defaults if _subject(line) not in subjects), *settings]
    return sorted(lines, key=_sets_defaults, reverse=True)


def _sets_defaults(line: str) -> bool:
    """Such a line adds to earlier ones of its kind, and holds for the nodes or partitions below it."""
    return re.match(r"(?i)\s*(NodeName|PartitionName)=DEFAULT\s", line) is not None


def _node_line(cluster: Cluster, index: int, port: int) -> str:
    is_last = index == len(cluster.cpus) - 1
    fields = [
        f"NodeName={cluster.nodes[index]} NodeHostname=localhost NodeAddr={LOOPBACK} Port={port}",
        f"Sockets=1 CoresPerSocket={cluster.cpus[index]}",
        f"ThreadsPerCore={2 if cluster.smt and is_last else 1}",
        f"RealMemory={MEMORY_MIB} TmpDisk={DISK_MIB}",
    ]
    if index >= 2:
        fields.append("Features=fast")
    if cluster.gpus:
        fields.append(f"Gres=gpu:dummy:{cluster.gpus}")
    return " ".join(fields)


def _keys(line: str) -> list[str]:
    return re.findall(r"(?:^|\s)(\w+)\s*=", line.partition("#")[0])


def _subject(line: str) -> str:
    """What a line of slurm.conf defines: a key, or one partition."""
    key = line.partition("=")[0].strip().lower()
    return line.split()[0].lower() if key == "partitionname" else key


def _task_prolog(folder: Path) -> list[str]:
    """Slurm gives each task what this script prints. A job's own values outrank `MPI_ENVIRONMENT`."""
    exports = (f'echo "export {name}=${{{name}-{value}}}"' for name, value in MPI_ENVIRONMENT.items())
    # Open MPI names this folder for the host, and its daemons fail as they race to make the same one.
    # Only for steps, since a batch script's mpiexec would pass its own node's folder to all.
    session = "OMPI_MCA_orte_top_session_dir=/tmp/ompi.$SLURMD_NODENAME.$(id -u)"
    return [
        "#!/bin/sh",
        f"echo export SLURM_CONF={folder}/slurm.conf",
        *exports,
        f'[ -z "$SLURM_STEP_ID" ] || echo export {session}',
    ]


def _free_ports(count: int) -> list[int]:
    with ExitStack() as held:  # All at once, so that they differ.
        servers = [held.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        for server in servers:
            # For a minute after a connection has closed, its port goes only to whoever names it.
            with socket.create_connection(server.getsockname()):
                server.accept()[0].close()
        return [server.getsockname()[1] for server in servers]


def _make_folder(path: Path, mode: int) -> None:
    path.mkdir(mode)
    path.chmod(mode)  # Whatever the umask.


def _make_file(path: Path, content: bytes, mode: int) -> None:
    path.touch(mode, exist_ok=False)
    path.chmod(mode)
    path.write_bytes(content)


def _make_text(path: Path, lines: Sequence[str], mode: int = 0o644) -> None:
    _make_file(path, os.fsencode("".join(f"{line}\n" for line in lines)), mode)
