"""Starting, finding and ending a sandbox's daemons.

A daemon is known by its user and its command line, which names the sandbox's folder.
No process id is stored, so none can go stale.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from jsdl_lrms.testing.sandbox import accounting, caching, configuration, rest
from jsdl_lrms.testing.sandbox.errors import Refused, SandboxError

_KEEP = (sys.executable, "-I", "-S", str(Path(__file__).with_name("keeper.py")))
PACKAGES = {
    "munged": "munge",
    "slurmctld": "slurmctld",
    "slurmd": "slurmd",
    "scontrol": "slurm-client",
}
BUILD_LINK = "slurm-build"
BUILD_PROGRAMS = (
    *("sbin/slurmctld", "sbin/slurmd"),
    *("bin/sbatch", "bin/scancel", "bin/scontrol", "bin/sinfo", "bin/squeue", "bin/srun"),
)
# The daemons listen at the address of the host's name, so they are told that the name is localhost.
AS_LOCALHOST = {"LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_HOSTNAME": "localhost"}


def search_path(build: Path | None = None) -> str:
    """Debian keeps daemons off an ordinary user's PATH."""
    own = [f"{build}/sbin", f"{build}/bin"] if build else []
    return os.pathsep.join([*own, *os.get_exec_path(), "/usr/local/sbin", "/usr/sbin"])


def build_of(folder: Path) -> Path | None:
    """The prefix of the Slurm that a sandbox was started from, if that is not the installed one."""
    link = folder / BUILD_LINK
    return link.readlink() if link.is_symlink() else None


def check_build(build: Path) -> None:
    """For a program that it lacks, the installed Slurm's would be run, and nobody would know."""
    if os.pathsep in str(build):
        raise Refused(f"{build} has {os.pathsep!r} in it, and so cannot be put on PATH")
    if missing := [program for program in BUILD_PROGRAMS if not shutil.which(build / program)]:
        raise Refused(f"{build} has no {', '.join(missing)}; name the --prefix that Slurm was installed to")


def check_installed(build: Path | None, optional: Mapping[str, str]) -> None:
    """`optional` has the package of each further program that this sandbox needs."""
    path = search_path(build)
    needed = {**PACKAGES, **optional}
    missing = {name: package for name, package in needed.items() if not shutil.which(name, path=path)}
    if subprocess.run(["/bin/true"], env=AS_LOCALHOST, capture_output=True).stderr:  # The loader complains.
        missing["libnss_wrapper.so"] = "libnss-wrapper"
    if missing:
        packages = " ".join(missing.values())
        raise SandboxError(f"the sandbox needs {', '.join(missing)}; on Debian: apt-get install {packages}")


@dataclass(frozen=True)
class Daemon:
    folder: Path
    name: str

    @property
    def command(self) -> tuple[str, ...]:
        if self.name == "munged":
            return (
                "munged",
                "--foreground",
                "--force",  # It would refuse a socket that not every user can reach.
                f"--socket={self.folder}/munge.socket",
                f"--key-file={self.folder}/state/munge.key",
                f"--pid-file={self.pid_file}",
                f"--seed-file={self.folder}/state/munged.seed",
            )
        if self.name == rest.NAME:
            return rest.command(self.folder)
        if self.name == accounting.DATABASE:
            return accounting.database_command(self.folder)
        if self.name == accounting.NAME:
            return accounting.command(self.folder)
        if self.is_bindfs:
            return caching.command(self.folder, self.name)
        program = ("slurmd", "-N", self.name) if self.is_node else ("slurmctld",)
        return (*program, "-D", "-f", f"{self.conf_folder}/daemons.conf")

    @property
    def is_node(self) -> bool:
        return self.name[1:].isdigit()

    @property
    def is_bindfs(self) -> bool:
        return self.name.startswith(caching.NAME)

    @property
    def conf_folder(self) -> Path:
        return configuration.conf_folder(self.folder, configuration.cluster_of(self.name))

    @property
    def output(self) -> Path:
        """Unlike Slurm's own log, this also has what was said before slurm.conf was understood."""
        return self.folder / "log" / f"{self.name}.out"

    @property
    def pid_file(self) -> Path:
        return self.folder / "state" / f"{self.name}.pid"

    def start(self) -> None:
        self.pid_file.unlink(missing_ok=True)
        path = search_path(build_of(self.folder))
        environment = {"PATH": path, "SLURM_CONF": f"{self.conf_folder}/daemons.conf", **AS_LOCALHOST}
        if self.name == rest.NAME:
            environment |= rest.prepare(self.folder, environment)
        if self.name == accounting.NAME:
            environment |= accounting.prepare(self.folder, path)
        if self.is_bindfs:
            caching.unmount(self.folder, self.name)
        has_own_view = self.is_node and caching.is_in(self.folder)
        prefix = caching.as_node(self.folder, self.name) if has_own_view else ()
        with self.output.open("ab") as output:
            subprocess.run(
                [*prefix, *_KEEP, *self.command],
                env=environment,
                cwd="/",
                umask=0o022,
                start_new_session=True,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=output,
                check=True,
            )

    def find(self) -> list[psutil.Process]:
        return list(_running([self], words_before=0))

    @property
    def users(self) -> set[int]:
        return {os.geteuid(), *([rest.account().pw_uid] if self.name == rest.NAME else [])}

    def has_started(self) -> bool:
        if self.name == rest.NAME:
            return rest.listens(self.folder)
        if self.name == accounting.DATABASE:
            return accounting.database_listens(self.folder)
        if self.name == accounting.NAME:
            return accounting.listens(self.folder)
        if self.is_bindfs:
            return caching.view(self.folder, self.name).is_mount()
        # The others write this once they have accepted their configuration.
        return self.pid_file.exists()

    def last_words(self) -> str:
        return "\n".join(self.output.read_text(errors="replace").splitlines()[-15:])


def of(folder: Path) -> list[Daemon]:
    """A sandbox's daemons, in the order in which they start."""
    return [Daemon(folder, name) for stage in stages(folder) for name in stage]


def stages(folder: Path) -> list[list[str]]:
    """The names of a sandbox's daemons. Those of a stage start together, once the stage before is up."""
    nodes = configuration.nodes_in(folder)
    return [
        ["munged", *(caching.names(nodes) if caching.is_in(folder) else [])],
        *([[accounting.DATABASE], [accounting.NAME]] if accounting.is_in(folder) else []),
        [configuration.controller_of(cluster) for cluster in configuration.clusters_in(folder)],
        nodes,
        *([[rest.NAME]] if rest.is_in(folder) else []),
    ]


def kill_all(daemons: list[Daemon]) -> set[psutil.Process]:
    """Kill the daemons and all that they started, and return what was still there."""
    keepers = set(_running(daemons, words_before=len(_KEEP)))
    family = keepers | set(_running(daemons, words_before=0))
    for process in list(family):
        with suppress(psutil.Error):
            family.update(process.children(recursive=True))
    # Keepers end by themselves. Until then they catch what is forked while we kill.
    for process in family - keepers:
        with suppress(psutil.Error):
            process.kill()
    return family


def _running(daemons: list[Daemon], words_before: int) -> Iterator[psutil.Process]:
    """Yield the processes that have a daemon's user, and its command after so many other words."""
    users = {daemon.command: daemon.users for daemon in daemons}
    for pid in psutil.pids():
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            command = tuple(process.cmdline()[words_before:])
            if command in users and process.uids().real in users[command]:
                yield process
