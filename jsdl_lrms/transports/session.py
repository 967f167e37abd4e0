"""Requests over ssh. One is sent only once the far side listens, so a failure before that is harmless."""

import logging
import os
import secrets
import select
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..model.errors import Unreachable
from .base import NoReply

_log = logging.getLogger(__name__)
_READY = b"jsdl-is-listening\n"
# All that the login shell reads. It means the same in sh, csh and fish.
_LISTENER = "exec bash --norc -c 'echo jsdl-is-listening; read -r loop; eval \"$loop\"'"
# Each request is a line with its size, and then its code. A session that is left idle ends.
_LOOP = b'while read -rt 300 size; do eval "$(head -c "$size")"; done\n'
_SECONDS_FOR_A_PERSON = 120
# sshd allows ten on a connection; beyond that, ssh would open another.
_MAX_SESSIONS = 4


@dataclass(frozen=True)
class Answer:
    code: int
    stdout: bytes
    stderr: bytes


class Sessions:
    """Sessions are used again, since each costs the login node a login, and a line in its log."""

    def __init__(self, ssh: Sequence[str]) -> None:
        self._ssh, self._idle = ssh, list[_Session]()
        self._places, self._connecting = threading.Semaphore(_MAX_SESSIONS), threading.Lock()

    def ask(self, code: str, what: str, timeout: float) -> Answer:
        """Runs bash code there."""
        with self._places:
            session = self._listening(timeout)
            try:
                answer = session.ask(code, what, timeout)
            except BaseException:
                session.close()
                raise
            self._idle.append(session)
            return answer

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _listening(self, timeout: float) -> "_Session":
        with suppress(IndexError):
            while not (session := self._idle.pop()).is_listening(timeout):
                session.close()
            return session
        # One at a time, or each of the first callers would make a connection.
        with self._connecting:
            return _Session(self._ssh, timeout)


class _Session:
    def __init__(self, ssh: Sequence[str], timeout: float) -> None:
        self._destination, self._owner, pipe = ssh[-1], os.getpid(), subprocess.PIPE
        # A file, since the shared connection outlives this session, and may keep it open.
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._ssh = subprocess.Popen([*ssh, _LISTENER], stdin=pipe, stdout=pipe, stderr=self._errors)
        assert self._ssh.stdin
        assert self._ssh.stdout
        self._to, self._from = self._ssh.stdin.fileno(), self._ssh.stdout.fileno()
        os.set_blocking(self._to, False)
        # Sent ahead of the first request.
        self._unsent = _LOOP
        try:
            self._await_listener(timeout)
        except BaseException:
            self.close()
            raise

    def ask(self, code: str, what: str, timeout: float) -> Answer:
        """Marks set the output apart from all else, and prove that it is whole."""
        mark = f"jsdl-{secrets.token_hex(8)}"
        # In braces, a request that arrives in part is a syntax error, and does nothing.
        run = f"said=$( (\n{code}\n) 2>&1 >&3 3>&- </dev/null; printf {mark}%d $?)"
        request = os.fsencode(f'{{ printf {mark}; {{ {run}; }} 3>&1; printf {mark}%s{mark}. "$said"; }}')
        unsent, self._unsent = memoryview(b"%s%d\n%s" % (self._unsent, len(request), request)), b""
        heard, deadline = bytearray(), time.monotonic() + timeout
        while not heard.endswith(f"{mark}.".encode()):
            left = deadline - time.monotonic()
            readable, writable = _ready(self._from, self._to if unsent else None, max(left, 0))
            if left <= 0:
                raise NoReply(f"{what} on {self._destination} did not answer within {timeout:g} s")
            with suppress(BlockingIOError, BrokenPipeError):
                unsent = unsent[os.write(self._to, unsent) :] if writable else unsent
            if readable and not (news := os.read(self._from, 2**20)):
                raise NoReply(f"the connection to {self._destination} was lost during {what}")
            heard += news if readable else b""
        _, stdout, stderr, status, _ = bytes(heard).split(mark.encode())
        return Answer(int(status), stdout, stderr)

    def is_listening(self, timeout: float) -> bool:
        """Whether it still answers, and is this process's and not its parent's."""
        with suppress(NoReply):
            return self._owner == os.getpid() and self.ask(":", "a request", timeout).code == 0
        return False

    def close(self) -> None:
        if self._owner == os.getpid():
            with self._errors, suppress(BrokenPipeError), self._ssh:
                self._ssh.kill()

    def _await_listener(self, timeout: float) -> None:
        attended = os.isatty(2) or "SSH_ASKPASS" in os.environ
        deadline = time.monotonic() + timeout + _SECONDS_FOR_A_PERSON * attended
        heard, shown = b"", 0
        while _READY not in heard:
            if time.monotonic() > deadline:
                raise Unreachable(f"ssh cannot reach {self._destination}: no answer in time")
            if _ready(self._from, None, 1)[0]:
                if not (news := os.read(self._from, 65536)):
                    raise Unreachable(f"ssh cannot reach {self._destination}: {self._complaint()}")
                heard = heard[-len(_READY) :] + news
            elif attended and (said := self._said()[shown:]):
                # A second factor may be waiting for the user to follow these words.
                _log.warning("ssh: %s", said.decode(errors="replace").strip())
                shown += len(said)

    def _complaint(self) -> str:
        try:
            self._ssh.wait(5)
        except subprocess.TimeoutExpired:
            return "it closed the session"
        lines = self._said().decode(errors="replace").strip().splitlines()
        said = " ".join(lines[-2:]) or "the session ended before bash could start there"
        return f"{said} Check the key by logging in with ssh" if "Host key verification" in said else said

    def _said(self) -> bytes:
        # ssh shares the file's position, so that must not move.
        return os.pread(self._errors.fileno(), os.fstat(self._errors.fileno()).st_size, 0)


def _ready(reader: int, writer: int | None, seconds: float) -> tuple[bool, bool]:
    """Waits until one can be read or the other written, and returns which can."""
    poll = select.poll()
    poll.register(reader, select.POLLIN)
    if writer is not None:
        poll.register(writer, select.POLLOUT)
    ready = dict(poll.poll(seconds * 1000))
    return reader in ready, writer in ready
