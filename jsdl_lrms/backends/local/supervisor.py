"""Run as a program: one job's scheduler. It detaches, runs the script and outlasts all of it.

Processes that leave their parent, session or environment behind become its children, so none escapes.
"""

import ctypes
import json
import math
import os
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...model.errors import Unreachable
from . import records
from .dependencies import Dependencies
from .processes import MARK, Process, descendants

CANCEL = signal.SIGUSR1
_STOPS = {CANCEL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP}
_WAKERS = {*_STOPS, signal.SIGCHLD}
_PR_SET_CHILD_SUBREAPER = 36
_POLL = 0.1


def supervise(
    folder: Path,
    grace: int,
    environment: dict[str, str],
    path: Path,
    *arguments: str,
    waits_for: Dependencies | None = None,
) -> None:
    os.setsid()
    os.chdir(folder)
    _take_over_signals()
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    tag, supervisor = os.environ[MARK], records.Supervisor.here(Process.current().name)
    if not announce(folder, supervisor):
        return
    if waits_for and (stopped_by := waits_for.wait(folder, _STOPS)):
        records.create(
            folder / records.ENDING, records.Ending(status=0, stopped_by=stopped_by, time=time.time())
        )
        return
    script = subprocess.Popen(
        ["/bin/bash", path, supervisor.name, *arguments],
        env=environment | {MARK: tag},
        stdin=subprocess.DEVNULL,
        # A job that signals its own group must not hit its supervisor.
        process_group=0,
        preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_SETMASK, ()),
    )
    stopped_by = _await(script)
    _stop_all(script, tag, grace)
    status = script.wait()
    ending = records.Ending(
        status=status, stopped_by=stopped_by, time=time.time(), peak_memory=_peak_memory()
    )
    records.create(folder / records.ENDING, ending)


def announce(folder: Path, supervisor: records.Supervisor) -> bool:
    """False if another has the folder already."""
    with (folder / records.LOG).open("ab") as log:
        if not records.create(folder / records.SUPERVISOR, supervisor):
            return False
        # The caller's pipes close here, which is its reply.
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    return True


def _peak_memory() -> int | None:
    """The script began as a copy of this process, which hides any peak below its own."""
    own, theirs = (
        resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    return theirs * 1024 if theirs > own else None


def _take_over_signals() -> None:
    signal.pthread_sigmask(signal.SIG_SETMASK, _WAKERS)
    # A signal that the caller ignores, as under nohup, could not be trapped by the script.
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        signal.signal(number, signal.SIG_DFL)


def _await(script: subprocess.Popen[bytes]) -> str | None:
    """Returns when the script has ended, or with the name of a signal that asks to stop it."""
    while True:
        received = signal.Signals(signal.sigwait(_WAKERS))
        _reap(script)
        if script.returncode is not None:
            return None
        if received in _STOPS:
            return received.name


def _stop_all(script: subprocess.Popen[bytes], tag: str, grace: int) -> None:
    # The script is paused while the others are listed, so that what it starts to tidy up is not among them.
    if script.returncode is None:
        os.kill(script.pid, signal.SIGSTOP)
        os.kill(script.pid, signal.SIGTERM)
    for process in descendants(tag):
        if process.pid != script.pid or script.returncode is not None:
            process.send(signal.SIGTERM)
        process.send(signal.SIGCONT)
    for _ in _while_any_live(script, tag, grace):
        pass
    for survivors in _while_any_live(script, tag, math.inf):
        for process in survivors:
            process.send(signal.SIGKILL)


def _while_any_live(script: subprocess.Popen[bytes], tag: str, seconds: float) -> Iterator[list[Process]]:
    deadline = time.monotonic() + seconds
    # Two looks, since one can miss a process that forks and ends while /proc is being read.
    while (survivors := descendants(tag) or descendants(tag)) and time.monotonic() < deadline:
        yield survivors
        signal.sigtimedwait({signal.SIGCHLD}, _POLL)
        _reap(script)


def _reap(script: subprocess.Popen[bytes]) -> None:
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == script.pid and script.returncode is None:
                script.returncode = os.waitstatus_to_exitcode(ended[1])


if __name__ == "__main__":
    settings = json.load(sys.stdin)
    if os.fork() == 0:
        try:
            place, waits_for = (
                Path(settings["folder"]),
                Dependencies(settings["after"]) if "after" in settings else None,
            )
            supervise(
                place, settings["grace"], settings["environment"], place / "job.sh", waits_for=waits_for
            )
        except (OSError, Unreachable) as error:
            sys.exit(f"jsdl: {error}")
