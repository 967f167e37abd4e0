"""One request over ssh. It is sent only once the far side listens, so a failure before that is harmless."""

import logging
import os
import secrets
import select
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

from ..model.errors import Unreachable
from .base import NoReply

_log = logging.getLogger(__name__)
_READY = b"jsdl-is-listening\n"
# All that the login shell reads. It means the same in sh, csh and fish.
_LISTENER = "exec bash --norc -c 'echo jsdl-is-listening; eval \"$(cat)\"'"
_SECONDS_FOR_A_PERSON = 120
# sshd allows ten on a connection; beyond that, ssh would open another.
_MAX_SESSIONS = 4


@dataclass(frozen=True)
class Answer:
    code: int
    stdout: bytes
    stderr: bytes


class Sessions:
    def __init__(self, ssh: Sequence[str]) -> None:
        self._ssh, self._destination = ssh, ssh[-1]
        self._places, self._connecting = threading.Semaphore(_MAX_SESSIONS), threading.Lock()

    def ask(self, code: str, what: str, timeout: float) -> Answer:
        """Runs bash code there. Marks set its output apart from banners, and prove that it is whole."""
        mark = f"jsdl-{secrets.token_hex(8)}"
        # In braces, a request that arrives in part is a syntax error, and does nothing.
        request = f"{{ printf {mark}; printf {mark} >&2; (\n{code}\n); printf {mark}%d{mark} $?; }}"
        # A file, since the shared connection outlives this call, and may keep it open.
        with self._places, tempfile.TemporaryFile() as errors, self._listening(errors, timeout) as ssh:
            try:
                output, _ = ssh.communicate(os.fsencode(request), timeout)
            except subprocess.TimeoutExpired:
                raise NoReply(f"{what} on {self._destination} did not answer within {timeout:g} s") from None
            finally:
                ssh.kill()
            stderr = _contents(errors).rpartition(mark.encode())[2]
        match output.split(mark.encode()):
            case [_, stdout, status, _]:
                return Answer(int(status), stdout, stderr)
        raise NoReply(f"the connection to {self._destination} was lost during {what}")

    def _listening(self, errors: IO[bytes], timeout: float) -> subprocess.Popen[bytes]:
        # One at a time, or each of the first callers would make a connection.
        with self._connecting:
            pipe = subprocess.PIPE
            ssh = subprocess.Popen([*self._ssh, _LISTENER], stdin=pipe, stdout=pipe, stderr=errors)
            try:
                self._await_listener(ssh, errors, timeout)
            except BaseException:
                with ssh:
                    ssh.kill()
                raise
            return ssh

    def _await_listener(self, ssh: subprocess.Popen[bytes], errors: IO[bytes], timeout: float) -> None:
        assert ssh.stdout
        attended = os.isatty(2) or "SSH_ASKPASS" in os.environ
        deadline = time.monotonic() + timeout + _SECONDS_FOR_A_PERSON * attended
        heard, shown = b"", 0
        while _READY not in heard:
            if time.monotonic() > deadline:
                raise Unreachable(f"ssh cannot reach {self._destination}: no answer in time")
            if select.select([ssh.stdout], [], [], 1)[0]:
                if not (news := os.read(ssh.stdout.fileno(), 65536)):
                    raise Unreachable(f"ssh cannot reach {self._destination}: {_complaint(ssh, errors)}")
                heard = heard[-len(_READY) :] + news
            elif attended and (said := _contents(errors)[shown:]):
                # A second factor may be waiting for the user to follow these words.
                _log.warning("ssh: %s", said.decode(errors="replace").strip())
                shown += len(said)


def _complaint(ssh: subprocess.Popen[bytes], errors: IO[bytes]) -> str:
    try:
        ssh.wait(5)
    except subprocess.TimeoutExpired:
        return "it closed the session"
    lines = _contents(errors).decode(errors="replace").strip().splitlines()
    said = " ".join(lines[-2:]) or "the session ended before bash could start there"
    return f"{said} Check the key by logging in with ssh" if "Host key verification" in said else said


def _contents(file: IO[bytes]) -> bytes:
    # ssh shares the file's position, so that must not move.
    return os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0)
