"""All that a fake cluster knows. It is a file, so that every client and process sees the same."""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ... import files
from ...model.status import State

# In the site's environment, and so stored with each job: the fake cluster's folder.
VARIABLE = "FAKE_CLUSTER"


@dataclass(kw_only=True)
class Entry:
    """One job, or one member of an array."""

    id: str
    tag: str
    folder: str
    script: str
    index: int | None
    request: dict[str, Any]
    environment: dict[str, str]
    state: str = State.PENDING
    reason: str | None = None
    message: str = ""
    # How it is to end once it may start: the arguments of `acts.end`.
    ending: dict[str, Any] | None = None
    # The kind of each dependency, and the id of the job that it is on.
    dependencies: list[tuple[str, str]] = field(default_factory=list)
    # For one that really runs: the id that the local back end gave it.
    process: str | None = None
    # A flow's own small job, which always really runs, and which tests do not see.
    is_control: bool = False
    forgotten: bool = False


@dataclass(kw_only=True)
class Ledger:
    runs_jobs: bool = False
    is_down: bool = False
    entries: list[Entry] = field(default_factory=list)
    # What becomes of the next submissions, one each.
    answers: list[dict[str, Any]] = field(default_factory=list)


@contextmanager
def opened(folder: Path) -> Iterator[Ledger]:
    """Changes are saved, unless the block raises."""
    with files.reaching(folder):
        lock = (folder / "lock").open("w")
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        before = files.read(folder / "ledger.json")
        data = json.loads(before or "{}")
        ledger = Ledger(**data | {"entries": [Entry(**each) for each in data.get("entries", ())]})
        yield ledger
        if (after := json.dumps(asdict(ledger)).encode()) != before:
            files.replace(folder / "ledger.json", after)
