"""What a test tells a fake cluster."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import tomli_w

from ... import files
from ...client.client import Client
from ...model.status import ENDED, WAITING, Reason, State
from . import acts, running
from .backend import moving_on
from .ledger import VARIABLE, Entry, opened

_CANCELLATIONS = (Reason.USER, Reason.DEPENDENCY, Reason.EVENT, Reason.NOT_NEEDED)
_USUAL_CODES = {Reason.EXIT_CODE: 1, Reason.SIGNAL: 137, Reason.TIME_LIMIT: 143}


@dataclass(frozen=True)
class FakeJob:
    """A job at the fake scheduler. One that has ended, or really runs, raises ValueError if told more."""

    native_id: str
    request: Mapping[str, Any] = field(compare=False)
    _cluster: Path = field(repr=False)

    def start(self, *, stdout: str = "", stderr: str = "") -> None:
        """Let the job run. For one that has started already, this adds to its output."""
        with self._entry() as entry:
            acts.start(entry)
            acts.say(entry, stdout, stderr)

    def finish(self, *, stdout: str = "", stderr: str = "") -> None:
        """End the job with exit code 0."""
        with self._entry() as entry:
            acts.end(entry, **_ending(None, stdout=stdout, stderr=stderr))

    def fail(self, reason: Reason | str = Reason.EXIT_CODE, **details: Any) -> None:
        """Fail the job for any reason. The details are `exit_code`, `message`, `stdout` and `stderr`."""
        with self._entry() as entry:
            acts.end(entry, **_ending(Reason(reason), **details))

    def write(self, name: str, content: str | bytes) -> None:
        """Writes a file in the job's working directory, as its program would."""
        data = content.encode() if isinstance(content, str) else content
        files.replace(Path(self.request["directory"], name), data)

    def vanish(self) -> None:
        """Let the scheduler forget the job with no record left, so that it is `unknown`."""
        with self._entry() as entry:
            entry.state, entry.forgotten = State.FAILED, True

    @contextmanager
    def _entry(self) -> Iterator[Entry]:
        with moving_on(self._cluster) as ledger:
            entry = next(entry for entry in ledger.entries if entry.id == self.native_id)
            if entry.state in ENDED or entry.process:
                raise ValueError(f"job {entry.id} is {entry.state}, and can no longer be told what to do")
            yield entry


class FakeCluster:
    """Jobs wait until the test moves them on. With `run`, they really run on this machine."""

    def __init__(self, folder: str | os.PathLike[str], *, run: bool = False) -> None:
        self._folder = Path(folder).absolute()
        self.site, self.home = self._folder / "site.toml", self._folder / "store"
        # Nothing lags here, and a `wait` need not outlast an outage.
        settings = {
            "backend": "fake",
            "file_lag": 0,
            "patience": 1,
            "environment": {VARIABLE: str(self._folder)},
        }
        files.replace(self.site, tomli_w.dumps(settings).encode())
        with opened(self._folder) as ledger:
            ledger.runs_jobs = run

    @property
    def environment(self) -> dict[str, str]:
        """Variables that send every client's jobs here. One that names a profile keeps its rules."""
        site = str(self.site)
        return {"JSDL_LRMS_HOME": str(self.home), "JSDL_LRMS_SITE": site, "JSDL_LRMS_REDIRECT": site}

    def client(self) -> Client:
        """Return a client of this cluster. To make your own, use `site` and `home`."""
        return Client(site=self.site, home=self.home)

    def jobs(self) -> list[FakeJob]:
        """Return every job that the scheduler was ever given, in order."""
        with opened(self._folder) as ledger:
            return [
                FakeJob(entry.id, entry.request, self._folder)
                for entry in ledger.entries
                if not entry.is_control
            ]

    def job(self, id: str) -> FakeJob:
        """Return a job by its `native_id` or, if it is in no array or flow, by its `id`."""
        with opened(self._folder) as ledger:
            for entry in ledger.entries:
                if id in (entry.id, entry.tag):
                    return FakeJob(entry.id, entry.request, self._folder)
        raise KeyError(f"the fake cluster has no job {id}; for a member of an array, give its native_id")

    def finish_next(self, *, stdout: str = "", stderr: str = "") -> None:
        """Make the next job, or each member of the next array, finish as soon as it may start."""
        self._answer_next(ending=_ending(None, stdout=stdout, stderr=stderr))

    def fail_next(self, reason: Reason | str = Reason.EXIT_CODE, **details: Any) -> None:
        """Make the next job, or each member of the next array, fail as soon as it may start."""
        self._answer_next(ending=_ending(Reason(reason), **details))

    def refuse_next(self, cause: str = "the fake cluster refused the job", *, for_now: bool = False) -> None:
        """Make the next submission raise `Refused` or, with `for_now`, `TryLater`."""
        self._answer_next(queued=False, refusal=cause, for_now=for_now)

    def lose_next_reply(self, *, queued: bool = True) -> None:
        """Lose the reply to the next submission.

        The client finds a job that was `queued`, and otherwise raises `OutcomeUnknown`.
        """
        self._answer_next(queued=queued, lost=True)

    @contextmanager
    def outage(self) -> Iterator[None]:
        """Make every call to the scheduler raise `Unreachable`, within a `with` block."""
        self._set_down(True)
        try:
            yield
        finally:
            self._set_down(False)

    def stop(self) -> None:
        """End the jobs that wait, and those that really run. Leaving a `with` block does this too."""
        with opened(self._folder) as ledger:
            for entry in ledger.entries:
                if entry.state in WAITING:
                    entry.state, entry.reason = State.CANCELLED, Reason.USER
        for entry in ledger.entries:
            while (
                entry.process
                and (seen := running.status_of(self._folder, entry))
                and seen.state is State.RUNNING
            ):
                running.cancel(entry.process)
                time.sleep(0.05)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _answer_next(self, **answer: object) -> None:
        with opened(self._folder) as ledger:
            ledger.answers.append(answer)

    def _set_down(self, is_down: bool) -> None:
        with opened(self._folder) as ledger:
            ledger.is_down = is_down


def _ending(
    reason: Reason | None,
    *,
    exit_code: int | None = None,
    message: str = "",
    stdout: str = "",
    stderr: str = "",
) -> dict[str, Any]:
    if reason in _CANCELLATIONS:
        raise ValueError(f"{reason} is a reason for being cancelled, not for failing")
    if reason is Reason.EXIT_CODE and exit_code == 0:
        raise ValueError("a job that exits with 0 has finished, and not failed")
    if exit_code is None:
        exit_code = _USUAL_CODES.get(reason) if reason else 0
    return {"reason": reason, "exit_code": exit_code, "message": message, "stdout": stdout, "stderr": stderr}
