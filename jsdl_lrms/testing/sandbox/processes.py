"""The machine's processes, as /proc shows them."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    started: int
    user: int
    command: tuple[str, ...]

    def send(self, signal: int) -> None:
        """Signal this process, and not a later one that was given its id."""
        now = _read(self.pid)
        if now and now.started == self.started:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(self.pid, signal)

    def is_exiting(self) -> bool:
        """A process loses its command line before it closes its sockets."""
        now = _read(self.pid)
        return now is not None and now.started == self.started and not now.command


def running() -> list[Process]:
    pids = (int(entry.name) for entry in Path("/proc").iterdir() if entry.name.isdigit())
    return [process for pid in pids if (process := _read(pid))]


def with_descendants(roots: Iterable[Process], among: list[Process]) -> set[Process]:
    family: set[Process] = set()
    generation = set(roots)
    while generation:
        family |= generation
        parents = {process.pid for process in generation}
        generation = {process for process in among if process.parent in parents} - family
    return family


def _read(pid: int) -> Process | None:
    folder = Path(f"/proc/{pid}")
    try:
        fields = (folder / "stat").read_bytes().rpartition(b")")[2].split()
        user = (folder / "status").read_bytes().partition(b"\nUid:")[2].split()[0]
        command = os.fsdecode((folder / "cmdline").read_bytes()).split("\0")[:-1]
    except OSError:  # It has just ended, or is hidden from us.
        return None
    return Process(pid, int(fields[1]), int(fields[19]), int(user), tuple(command))
