"""A cluster's login node, through OpenSSH's client. It needs only bash, grep and coreutils there."""

import base64
import os
import secrets
import shlex
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from ..model.cluster import Identity
from ..model.errors import Unreachable
from . import openssh
from .base import PIECE_SIZE, NoReply, Reply, Transport
from .session import Answer, Sessions

# The far side stops a command that is late. We wait longer, to hear what it said and to know that it is gone.
_EXTRA_SECONDS = 10
_KILLED = 137


class SshTransport(Transport):
    """`close` ends its sessions. The connection lasts, so that the next command needs no second factor."""

    poll_interval = 0.5

    def __init__(self, destination: str, options: Sequence[str], timeout: int) -> None:
        openssh.check_destination(destination)
        self._destination, self._options, self._timeout = destination, options, timeout
        self._lock = threading.Lock()

    def run(
        self, argv: Sequence[str], environment: Mapping[str, str], timeout: float, stdin: str = ""
    ) -> Reply:
        variables = [f"{name}={value}" for name, value in environment.items()]
        words, began = ("run", timeout, stdin, len(variables), *variables, *argv), time.monotonic()
        answer = self._ask(words, argv[0], timeout + _EXTRA_SECONDS)
        stdout, stderr = answer.stdout.decode(errors="replace"), answer.stderr.decode(errors="replace")
        if not stdout.startswith("+"):
            raise Unreachable(f"cannot run {argv[0]} on {self._destination}: {stderr.strip()}")
        if answer.code == _KILLED and time.monotonic() - began >= timeout:
            raise NoReply(f"{argv[0]} on {self._destination} did not answer within {timeout:g} s", stderr)
        return Reply(answer.code, stdout[1:], stderr)

    def environment(self) -> Mapping[str, str]:
        return dict(self._login_environment)

    def identity(self) -> Identity:
        user, group = os.fsdecode(self._call("asking who you are", "identity")).splitlines()
        return Identity(user=user, group=group)

    def directory(self) -> str:
        return self._login_environment["HOME"]

    def read(self, paths: Sequence[str]) -> list[bytes | None]:
        contents: list[bytes | None] = []
        pieces = []
        for piece in self._call("reading files", "read_files", *paths).split(b"\0")[:-1] if paths else ():
            pieces.append(piece[1:])
            if not piece.startswith(b"+"):
                contents.append(b"\0".join(pieces) if piece.startswith(b"=") else None)
                pieces = []
        return contents

    def read_part(self, path: str, offset: int, most: int) -> tuple[bytes, int]:
        data, _, size = self._call(f"reading {path}", "read_part", path, offset, most).rpartition(b"\n")
        return data, int(size or 0)

    def write(self, path: str, data: bytes) -> None:
        self.write_pieces(path, [data])

    def write_pieces(self, path: str, pieces: Iterable[bytes], *, is_program: bool = False) -> None:
        draft, data = f"{path.rpartition('/')[0]}/.draft-{secrets.token_hex(8)}", bytearray()
        for piece in pieces:
            if len(data) >= PIECE_SIZE:
                self._call(f"writing {path}", "append", draft, base64.b64encode(data).decode())
                data.clear()
            data += piece
        mode = "700" if is_program else "600"
        self._call(f"writing {path}", "append", draft, base64.b64encode(data).decode(), path, mode)

    def forget_absence(self, paths: Sequence[str]) -> None:
        self._call("looking for files", "forget_absence", *paths)

    def remove(self, folder: str) -> None:
        self._call(f"removing {folder}", "remove", folder)

    def close(self) -> None:
        if sessions := vars(self).get("_sessions"):
            sessions.close()

    @cached_property
    def _login_environment(self) -> dict[str, str]:
        """A command over ssh gets no login shell, and so would lack the PATH that has the scheduler."""
        line = self._call("logging in", "login_environment", secrets.token_hex(8))
        variables = os.fsdecode(base64.b64decode(line.partition(b" ")[2])).split("\0")
        found = dict(each.split("=", 1) for each in variables if "=" in each)
        if "HOME" not in found:
            raise Unreachable(f"the login shell on {self._destination} finds no base64, or sets no HOME")
        return found

    @cached_property
    def _sessions(self) -> Sessions:
        return Sessions(openssh.command(self._destination, self._options, self._timeout))

    @cached_property
    def _functions(self) -> str:
        return Path(__file__).with_name("remote.bash").read_text()

    def _call(self, what: str, *words: object) -> bytes:
        answer = self._ask(words, what, self._timeout)
        if answer.code:
            said = answer.stderr.decode(errors="replace").strip()
            raise Unreachable(f"{what} on {self._destination} failed: {said}")
        return answer.stdout

    def _ask(self, words: Sequence[object], what: str, timeout: float) -> Answer:
        with self._lock:
            sessions = self._sessions
        return sessions.ask(f"{self._functions}\n{' '.join(map(_word, words))}", what, timeout)


def _word(value: object) -> str:
    text = str(value)
    if "\0" in text:
        raise ValueError("embedded null byte")
    return shlex.quote(text)
