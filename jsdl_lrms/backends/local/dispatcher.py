"""Run as a program: starts an array's members, each under a supervisor, as CPUs come free.

The arrays of one submission share a lock for each CPU. A supervisor holds its member's until it ends.
"""

import fcntl
import json
import os
import sys
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import IO

from ...model.errors import Unreachable
from . import records, supervisor
from .dependencies import Dependencies
from .processes import MARK, Process

_POLL = 0.02


def dispatch(
    folder: Path,
    grace: int,
    environment: dict[str, str],
    members: int,
    cpus: int,
    max_running: int | None,
    waits_for: Dependencies | None,
) -> None:
    os.setsid()
    # By this, the folder is found from the dispatcher's name.
    os.chdir(folder)
    if not supervisor.announce(folder, records.Supervisor.here(Process.current().name)):
        return
    if waits_for and (stopped_by := waits_for.wait(folder, (), lambda: _is_wanted(folder, members))):
        records.create(
            folder / records.ENDING, records.Ending(status=0, stopped_by=stopped_by, time=time.time())
        )
        return
    tag, waiting, running = os.environ[MARK], deque(range(members)), list[int]()
    while waiting := deque(index for index in waiting if not _is_settled(folder / str(index))):
        held = deque[int]()
        for index in waiting:
            place = folder / str(index)
            while max_running and len(running) >= max_running:
                time.sleep(_POLL)
                _reap(os.WNOHANG)
                running = [pid for pid in running if Path(f"/proc/{pid}").exists()]
            locks = _free_cpus(folder.parent, cpus, place) if _may_start(place) else []
            if not locks:
                held.append(index)
            elif pid := os.fork():
                running += [pid] if max_running else []
            else:
                os.environ[MARK] = f"{tag}.{index}"
                try:
                    place.mkdir(mode=0o700, exist_ok=True)
                    supervisor.supervise(place, grace, environment, folder / "job.sh", str(index))
                except (OSError, Unreachable) as error:
                    print(f"jsdl: {error}", file=sys.stderr, flush=True)
                finally:
                    os._exit(0)
            for lock in locks:
                lock.close()
            _reap(os.WNOHANG)
        if waiting := held:
            time.sleep(10 * _POLL)
        if not folder.exists():
            break
    _reap(0)


def _is_wanted(folder: Path, members: int) -> bool:
    return folder.exists() and not all(_is_settled(folder / str(index)) for index in range(members))


def _is_settled(place: Path) -> bool:
    return (place / records.SUPERVISOR).exists() or place.with_suffix(records.DROPPED).exists()


def _may_start(place: Path) -> bool:
    return place.parent.exists() and not ((place / records.HELD).exists() or _is_settled(place))


def _free_cpus(shared: Path, wanted: int, place: Path) -> list[IO[bytes]]:
    """Waits for them. Empty if the member was held or cancelled meanwhile."""
    count = len(os.sched_getaffinity(0))
    taken: list[IO[bytes]] = []
    # One dispatcher gathers at a time, or two could each wait for the other's half.
    with (shared / ".turn").open("ab") as queue_lock:
        fcntl.flock(queue_lock, fcntl.LOCK_EX)
        others = [(shared / f".cpu-{number}").open("ab") for number in range(count)]
        while (may := _may_start(place)) and len(taken) < min(wanted, count):
            if free := next(filter(_takes, others), None):
                others.remove(free)
                taken.append(free)
            else:
                time.sleep(_POLL)
    for lock in others if may else others + taken:
        lock.close()
    return taken if may else []


def _takes(lock: IO[bytes]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _reap(options: int) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


if __name__ == "__main__":
    settings = json.load(sys.stdin)
    if os.fork() == 0:
        try:
            waits_for = Dependencies(settings.pop("after")) if "after" in settings else None
            dispatch(**settings | {"folder": Path(settings["folder"])}, waits_for=waits_for)
        except (OSError, Unreachable) as error:
            sys.exit(f"jsdl: {error}")
