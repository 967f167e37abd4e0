"""What can go wrong in one call, and how it is brought about."""

import os
import shutil
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

DISK, BALLAST, BACKLOG = Path("disk"), Path("disk/ballast"), Path("backlog")
_TIMED_OUT = "echo 'sbatch: error: Socket timed out on send/recv operation' >&2; exit 1"
# For each fault, the code that stands in for some of Slurm's programs, which it knows as $real.
REPLIES = {
    "reply dropped": {"sbatch": f'"$real" "$@" >/dev/null; {_TIMED_OUT}'},
    "reply dropped, no queries": {"sbatch": f'"$real" "$@" >/dev/null; {_TIMED_OUT}', "squeue": _TIMED_OUT},
    "reply delayed": {"sbatch": '"$real" "$@" >/dev/null; exec sleep 600'},
    "request dropped": {"sbatch": _TIMED_OUT},
    "request delayed": {"sbatch": f'cat >"$(mktemp -p {BACKLOG})"; {_TIMED_OUT}'},
    "killed in sbatch": {"sbatch": '"$real" "$@" >/dev/null; kill -KILL $PPID'},
    "queue limit": {"sbatch": "echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1"},
}
# Python announces each of these before it happens.
_EFFECTS = {"os.mkdir", "os.rename", "os.link", "os.remove", "os.rmdir", "os.truncate", "subprocess.Popen"}


@dataclass(frozen=True)
class Trouble:
    """A step is anything by which the client changes a file or runs a program, counted from 0."""

    kill_at: int | None = None
    fill_at: int | None = None
    reply: str | None = None
    # Whether the first sbatch of the call goes well.
    spares_first: bool = False
    controller_down: bool = False
    # Whether a second process makes the same call at the same time.
    rival: bool = False


def write_stand_ins() -> None:
    BACKLOG.mkdir()
    for name, programs in REPLIES.items():
        Path("stand-ins", name).mkdir(parents=True)
        for program, code in programs.items():
            path = Path("stand-ins", name, program)
            path.write_text(f"#!/bin/bash\nreal={shutil.which(program)}\n{code}\n")
            path.chmod(0o755)


class Saboteur:
    """Brings a trouble on this process, for the rest of its life."""

    def __init__(self, trouble: Trouble) -> None:
        self._trouble, self.steps, self._busy = trouble, 0, False
        if not trouble.spares_first:
            self._spoil_replies()
        sys.addaudithook(self._hear)

    def _hear(self, event: str, arguments: tuple) -> None:
        if self._busy or not (event in _EFFECTS or (event == "open" and arguments[2] & os.O_CREAT)):
            return
        # Or the faults of a seed would depend on which templates earlier programs have compiled.
        if "_jinja2-cache" in str(arguments[0]):
            return
        self._busy = True
        if self.steps == self._trouble.kill_at:
            os.kill(os.getpid(), signal.SIGKILL)
        if self.steps == self._trouble.fill_at:
            _fill_disk()
        # This one's environment has been copied already.
        if event == "subprocess.Popen" and arguments[1][0].endswith("sbatch"):
            self._spoil_replies()
        self.steps, self._busy = self.steps + 1, False

    def _spoil_replies(self) -> None:
        if self._trouble.reply:
            os.environ["PATH"] = f"{Path('stand-ins', self._trouble.reply).absolute()}:{os.environ['PATH']}"


def _fill_disk() -> None:
    with suppress(OSError), BALLAST.open("ab", buffering=0) as ballast:
        while True:
            ballast.write(bytes(2**20))
