"""Ways to use a sandbox, and to look at it from outside."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pytest

from jsdl_lrms.testing import Sandbox

NOBODY = {"user": "nobody", "group": "nogroup", "extra_groups": []}
COMMAND = [sys.executable, "-c", "from jsdl_lrms.cli.sandbox import sandbox; sandbox()"]
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
as_each_user = pytest.mark.parametrize(
    "user", [pytest.param({}, id="self"), pytest.param(NOBODY, id="nobody", marks=needs_root)]
)


def call(*command, environment=None, **options) -> subprocess.CompletedProcess[str]:
    """Run a command with as little as a job inherits."""
    # Open MPI 5 does not start without a HOME.
    bare = {"PATH": "/usr/bin:/bin", "HOME": "/nonexistent", **(environment or {})}
    return subprocess.run(command, env=bare, cwd="/", capture_output=True, text=True, timeout=90, **options)


def slurm(sandbox: Sandbox, *command, **options) -> str:
    result = call(*command, environment=sandbox.environment, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited for a minute"
        time.sleep(0.02)


def processes_naming(folder: Path) -> set[int]:
    """Whoever has the folder in its command line or environment, as daemons and jobs do."""
    found = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if bytes(folder) in (process / "cmdline").read_bytes() + (process / "environ").read_bytes():
                found.add(int(process.name))
    return found


def is_alive(pid: int) -> bool:
    with suppress(OSError):
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    return False
