"""What the workers of one array have written of their members, and which of those are cancelled."""

import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass

from ..backends.base import Backend
from ..model.errors import Unreachable
from ..model.workers import shared_folder

# The cancels are listed first: a member that no log has begun by then will see its cancel.
_LIST = """PATH=$PATH:/usr/bin:/bin
cd -- "$1" 2>/dev/null || exit 0
printf '0 %s\\n' cancelled/*
set -- log.*
[ "$1" = 'log.*' ] || printf '%s\\0' "$@" | xargs -0 wc -c --"""
_PIECE = 2**21


@dataclass(frozen=True)
class Slot:
    """Whose log it is."""

    worker: int
    attempt: int
    job: str


@dataclass(slots=True)
class Run:
    """A member that a slot has taken."""

    slot: Slot
    # The monotonic time at which that was first seen.
    seen: float
    lines: bytes = b""


class WorkerLogs:
    """Each call of `refresh` reads only what has been added."""

    def __init__(self, backend: Backend, folder: str) -> None:
        self._backend, self._folder = backend, shared_folder(folder)
        # By the members' indices in their array.
        self.runs: dict[int, Run] = {}
        self.cancelled: set[int] = set()
        # By worker's id, its latest attempt that has a log.
        self.attempts: dict[str, int] = {}
        self._offsets: dict[str, int] = {}

    @property
    def size(self) -> int:
        """Grows with all that is read."""
        return sum(self._offsets.values())

    def refresh(self) -> None:
        reply = self._backend.run("sh", "-c", _LIST, "sh", self._folder)
        if reply.code:
            raise Unreachable(f"cannot read the workers' logs in {self._folder}: {reply.stderr.strip()}")
        for size, name in map(str.split, reply.stdout.splitlines()):
            if name.startswith("log."):
                self._read_log(name, int(size))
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
            data, now = (
                self._backend.transport.read_part(f"{self._folder}/{name}", offset, _PIECE)[0],
                time.monotonic(),
            )
            # NFS shows NULs in the place of what has not reached it yet.
            if not (length := data.partition(b"\0")[0].rfind(b"\n") + 1):
                return
            self._offsets[name] = offset + length
            for line in data[:length].split(b"\n"):
                index, _, rest = line.partition(b"\t")
                if index.isdigit():
                    self.runs.setdefault(int(index), Run(slot, now)).lines += rest + b"\n"
