"""A sandbox from start to stop."""

import os
import re
import secrets
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Self

from jsdl_lrms.testing.sandbox import configuration, daemons
from jsdl_lrms.testing.sandbox import folder as folders
from jsdl_lrms.testing.sandbox import rest as slurmrestd
from jsdl_lrms.testing.sandbox.daemons import Daemon
from jsdl_lrms.testing.sandbox.errors import Refused, SandboxError

PATIENCE_SECONDS = 60


class Sandbox:
    """A throwaway Slurm on loopback. `Sandbox.start()` makes one; `Sandbox(folder)` attaches to one."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = folders.locate(folder)
        if not folders.holds_sandbox(self.folder):
            raise Refused(f"there is no sandbox in {self.folder}")
        folders.check_ours(self.folder)
        self._daemons = daemons.of(self.folder)

    @classmethod
    def start(
        cls,
        folder: str | os.PathLike[str] | None = None,
        *,
        cpus: Sequence[int] = (16, 16, 16, 16),
        gpus: int = 0,
        smt: bool = False,
        settings: Sequence[str] = (),
        rest: bool = False,
        slurm: str | os.PathLike[str] | None = None,
    ) -> Self:
        """Start a sandbox in a new or empty folder, and return once all its nodes are idle.

        `cpus` has the cores of each node, n1 first. Every node gets `gpus` dummy GPUs. With `smt` the last
        node has two threads a core. `settings` are lines of slurm.conf, and override the defaults.
        With `rest` it has a slurmrestd too, which the profile rest.toml in its folder names.
        `slurm` is the prefix of a build of Slurm, to be used in place of the installed one.
        """
        cluster = configuration.Cluster(cpus, gpus, smt, settings, rest)
        build = None if slurm is None else Path(slurm).resolve()
        if build:
            daemons.check_build(build)
        daemons.check_installed(build, with_rest=rest)
        path = folders.locate(folder or Path(tempfile.gettempdir(), f"jsdl-sandbox-{secrets.token_hex(4)}"))
        folders.claim(path)
        sandbox = cls(path)
        try:
            configuration.write(path, cluster)
            if build:
                (path / daemons.BUILD_LINK).symlink_to(build)
            sandbox._daemons = daemons.of(path)
            for names in (["munged"], ["slurmctld"], cluster.nodes, [slurmrestd.NAME] if rest else []):
                sandbox._launch(names)
            sandbox._await(cluster.nodes, sandbox._is_idle)
        except BaseException:
            sandbox.stop()
            raise
        return sandbox

    @property
    def environment(self) -> dict[str, str]:
        """The variables that point Slurm's commands at this sandbox."""
        variables = {"SLURM_CONF": str(self.folder / "slurm.conf")}
        if build := daemons.build_of(self.folder):
            variables["PATH"] = os.pathsep.join([f"{build}/bin", *os.get_exec_path()])
        return variables

    def token(self, user: str | None = None) -> str:
        """A JWT for slurmrestd, by default the caller's own."""
        return slurmrestd.token(user, {"PATH": daemons.search_path(), **self.environment})

    def stop(self) -> None:
        """End every daemon and job, and delete every file. Stopping twice is harmless."""
        if not _eventually(lambda: not daemons.kill_all(self._daemons)):
            raise SandboxError(f"some processes of the sandbox in {self.folder} cannot be killed")
        folders.release(self.folder)

    def stop_daemon(self, name: str) -> None:
        """Shut down "slurmctld", or the slurmd of a node such as "n1". Running jobs go on."""
        daemon = self._daemon(name)
        found = daemon.find()
        for process in found:
            process.send(signal.SIGTERM)
        if not _eventually(lambda: not (daemon.find() or any(process.is_exiting() for process in found))):
            raise SandboxError(f"{name} did not stop")

    def start_daemon(self, name: str) -> None:
        """Start a stopped daemon again, with its saved state, and return once it can be used."""
        if self._daemon(name).find():
            return
        self._launch([name])
        if self._daemon("slurmctld").find():
            # A step that is launched before the controller has heard from its nodes waits a minute or more.
            nodes = [node for node in configuration.nodes_in(self.folder) if self._daemon(node).find()]
            self._await(nodes, self._has_registered)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _daemon(self, name: str) -> Daemon:
        known = {daemon.name: daemon for daemon in self._daemons}
        if name not in known:
            raise Refused(f"there is no daemon {name!r}, only {', '.join(known)}")
        return known[name]

    def _launch(self, names: list[str]) -> None:
        for name in names:
            self._daemon(name).start()
        self._await(names, Daemon.has_started)
        if slurmrestd.NAME in names:
            slurmrestd.open_to_all(self.folder)

    def _await(self, names: list[str], is_ready: Callable[[Daemon], bool]) -> None:
        for daemon in map(self._daemon, names):
            if not _eventually(partial(_is_ready_or_dead, daemon, is_ready)) or not daemon.find():
                raise SandboxError(f"{daemon.name} did not come up. Its log ends:\n{daemon.last_words()}")

    def _is_idle(self, node: Daemon) -> bool:
        return "State=IDLE" in self._describe(node).split()

    def _has_registered(self, node: Daemon) -> bool:
        return re.search(r"SlurmdStartTime=\d", self._describe(node)) is not None

    def _describe(self, node: Daemon) -> str:
        reply = subprocess.run(
            ["scontrol", "show", "node", node.name],
            env={"PATH": daemons.search_path(), **self.environment},
            capture_output=True,
            text=True,
        )
        return reply.stdout


def _is_ready_or_dead(daemon: Daemon, is_ready: Callable[[Daemon], bool]) -> bool:
    return not daemon.find() or is_ready(daemon)


def _eventually(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
