"""The ways to reach Slurm, and how a request on each is lost or delayed."""

import json
import os
import pickle
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, ClassVar

from jsdl_lrms.backends.slurm.native.connections import Connections
from jsdl_lrms.testing import Sandbox
from jsdl_lrms.testing.sandbox import rest
from jsdl_lrms.transports.base import NoReply, Reply, Transport
from jsdl_lrms.transports.local import LocalTransport
from jsdl_lrms.transports.session import Sessions
from jsdl_lrms.transports.ssh import SshTransport
from tests.transports.server import Server

from .troubles import BACKLOG, DISK, Mishap, Saboteur, Verb, die

_REAL = '"$0" "$@" >/dev/null'
_TIMED_OUT = 'echo "$0: error: Socket timed out on send/recv operation" >&2; exit 1'
_VERBS: dict[str, Verb] = {"sbatch": "submit", "squeue": "query", "scancel": "cancel"}
_FULL = {"errors": [{"error": "Resource temporarily unavailable", "error_code": 11, "error_number": 11}]}


class Commands:
    transport: ClassVar[type[Transport]] = LocalTransport

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox

    @contextmanager
    def opened(self) -> Iterator[dict[str, object]]:
        """Gives the settings of a profile that leads this way."""
        yield {}

    def spoil(self, saboteur: Saboteur) -> None:
        """From now on, this process's requests meet the saboteur."""
        real = self.transport.run

        def run(transport: Transport, argv: Sequence[str], *others: Any, **named: Any) -> Reply:
            mishap = saboteur.mishap("release" if "release" in argv else _VERBS.get(argv[0]))
            stand_in = ["bash", "-c", self._stand_ins()[mishap]] if mishap else []
            reply = real(transport, [*stand_in, *argv], *others, **named)
            return die() if mishap == "killed" else reply

        self.transport.run = run

    def deliver(self, request: Path) -> None:
        """Hands Slurm a request that was delayed, as the user who sent it."""
        sender = request.stat()
        subprocess.run(["sbatch", "--quiet", request], user=sender.st_uid, group=sender.st_gid, check=False)

    def _stand_ins(self) -> Mapping[Mishap, str]:
        """The code that runs in the place of a command, which it knows as $0."""
        return {
            "request delayed": f'cat >"$(mktemp -p {BACKLOG.absolute()})"; {_TIMED_OUT}',
            "request dropped": _TIMED_OUT,
            "reply dropped": f"{_REAL}; {_TIMED_OUT}",
            "reply delayed": f"{_REAL}; exec sleep 600",
            "cut off": f"{_REAL}; kill -KILL $$",
            "killed": _REAL,
            "queue limit": "echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1",
        }


class Ssh(Commands):
    transport = SshTransport

    @contextmanager
    def opened(self) -> Iterator[dict[str, object]]:
        self._server, self._cutter = Server(Path.cwd()), Path("cut").absolute()
        self._server.log_in_with(**self._sandbox.environment)
        os.mkfifo(self._cutter)
        self._cutter.chmod(0o666)
        threading.Thread(target=self._cut_when_asked, daemon=True).start()
        # The socket of the shared connection goes there.
        os.environ["XDG_RUNTIME_DIR"] = str(Path.cwd())
        folders = str(DISK.absolute() / "jobs")
        try:
            yield {"ssh": "cluster", "ssh_options": self._server.options, "job_folders": folders}
        finally:
            self._cutter.write_text("")
            self._server.stop()

    def spoil(self, saboteur: Saboteur) -> None:
        super().spoil(saboteur)
        real = Sessions.ask
        Sessions.ask = lambda *arguments: saboteur.step() or real(*arguments)

    def _stand_ins(self) -> Mapping[Mishap, str]:
        return {**super()._stand_ins(), "cut off": f"{_REAL}; echo >{self._cutter}; exec sleep 600"}

    def _cut_when_asked(self) -> None:
        while self._cutter.read_text():
            self._server.cut()


class Rest(Commands):
    @contextmanager
    def opened(self) -> Iterator[dict[str, object]]:
        os.environ["SLURM_JWT"] = self._sandbox.token()
        yield {"interface": "rest", "rest_url": rest.url(self._sandbox.folder)}

    def spoil(self, saboteur: Saboteur) -> None:
        real = Connections.request

        def request(
            connections: Connections,
            method: str,
            path: str,
            headers: Mapping[str, str],
            body: bytes,
            timeout: float,
        ) -> tuple[int, bytes]:
            saboteur.step()
            mishap = saboteur.mishap(_verb_of(method, path))
            if mishap == "queue limit":
                return 500, json.dumps(_FULL).encode()
            if mishap == "request delayed":
                with tempfile.NamedTemporaryFile("wb", dir=BACKLOG, delete=False) as file:
                    pickle.dump((method, path, headers, body), file)
            elif mishap != "request dropped":
                response = real(connections, method, path, headers, body, timeout)
            if mishap == "killed":
                die()
            if mishap == "reply delayed":
                time.sleep(timeout)
            if mishap:
                raise NoReply(mishap)
            return response

        Connections.request = request

    def deliver(self, request: Path) -> None:
        # A client that was killed may have left it empty.
        if kept := request.read_bytes():
            with closing(Connections(rest.url(self._sandbox.folder), None)) as connections:
                connections.request(*pickle.loads(kept), 60)


def _verb_of(method: str, url: str) -> Verb | None:
    if method == "GET":
        return "query" if "/jobs" in url else None
    return "cancel" if method == "DELETE" else "submit" if "submit" in url else "release"


ROUTES = {"commands": Commands, "ssh": Ssh, "slurmrestd": Rest}
