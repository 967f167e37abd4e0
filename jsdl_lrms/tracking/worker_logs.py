"""What the workers of one array have written of their members, and which of those are cancelled."""

import re
import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..backends.base import Backend
from ..model.errors import Unreachable
from ..model.workers import shared_folder
from ..transports.base import PIECE_SIZE

# The cancels are listed first: a member that no log has begun by then will see its cancel.
_LIST = """PATH=$PATH:/usr/bin:/bin
cd -- "$1" 2>/dev/null || exit 0
printf '0 %s\\n' cancelled/* successor.* out-of-tim[e]
set -- log.*
[ "$1" = 'log.*' ] || printf '%s\\0' "$@" | xargs -0 wc -c --"""
# Lines that follow one another, and start with the same index.
_OF_ONE_MEMBER = re.compile(rb"^([0-9]{1,9})\t(.*\n(?:\1\t.*\n)*)", re.MULTILINE)


@dataclass(frozen=True)
class Slot:
    """Whose log it is."""

    worker: int
    attempt: int
    job: str


class Run(NamedTuple):
    """A member that a slot has taken."""

    slot: Slot
    # The monotonic time at which that was first seen.
    seen: float
    lines: bytes


class WorkerLogs:
    """Each call of `refresh` reads only what has been added."""

    def __init__(self, backend: Backend, folder: str, members: int) -> None:
        self._backend, self._folder = backend, shared_folder(folder)
        # The parts of each run, by the members' indices in their array. Lists take the least memory.
        self._starts: list[tuple[Slot, float] | None] = [None] * members
        self._lines = [b""] * members
        self.cancelled: set[int] = set()
        # By worker's id, its latest attempt that has a log.
        self.attempts: dict[str, int] = {}
        # By the id of each job that a worker has queued in its place, the monotonic time it was seen.
        self.successors: dict[str, float] = {}
        # Whether a worker has run out of time, and could queue no successor.
        self.is_out_of_time = False
        self._offsets: dict[str, int] = {}

    @property
    def size(self) -> int:
        """Grows with all that is read."""
        return sum(self._offsets.values())

    def run(self, index: int) -> Run | None:
        return Run(*start, self._lines[index]) if (start := self._starts[index]) else None

    def has_record(self, index: int) -> bool:
        return b"\nrecord\t" in self._lines[index]

    def refresh(self) -> None:
        reply = self._backend.run("sh", "-c", _LIST, "sh", self._folder)
        if reply.code:
            raise Unreachable(f"cannot read the workers' logs in {self._folder}: {reply.stderr.strip()}")
        for size, name in map(str.split, reply.stdout.splitlines()):
            if name.startswith("log."):
                self._read_log(name, int(size))
            elif name.startswith("successor.") and name != "successor.*":
                self.successors.setdefault(name.partition(".")[2], time.monotonic())
            elif name == "out-of-time":
                self.is_out_of_time = True
            elif name.startswith("cancelled/") and name not in self._offsets:
                (data,) = self._backend.transport.read([f"{self._folder}/{name}"])
                self.cancelled.update(map(int, (data or b"").split()))
                self._offsets[name] = len(data or b"")

    def cancel(self, indices: Iterable[int]) -> None:
        """A worker passes over these members, or stops them."""
        lines = "".join(f"{index}\n" for index in indices)
        self._backend.transport.write(f"{self._folder}/cancelled/{secrets.token_hex(8)}", lines.encode())

    def _read_log(self, name: str, size: int) -> None:
        _, worker, attempt, _, job = name.split(".", 4)
        slot = Slot(int(worker), int(attempt), job)
        self.attempts[job] = max(slot.attempt, self.attempts.get(job, 0))
        while (offset := self._offsets.get(name, 0)) < size:
            data = self._backend.transport.read_part(f"{self._folder}/{name}", offset, PIECE_SIZE)[0]
            # NFS shows NULs in the place of what has not reached it yet.
            if not (length := data.partition(b"\0")[0].rfind(b"\n") + 1):
                return
            self._offsets[name], start = offset + length, (slot, time.monotonic())
            for digits, lines in _OF_ONE_MEMBER.findall(data, 0, length):
                if (index := int(digits)) < len(self._lines):
                    self._lines[index] += lines.replace(b"\n%b\t" % digits, b"\n")
                    self._starts[index] = self._starts[index] or start
