"""What a sandbox needs for slurmrestd, which listens on a Unix socket in its folder and takes only JWTs."""

import os
import pwd
import re
import socket
import stat
import subprocess
from collections.abc import Mapping
from pathlib import Path

from jsdl_lrms.testing.sandbox import accounting
from jsdl_lrms.testing.sandbox.errors import SandboxError

NAME = "slurmrestd"
PACKAGES = {NAME: "slurmrestd slurm-wlm-jwt-plugin"}
_KEY, _SOCKET = "state/jwt.key", "rest/socket"
_TOKEN_SECONDS = 30 * 86400


def is_in(folder: Path) -> bool:
    return (folder / _KEY).exists()


def url(folder: Path) -> str:
    return f"unix:{folder / _SOCKET}"


def settings(folder: Path) -> list[str]:
    return ["AuthAltTypes=auth/jwt", f"AuthAltParameters=jwt_key={folder / _KEY}"]


def write_key(folder: Path) -> None:
    (folder / _KEY).touch(0o600, exist_ok=False)
    (folder / _KEY).write_bytes(os.urandom(32))


def account() -> pwd.struct_passwd:
    """slurmrestd will not run as root."""
    return pwd.getpwuid(os.geteuid()) if os.geteuid() else pwd.getpwnam("nobody")


def command(folder: Path) -> tuple[str, ...]:
    as_user = () if os.geteuid() else ("-u", str(account().pw_uid), "-g", str(account().pw_gid))
    return (NAME, *as_user, "-a", "rest_auth/jwt", "-f", f"{folder}/daemons.conf", url(folder))


def prepare(folder: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """Clears the way for a start, and returns the variables that it needs beyond `environment`."""
    place = (folder / _SOCKET).parent
    place.mkdir(exist_ok=True)
    place.chmod(0o755)
    os.chown(place, account().pw_uid, -1)
    (folder / _SOCKET).unlink(missing_ok=True)
    # Only root may unshare. Anyone else's slurmrestd can only run as they do, and so as SlurmUser.
    waived = "disable_unshare_files,disable_unshare_sysv" + (",disable_user_check" if os.geteuid() else "")
    variables = {
        "SLURM_JWT": "daemon",
        "SLURMRESTD_SECURITY": waived,
    }
    if accounting.is_in(folder):
        return variables
    version = subprocess.run([NAME, "-V"], env={**environment, **variables}, capture_output=True, text=True)
    # Left to itself it also loads the part for accounting, and ends for want of a database.
    is_old = re.search(r"\b(22\.|23\.02)", version.stdout)
    return variables | {"SLURMRESTD_OPENAPI_PLUGINS": "openapi/v0.0.38" if is_old else "openapi/slurmctld"}


def listens(folder: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(folder / _SOCKET)) == 0


def open_to_all(folder: Path) -> None:
    """The sandbox's folder and the token say who may call, as for its commands."""
    # Taken back first, so that nobody can put a link in the socket's place.
    os.chown((folder / _SOCKET).parent, os.geteuid(), -1)
    if not stat.S_ISSOCK((folder / _SOCKET).lstat().st_mode):
        raise SandboxError(f"{folder / _SOCKET} is not slurmrestd's socket")
    (folder / _SOCKET).chmod(0o666)


def token(user: str | None, environment: Mapping[str, str]) -> str:
    argv = ["scontrol", "token", f"lifespan={_TOKEN_SECONDS}", *([f"username={user}"] if user else [])]
    reply = subprocess.run(argv, env=environment, capture_output=True, text=True)
    if not reply.stdout.startswith("SLURM_JWT="):
        raise SandboxError(f"Slurm gave no token; was the sandbox started with rest? {reply.stderr.strip()}")
    return reply.stdout.removeprefix("SLURM_JWT=").strip()


def write_profile(folder: Path) -> None:
    (folder / "rest.toml").write_text(f'backend = "slurm"\ninterface = "rest"\nrest_url = "{url(folder)}"\n')
    (folder / "rest.toml").chmod(0o644)
