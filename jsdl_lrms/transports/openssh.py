"""The command line of OpenSSH's client, for one shared connection with a checked host key."""

import hashlib
import os
import re
import stat
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .. import files
from ..model.errors import Unreachable, refusal

# Narrow, since ssh may put parts of it into the shell command of a ProxyCommand.
_DESTINATION = re.compile(r"[\w\[][\w.@:%/\[\]+-]*")
_IDLE_SECONDS = 600
# Settings for a person's sessions, which would spoil ours.
_PLAIN_SESSION = ("RequestTTY=no", "RemoteCommand=none", "ClearAllForwardings=yes", "ForwardX11=no")


def check_destination(destination: str) -> None:
    if not _DESTINATION.fullmatch(destination):
        mend = "give HOST or USER@HOST, and put options in ssh_options"
        raise refusal(f"{destination!r} is not a destination for ssh", mend)


def command(destination: str, options: Sequence[str], timeout: int) -> list[str]:
    """Of two values for a setting ssh takes the first, and reads its files last."""
    plain = _flags(*_PLAIN_SESSION)
    configuration = _configuration(["ssh", "-G", *plain, *options, "--", destination], timeout)
    settings = dict(line.partition(" ")[::2] for line in configuration.splitlines())
    checking = "yes" if settings.get("stricthostkeychecking") in ("true", "yes") else "ask"
    first = _flags(f"StrictHostKeyChecking={checking}", "NoHostAuthenticationForLocalhost=no")
    # A connection that the user shares already has passed the second factor.
    sharing = [] if "controlpath" in settings else ["-S", _socket(configuration)]
    defaults = [
        f"{name}={value}"
        for name, replaced, value in (
            # With `yes`, every command would connect anew.
            ("ControlMaster", ("false", "true"), "auto"),
            ("ControlPersist", ("no",), _IDLE_SECONDS),
            ("ConnectTimeout", ("none",), timeout),
            ("ServerAliveInterval", ("0",), 15),
        )
        if settings.get(name.lower(), replaced[0]) in replaced
    ]
    return ["ssh", *plain, *first, *_flags(*defaults), *options, *sharing, "--", destination]


def _flags(*settings: str) -> list[str]:
    return [f"-o{setting}" for setting in settings]


def _configuration(argv: Sequence[str], timeout: int) -> str:
    try:
        done = subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=timeout
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unreachable(f"cannot run ssh: {error}") from None
    if done.returncode:
        said = done.stderr.strip().partition("\n")[0]
        raise Unreachable(f"ssh cannot use ssh_options or its configuration: {said}")
    return done.stdout


def _socket(configuration: str) -> str:
    """Named after all the settings, so that a connection is never used with another key or proxy."""
    folder = Path(os.environ.get("XDG_RUNTIME_DIR") or tempfile.gettempdir(), f"jsdl-ssh-{os.getuid()}")
    with files.reaching(folder):
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
    if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o077:
        mend = "remove it, or set XDG_RUNTIME_DIR to a folder of your own"
        raise Unreachable(f"{folder} is not a folder that only you can enter; {mend}")
    return str(folder / hashlib.sha256(configuration.encode()).hexdigest()[:16]).replace("%", "%%")
