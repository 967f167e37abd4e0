"""A Slurm cluster in containers, with accounting. It needs Docker and the extra `containers`."""

import os
import secrets
import shlex
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Self

import tomli_w
from pytest_docker.plugin import get_docker_services

from ..launchers import OPEN_MPI
from .sandbox.errors import Refused, SandboxError

# Debian's releases, and the Slurm that each has.
RELEASES = {"bookworm": "22.05", "trixie": "24.11", "forky": "26.05"}
_FILES = Path(__file__).with_name("slurm-cluster").resolve()
_LOOPBACK = "127.0.0.1"
_USER, _TCSH_USER = "alice", "bob"
_USUAL_ID = 1000
_PATIENCE_SECONDS = 300
_STDERR = 2
# The daemons of Open MPI 6 would detach themselves, and Slurm would end them.
_STAY_ATTACHED = "--leave-session-attached"


class Containers:
    """`Containers.start()` makes a cluster. `site` is the profile that reaches its login node.

    `tcsh_site` reaches it as a user whose login shell is tcsh.
    """

    # Shared by the login node and the compute nodes, and not visible outside the containers.
    home = f"/home/{_USER}"
    # The queues run no job that does not name a QoS.
    qos = "standard"

    def __init__(self, compose: Sequence[str], folder: Path) -> None:
        self._compose, self._folder = compose, folder
        self.site, self.tcsh_site = folder / "site.toml", folder / "tcsh-site.toml"

    @classmethod
    @contextmanager
    def start(
        cls, release: str = "bookworm", *, cgroups: bool = False, shared: str | os.PathLike[str] | None = None
    ) -> Iterator[Self]:
        """Builds the image, and yields once every service is healthy. Only the image outlasts the block.

        The build prints its progress on standard error.
        With `cgroups` the kernel enforces memory limits, for which the nodes get SYS_ADMIN.
        `shared` is a folder of this machine that the cluster gets under the same path.
        """
        if release not in RELEASES:
            raise Refused(f"there is no release {release!r}, only {', '.join(RELEASES)}")
        compose, project = _compose_command(release, cgroups, shared), f"jsdl-{secrets.token_hex(4)}"
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=f"{project}-")))
            cluster = cls([*compose, f"--project-name={project}"], folder)
            _output("env", "docker", "compose", "ls")
            if subprocess.run(
                [*cluster._compose, "build"], stdin=subprocess.DEVNULL, stdout=_STDERR
            ).returncode:
                raise SandboxError("the image could not be built; the cause is on standard error")
            # pytest-docker would leave a cluster behind that came up only in part.
            stack.callback(cluster.compose, "down", "--volumes")
            try:
                stack.enter_context(get_docker_services(shlex.join(compose), [], project, ["up --wait"], []))
            except Exception as error:
                logs = cluster.compose("logs", "--tail=10")
                raise SandboxError(f"the containers did not come up: {str(error)[-3000:]}\n{logs}") from None
            cluster._write_site()
            yield cluster

    def compose(self, *arguments: str) -> str:
        """Runs `docker compose` for this cluster, as in `compose("kill", "n3")`, and returns its output."""
        return _output(*self._compose, *arguments)

    def run(self, service: str, *argv: str, user: str = "root") -> str:
        """Runs a command in a container, and returns its output."""
        return self.compose("exec", "-T", f"--user={user}", service, *argv)

    @property
    def rest_url(self) -> str:
        """The address of slurmrestd."""
        return f"http://{_LOOPBACK}:{self._port('rest', 6820)}"

    def token(self, user: str = _USER) -> str:
        """Return a JWT for slurmrestd, which lasts half an hour."""
        return self.run("login", "scontrol", "token", f"username={user}").strip().removeprefix("SLURM_JWT=")

    def _port(self, service: str, port: int) -> int:
        return int(self.compose("port", service, str(port)).rpartition(":")[2])

    def _write_site(self) -> None:
        key, known_hosts = self._folder / "key", self._folder / "known_hosts"
        key.touch(0o600)
        key.write_text(self.run("login", "cat", f"/keys/{_USER}"))
        known_hosts.write_text(f"login {self.run('login', 'cat', '/keys/host.pub')}")
        settings = {
            "Port": self._port("login", 22),
            "HostKeyAlias": "login",
            "UserKnownHostsFile": f'"{known_hosts}"',
            "IdentityFile": f'"{key}"',
            "IdentitiesOnly": "yes",
            "BatchMode": "yes",
        }
        options = ["-F", "none", *(f"-o{name}={value}" for name, value in settings.items())]
        profile: dict[str, object] = {
            "backend": "slurm",
            "ssh": f"{_USER}@{_LOOPBACK}",
            "ssh_options": options,
            "defaults": {"qos": self.qos},
        }
        # forky's Slurm is built without PMIx.
        if "pmix" not in self.run("login", "sh", "-c", "srun --mpi=list 2>&1"):
            profile["launchers"] = {"OpenMPI": {"command": [*OPEN_MPI.command, _STAY_ATTACHED]}}
        self.site.write_text(tomli_w.dumps(profile))
        self.tcsh_site.write_text(tomli_w.dumps(profile | {"ssh": f"{_TCSH_USER}@{_LOOPBACK}"}))


def _compose_command(release: str, cgroups: bool, shared: str | os.PathLike[str] | None) -> list[str]:
    variables = {"DEBIAN_RELEASE": release, "MEMORY_LIMITS": "nothing", "USER_ID": _USUAL_ID}
    files = ["compose.yaml"]
    if cgroups:
        variables |= {"MEMORY_LIMITS": "cgroups"}
        files += ["cgroups.yaml"]
    if shared:
        # So that the caller and the jobs can read each other's files. The user never becomes root.
        variables |= {"SHARED_FOLDER": Path(shared).absolute(), "USER_ID": os.getuid() or _USUAL_ID}
        files += ["shared.yaml"]
    settings = (f"{name}={value}" for name, value in variables.items())
    return ["env", *settings, "docker", "compose", *(f"--file={_FILES / name}" for name in files)]


def _output(*argv: str) -> str:
    done = subprocess.run(
        argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=_PATIENCE_SECONDS
    )
    if done.returncode:
        raise SandboxError(f"{shlex.join(argv)} failed: {(done.stderr or done.stdout).strip()}")
    return done.stdout
