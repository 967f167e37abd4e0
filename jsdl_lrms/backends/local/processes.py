"""Telling a job's processes from all others, through /proc.

psutil would not do: stored jobs name a process by the clock tick at which it began, and psutil gives only a
time of day, which moves when the clock is set.
"""

from __future__ import annotations

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from signal import Signals

# Holds the job's tag, in the environment of its supervisor and of its script.
MARK = "JSDL_LOCAL_JOB"


@dataclass(frozen=True)
class Process:
    """Ids are used again, so a process is known by its id and the clock tick at which it began."""

    pid: int
    began: int

    @classmethod
    def current(cls) -> Process:
        return cls(os.getpid(), int(_stat(os.getpid())[_BEGAN]))

    @classmethod
    def named(cls, name: str) -> Process:
        return cls(*map(int, name.split(".")))

    @property
    def name(self) -> str:
        return f"{self.pid}.{self.began}"

    def is_alive(self) -> bool:
        fields = _stat(self.pid)
        return bool(fields) and int(fields[_BEGAN]) == self.began

    def send(self, signal: Signals) -> None:
        if self.is_alive():
            with suppress(ProcessLookupError, PermissionError):
                os.kill(self.pid, signal)


def descendants(tag: str) -> list[Process]:
    """This process's, parents first. A job that was submitted from this one is no part of it."""
    children = defaultdict(list)
    for process, parent in _living():
        children[parent].append(process)
    family = [Process.current()]
    for member in family:
        family += [child for child in children.pop(member.pid, ()) if _mark(child) in (tag, None)]
    return family[1:]


def marked(tag: str) -> list[Process]:
    """What can still be found of a job whose supervisor is gone."""
    return [process for process, _ in _living() if _mark(process) == tag]


# Places in /proc/PID/stat, counted from the field after the command's name.
_STATE, _PARENT, _THREADS, _BEGAN = 0, 1, 17, 19


def _stat(pid: int) -> list[bytes]:
    """Empty for a process that has ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except (FileNotFoundError, ProcessLookupError, PermissionError):
        return []
    # A process also shows as a zombie when only its first thread has ended.
    return [] if not fields or (fields[_STATE] in b"ZX" and int(fields[_THREADS]) <= 1) else fields


def _living() -> list[tuple[Process, int]]:
    pids = [int(entry.name) for entry in Path("/proc").iterdir() if entry.name.isdigit()]
    return [(Process(pid, int(stat[_BEGAN])), int(stat[_PARENT])) for pid in pids if (stat := _stat(pid))]


def _mark(process: Process) -> str | None:
    try:
        variables = os.fsdecode(Path(f"/proc/{process.pid}/environ").read_bytes()).split("\0")
    except OSError:
        return None
    return next((each.partition("=")[2] for each in variables if each.startswith(f"{MARK}=")), None)
