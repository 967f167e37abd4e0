"""What can go wrong in one call, and how it is brought about."""

import os
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

DISK, BALLAST, BACKLOG = Path("disk"), Path("disk/ballast"), Path("backlog")
Verb = Literal["submit", "query", "release", "cancel"]
# What becomes of one request to the scheduler.
Mishap = Literal[
    "request delayed", "request dropped", "reply dropped", "reply delayed", "cut off", "killed", "queue limit"
]
REPLIES: dict[str, dict[Verb, Mishap]] = {
    "request delayed": {"submit": "request delayed"},
    "reply dropped": {"submit": "reply dropped"},
    "killed before the reply": {"submit": "killed"},
    "cut off before the reply": {"submit": "cut off"},
    "release dropped": {"release": "request dropped"},
    "reply dropped, no queries": {"submit": "reply dropped", "query": "request dropped"},
    "request dropped": {"submit": "request dropped"},
    "queue limit": {"submit": "queue limit"},
    "queue limit, cancel dropped": {"submit": "queue limit", "cancel": "request dropped"},
    "reply delayed": {"submit": "reply delayed"},
}
# Python announces each of these before it happens.
_EFFECTS = {"os.mkdir", "os.rename", "os.link", "os.symlink", "os.remove", "os.rmdir", "subprocess.Popen"}


@dataclass(frozen=True)
class Trouble:
    """A step is anything by which the client changes a file, runs a program or sends a request, from 0."""

    kill_at: int | None = None
    fill_at: int | None = None
    reply: str | None = None
    # So many of the call's jobs and arrays are submitted before the trouble with replies begins.
    spared: int = 0
    controller_down: bool = False
    # Whether a second process makes the same call at the same time.
    concurrent: bool = False


class Saboteur:
    """Brings a trouble on this process, for the rest of its life."""

    def __init__(self, trouble: Trouble) -> None:
        self._trouble, self.steps, self._submits, self._busy = trouble, 0, 0, False
        sys.addaudithook(self._hear)

    def step(self) -> None:
        self._busy = True
        if self.steps == self._trouble.kill_at:
            die()
        if self.steps == self._trouble.fill_at:
            _fill_disk()
        self.steps, self._busy = self.steps + 1, False

    def mishap(self, verb: Verb | None) -> Mishap | None:
        """Returns what is to become of the request that is about to be sent."""
        self._submits += verb == "submit"
        if verb and self._trouble.reply and self._submits > self._trouble.spared:
            return REPLIES[self._trouble.reply].get(verb)
        return None

    def _hear(self, event: str, arguments: tuple) -> None:
        is_step = event in _EFFECTS or (event == "open" and arguments[2] & os.O_CREAT)
        # Or the faults of a seed would depend on what earlier programs have compiled.
        if is_step and not self._busy and "cache" not in str(arguments[0]):
            self.step()


def die() -> None:
    os.kill(os.getpid(), signal.SIGKILL)


def _fill_disk() -> None:
    with suppress(OSError), BALLAST.open("ab", buffering=0) as ballast:
        while True:
            ballast.write(bytes(2**20))
