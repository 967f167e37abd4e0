"""This machine, with pyslurm in a process of its own.

In ours, libslurm could end the program, would keep every thread waiting during a call, could not be timed
out, would serve one slurm.conf only, and would hand each job our SLURM_* variables, a token among them.
"""

import json
import re
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from contextlib import ExitStack
from importlib import metadata
from pathlib import Path
from typing import Any
from weakref import finalize

from ....model.errors import Unreachable
from ....transports.base import NoReply
from ....transports.local import LocalTransport

_WORKER = Path(__file__).with_name("pyslurm_worker.py")
_USUAL_CONFIGURATIONS = ("/etc/slurm/slurm.conf", "/run/slurm/conf/slurm.conf")


class PyslurmTransport(LocalTransport):
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._worker: _Worker | None = None

    def call(self, environment: Mapping[str, str], timeout: float, *request: object) -> dict[str, Any]:
        """Raises `NoReply` if the call may have had its effect."""
        with self._lock:
            if not (self._worker and self._worker.is_alive()):
                self._check(environment, timeout)
                self._worker = _Worker(environment, timeout)
            return self._worker.ask(request, timeout)

    def close(self) -> None:
        with self._lock:
            if self._worker:
                self._worker.stop()

    def _check(self, environment: Mapping[str, str], timeout: float) -> None:
        try:
            own = metadata.version("pyslurm")
        except metadata.PackageNotFoundError:
            raise Unreachable("pyslurm is not installed; build the one for your release of Slurm") from None
        # Without a file, libslurm would search DNS, or wait a minute for it.
        places = [environment["SLURM_CONF"]] if "SLURM_CONF" in environment else _USUAL_CONFIGURATIONS
        if "SLURM_CONF_SERVER" not in environment and not any(Path(place).is_file() for place in places):
            raise Unreachable(
                f"pyslurm needs Slurm's configuration, and there is no {places[0]}; set SLURM_CONF"
            )
        reply = self.run(("sinfo", "--version"), environment, timeout)
        if reply.code:
            raise Unreachable(f"pyslurm cannot use Slurm's configuration: {reply.stderr.strip()}")
        if _release(own) != _release(reply.stdout):
            cause = f"pyslurm {own} does not match {reply.stdout.strip()}"
            raise Unreachable(f"{cause}; build the one for that release of Slurm")


class _Worker:
    def __init__(self, environment: Mapping[str, str], timeout: float) -> None:
        held = ExitStack()
        self.stop = finalize(self, held.close)
        self._remarks = held.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._socket, theirs = map(held.enter_context, socket.socketpair())
        self._replies = held.enter_context(self._socket.makefile("rb"))
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", _WORKER],
                env=environment,
                stdin=theirs.fileno(),
                stdout=self._remarks,
                stderr=self._remarks,
                start_new_session=True,
            )
        held.callback(self._process.wait)
        held.callback(self._process.kill)
        try:
            self.ask(["ready"], timeout)
        except NoReply as error:
            raise Unreachable(f"pyslurm cannot be loaded: {error}") from None

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: object, timeout: float) -> dict[str, Any]:
        try:
            self._socket.settimeout(timeout)
            self._socket.sendall(f"{json.dumps(request)}\n".encode())
            return dict(json.loads(self._replies.readline()))
        except BaseException as error:
            # A late reply must not be taken for that of the next call.
            self._remarks.seek(0)
            last_words = self._remarks.read().decode(errors="replace").strip().rpartition("\n")[2]
            self.stop()
            if isinstance(error, TimeoutError):
                raise NoReply(f"pyslurm did not answer within {timeout:g} s") from None
            if isinstance(error, OSError | ValueError):
                raise NoReply(f"pyslurm's process ended: {last_words or 'it said nothing'}") from None
            raise


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]
