"""A sandbox from start to stop."""

import os
import re
import secrets
import subprocess
import tempfile
import time
from collections import ChainMap
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Self

import psutil

from jsdl_lrms.testing.sandbox import accounting as slurmdbd
from jsdl_lrms.testing.sandbox import caching, configuration, daemons, lmod
from jsdl_lrms.testing.sandbox import folder as folders
from jsdl_lrms.testing.sandbox import rest as slurmrestd
from jsdl_lrms.testing.sandbox.daemons import Daemon
from jsdl_lrms.testing.sandbox.errors import Refused, SandboxError
from jsdl_lrms.testing.sandbox.presets import Preset, named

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
        accounting: bool = False,
        second_cluster: bool = False,
        presets: Sequence[str | Preset] = (),
    ) -> Self:
        """Start a sandbox in a new or empty folder, and return once all its nodes are idle.

        `cpus` has the cores of each node, n1 first. Every node gets `gpus` dummy GPUs. With `smt` the last
        node has two threads a core. `settings` are lines of slurm.conf, and override the defaults.
        With `rest` it has a slurmrestd too, which the profile rest.toml in its folder names.
        `slurm` is the prefix of a build of Slurm, to be used in place of the installed one.
        With `accounting` it has a slurmdbd, and with `second_cluster` also the cluster beta, which shares it.
        `presets` are habits of real sites, each a name or a `Preset`.
        """
        if isinstance(presets, str):
            raise Refused("presets is a list of names, not one string")
        habits = [named(preset) for preset in presets]
        habits = [preset for place, preset in enumerate(habits) if preset not in habits[:place]]
        cluster = configuration.Cluster(cpus, gpus, smt, settings, rest, habits)
        calls = [call for preset in habits for call in preset.sacctmgr]
        second_cluster = second_cluster or any(preset.second_cluster for preset in habits)
        accounting = accounting or second_cluster or bool(calls)
        caches = any(preset.caching_store for preset in habits)
        build = None if slurm is None else Path(slurm).resolve()
        if build:
            daemons.check_build(build)
        parts = ((slurmrestd.PACKAGES, rest), (slurmdbd.PACKAGES, accounting), (caching.PACKAGES, caches))
        daemons.check_installed(build, ChainMap(*(packages for packages, is_used in parts if is_used)))
        path = folders.locate(folder or Path(tempfile.gettempdir(), f"jsdl-sandbox-{secrets.token_hex(4)}"))
        folders.claim(path)
        sandbox = cls(path)
        try:
            configuration.write(path, cluster, with_accounting=accounting, with_second=second_cluster)
            if build:
                (path / daemons.BUILD_LINK).symlink_to(build)
            if any(preset.lmod for preset in habits):
                lmod.link(path)
            if caches:
                caching.make(path, configuration.nodes_in(path))
            if accounting:
                slurmdbd.make_database(path, daemons.search_path())
            configuration.write_profile(sandbox.site, habits, sandbox._for_slurm)
            sandbox._start_daemons(calls)
        except BaseException:
            sandbox.stop()
            raise
        return sandbox

    @property
    def environment(self) -> dict[str, str]:
        """The variables that point Slurm's commands at this sandbox, and that its Lmod needs."""
        return self._for_slurm | lmod.environment(self.folder)

    @property
    def site(self) -> Path:
        """A site profile that leads to this sandbox, with the settings that its presets call for."""
        return self.folder / "site.toml"

    def token(self, user: str | None = None) -> str:
        """A JWT for slurmrestd, by default the caller's own."""
        return slurmrestd.token(user, self._for_commands)

    def stop(self) -> None:
        """End every daemon and job, and delete every file. Stopping twice is harmless."""
        if not _eventually(lambda: not daemons.kill_all(self._daemons)):
            raise SandboxError(f"some processes of the sandbox in {self.folder} cannot be killed")
        for daemon in self._daemons:
            if daemon.is_bindfs:
                caching.unmount(self.folder, daemon.name)
        folders.release(self.folder)

    def stop_daemon(self, name: str) -> None:
        """Shut down "slurmctld", "slurmdbd", or the slurmd of a node such as "n1". Running jobs go on."""
        daemon = self._daemon(name)
        found = daemon.find()
        for process in found:
            with suppress(psutil.NoSuchProcess):
                process.terminate()
        if not _eventually(lambda: not (daemon.find() or any(process.is_running() for process in found))):
            raise SandboxError(f"{name} did not stop")

    def start_daemon(self, name: str) -> None:
        """Start a stopped daemon again, with its saved state, and return once it can be used."""
        if self._daemon(name).find():
            return
        self._launch([name])
        cluster = configuration.cluster_of(name)
        if self._daemon(configuration.controller_of(cluster)).find():
            # A step that is launched before the controller has heard from its nodes waits a minute or more.
            nodes = [
                node
                for node in configuration.nodes_in(self.folder)
                if configuration.cluster_of(node) == cluster and self._daemon(node).find()
            ]
            self._await(nodes, self._has_registered)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def _for_slurm(self) -> dict[str, str]:
        variables = {"SLURM_CONF": str(self.folder / "slurm.conf")}
        if build := daemons.build_of(self.folder):
            variables["PATH"] = os.pathsep.join([f"{build}/bin", *os.get_exec_path()])
        return variables

    @property
    def _for_commands(self) -> dict[str, str]:
        return {"PATH": daemons.search_path(), **self._for_slurm}

    def _start_daemons(self, sacctmgr: Sequence[str]) -> None:
        self._daemons = daemons.of(self.folder)
        for names in daemons.stages(self.folder):
            self._launch(names)
            if slurmdbd.NAME in names:
                slurmdbd.fill(configuration.clusters_in(self.folder), sacctmgr, self._for_commands)
        self._await(configuration.nodes_in(self.folder), self._is_idle)
        controllers = map(configuration.controller_of, configuration.clusters_in(self.folder))
        self._await(list(controllers), self._has_met_its_siblings)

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
        return "State=IDLE" in self._show(node, "node", node.name).split()

    def _has_registered(self, node: Daemon) -> bool:
        return re.search(r"SlurmdStartTime=\d", self._show(node, "node", node.name)) is not None

    def _has_met_its_siblings(self, controller: Daemon) -> bool:
        """In a federation, a job that is submitted before that may never reach the other cluster."""
        return "Synced:No" not in self._show(controller, "federation")

    def _show(self, daemon: Daemon, *what: str) -> str:
        reply = subprocess.run(
            ["scontrol", "show", *what],
            env=self._for_commands | {"SLURM_CONF": f"{daemon.conf_folder}/slurm.conf"},
            capture_output=True,
            text=True,
        )
        return reply.stdout


def _is_ready_or_dead(daemon: Daemon, is_ready: Callable[[Daemon], bool]) -> bool:
    return is_ready(daemon) or not daemon.find()


def _eventually(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
