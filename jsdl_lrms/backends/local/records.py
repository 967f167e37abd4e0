"""What a supervisor leaves in its job's folder: who it is, and how the script ended."""

from __future__ import annotations

import json
import socket
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeVar

from ... import files
from .processes import Process

SUPERVISOR, ENDING, LOG = "keeper.json", "ending.json", "scheduler.log"
# In the folder of a job that may not start yet: for its owner's sake, and for any reason at all.
HELD, WAITING = "held", "waiting"
# After the name of the folder of a member that was cancelled as it waited. Unlike that, it is not cleaned.
DROPPED = ".dropped"
# Stands for a signal in the ending of a job that never started, since one before it had failed.
UNMET = "dependency"


@dataclass(frozen=True, kw_only=True)
class Supervisor:
    """A process's name means something only on one machine, in one boot and in one container."""

    name: str
    host: str
    boot: str
    namespace: str
    format: int = 1

    @classmethod
    def here(cls, name: str = "") -> Supervisor:
        with files.reaching("/proc"):
            boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
            namespace = str(Path("/proc/self/ns/pid").readlink())
        return cls(name=name, host=socket.gethostname(), boot=boot, namespace=namespace)

    def is_in_view(self, here: Supervisor) -> bool:
        return (self.boot, self.namespace) == (here.boot, here.namespace)

    def is_alive(self, here: Supervisor) -> bool:
        """False too if that cannot be seen from here."""
        return self.is_in_view(here) and Process.named(self.name).is_alive()

    def is_from_before_restart(self, here: Supervisor) -> bool:
        return self.host == here.host and self.boot != here.boot


@dataclass(frozen=True, kw_only=True)
class Ending:
    # The script's exit status, or minus the signal that killed it.
    status: int
    # The signal that made the supervisor stop the job.
    stopped_by: str | None
    time: float
    # Of its largest process, in bytes.
    peak_memory: int | None = None
    format: int = 1


Record = TypeVar("Record", Supervisor, Ending)


def create(path: Path, record: Supervisor | Ending) -> bool:
    return files.create(path, json.dumps(asdict(record)).encode())


def read(path: Path, kind: type[Record]) -> Record | None:
    """Raises ValueError for a damaged file, such as a power cut may leave."""
    data = files.read(path)
    try:
        return None if data is None else kind(**json.loads(data))
    except TypeError as error:
        raise ValueError(error) from None
