"""Holding a job back until its owner and the jobs before it let it start."""

import signal
from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from ... import files
from ...model.tracking import SubmitParams
from . import records
from .processes import Process

_FIRST_PAUSE, _LONGEST_PAUSE, _GROWTH = 0.02, 0.25, 1.05


def begin(params: SubmitParams) -> dict[str, object]:
    """Marks the job as waiting, if it must wait, and returns what its supervisor is told of that."""
    if not (params.held or params.dependencies):
        return {}
    for mark in (records.WAITING, records.HELD) if params.held else (records.WAITING,):
        files.replace(Path(params.folder, mark), b"")
    return {"after": [(each.kind, each.native.id, each.folder) for each in params.dependencies]}


@dataclass(frozen=True)
class Dependencies:
    # Of each job before it: the kind of dependency, the supervisor's name and the folder.
    after: Sequence[Sequence[str]]

    def wait(
        self, folder: Path, stops: Collection[signal.Signals], is_wanted: Callable[[], bool] = lambda: True
    ) -> str | None:
        """Returns None when the job may start; else what stopped it."""
        ahead, pause = deque(self.after), _FIRST_PAUSE
        while ahead or (folder / records.HELD).exists():
            if ahead and _is_past(*ahead[0]):
                kind, _, place = ahead.popleft()
                if kind == "afterok" and _has_failed(Path(place)):
                    return records.UNMET
                pause = _FIRST_PAUSE
            elif not is_wanted():
                return signal.SIGTERM.name
            elif received := signal.sigtimedwait(stops, pause):
                return signal.Signals(received.si_signo).name
            else:
                pause = min(pause * _GROWTH, _LONGEST_PAUSE)
        if received := signal.sigtimedwait(stops, 0):
            return signal.Signals(received.si_signo).name
        with files.reaching(folder):
            (folder / records.WAITING).unlink()
        return None


def _is_past(kind: str, supervisor: str, folder: str) -> bool:
    started = kind == "after" and not Path(folder, records.WAITING).exists()
    return started or not Process.named(supervisor).is_alive()


def _has_failed(folder: Path) -> bool:
    """Where a supervisor left no ending, the script's own check of the records decides."""
    ending = records.read(folder / records.ENDING, records.Ending)
    return bool(ending and (ending.status or ending.stopped_by))
