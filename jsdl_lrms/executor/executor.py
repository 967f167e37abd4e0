"""A `concurrent.futures.Executor` whose calls run as jobs."""

from __future__ import annotations

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from importlib.resources import files
from typing import Any, ParamSpec, TypeVar, Unpack

import cloudpickle

from ..client.client import Client
from ..client.options import JobOptions
from ..frozen import replace
from ..model.columns import without_mentions
from ..model.errors import OutcomeUnknown, Refused, TryLater, Unreachable, refusal
from ..model.job import Application, Job, Resources
from ..model.status import LIVE, WAITING, Status
from ..model.sweep import Sweep
from .calls import Calls

_log = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")
# Before a scheduler that is full or silent is tried again.
_PAUSE = 5


class ClusterExecutor(Executor):
    """Runs Python functions as jobs, each job with these `resources`, and at most `workers` jobs at a time.

    `backend`, `site` and `home` are as for `Client`, and the other options as for `Client.submit`.
    `python` is the interpreter on the nodes: by default this one, or over ssh `python3`.
    """

    def __init__(
        self,
        backend: str | None = None,
        *,
        site: str | os.PathLike[str] | None = None,
        home: str | os.PathLike[str] | None = None,
        resources: Resources | None = None,
        workers: int = 8,
        name: str = "python",
        python: str | None = None,
        inherit_env: bool = False,
        **options: Unpack[JobOptions],
    ) -> None:
        if not (isinstance(workers, int) and workers > 0):
            raise ValueError(f"workers is {workers!r}, and must be a whole number of at least 1")
        self._client = Client(backend, site=site, home=home)
        settings = self._client.backend.site
        if settings.untrusted:
            raise refusal("this site takes untrusted documents, and so runs no pickled code", "use another")
        program = python or ("python3" if settings.ssh else sys.executable)
        application = Application(executable=program, arguments=["runner.py", "0"])
        self._job = Job(name=name, application=application, resources=resources or Resources())
        if faults := self._client.explain(self._job, **options).faults:
            raise Refused(*faults)
        self._options: dict[str, Any] = {"inherit_env": inherit_env, **options}
        self._workers, self._free, self._turn = workers, threading.Semaphore(workers), threading.Lock()
        # A thread for each submission that may be in the queue.
        self._threads = ThreadPoolExecutor(workers, "jsdl-executor")
        self._open: dict[Calls, None] = {}

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        """Runs one call as a job of its own. Its future can be cancelled until that job starts."""
        return self._start(fn, [(args, kwargs)])[0]

    def map(
        self,
        fn: Callable[..., T],
        *iterables: Iterable[Any],
        timeout: float | None = None,
        chunksize: int = 1,
    ) -> Iterator[T]:
        """Deals the calls out to at most `workers` jobs, and yields their results in order.

        Each job makes its calls one after the other, within its one time limit. `chunksize` has no effect.
        """
        end = None if timeout is None else time.monotonic() + timeout
        futures = self._start(fn, [(arguments, {}) for arguments in zip(*iterables, strict=False)])

        def results() -> Iterator[T]:
            try:
                for future in futures:
                    yield future.result(None if end is None else end - time.monotonic())
            finally:
                # These belong to one job each.
                for future in futures[: self._workers]:
                    future.cancel()

        return results()

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Takes no more calls. `cancel_futures` cancels those whose jobs have not started."""
        self._threads.shutdown(wait=False)
        # From the last, or each would make room for the next.
        for calls in reversed(list(self._open)) if cancel_futures else ():
            calls.cancel()
        if wait:
            self._threads.shutdown()
            self._client.close()

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        """Waits for all calls. After Ctrl-C nobody could get their results, so it cancels their jobs."""
        try:
            if kind is not KeyboardInterrupt:
                self.shutdown()
        finally:
            self.shutdown(wait=False, cancel_futures=True)
            if running := [calls.id for calls in list(self._open) if calls.id]:
                self._client.cancel(*running)

    def _start(self, fn: object, calls: Sequence[object]) -> list[Future[Any]]:
        function, pickled = cloudpickle.dumps(fn), list(map(cloudpickle.dumps, calls))
        count, lock = min(self._workers, len(calls)), threading.Lock()
        jobs = [Calls(self._client, function, pickled[first::count], lock) for first in range(count)]
        with lock:
            try:
                self._threads.submit(self._run, jobs, lock)
            except RuntimeError:
                raise RuntimeError("cannot schedule new futures after shutdown") from None
            self._open.update(dict.fromkeys(jobs))
        return [jobs[number % count].futures[number // count] for number in range(len(calls))]

    def _run(self, jobs: list[Calls], lock: threading.Lock) -> None:
        with self._turn:
            for _ in jobs:
                self._free.acquire()
        try:
            self._follow(self._submit(jobs, lock))
        except BaseException as error:
            for calls in jobs:
                calls.fail(error)
        finally:
            for calls in jobs:
                self._close(calls)

    def _submit(self, jobs: list[Calls], lock: threading.Lock) -> list[Calls]:
        """Queues those that are not cancelled, as one job or one sweep, and returns them."""
        while True:
            with lock, suppress(TryLater):
                if not (wanted := [calls for calls in jobs if not calls.is_cancelled]):
                    return []
                contents = {f"calls-{number}": calls.content for number, calls in enumerate(wanted)}
                contents["runner.py"] = (files(__package__) / "runner.py").read_bytes()
                try:
                    ids = self._client.submit(
                        self._document(len(wanted)), files=contents, **self._options
                    ).jobs
                except OutcomeUnknown as doubt:
                    if not doubt.submission:
                        raise
                    ids = self._client.submission(doubt.submission).jobs
                for calls, id in zip(wanted, ids, strict=True):
                    calls.id, calls.content = id, b""
                return wanted
            time.sleep(_PAUSE)

    def _document(self, size: int) -> Job | Sweep:
        if size == 1:
            return self._job
        job = without_mentions(self._job)
        numbered = replace(job.application, arguments=["runner.py", "{index}"])
        return Sweep(replace(job, application=numbered), range(size))

    def _follow(self, jobs: list[Calls]) -> None:
        left = {calls.id: (number, calls) for number, calls in enumerate(jobs) if calls.id}
        while left:
            try:
                for status in self._client.watch(*left):
                    number, calls = left.get(status.id, (0, None))
                    if calls and status.state not in LIVE:
                        calls.finish(self._results(status, number), status)
                        self._close(left.pop(status.id)[1])
                    elif calls and status.state not in WAITING:
                        calls.start()
            except Unreachable as error:
                _log.warning("%s; the jobs go on, and are asked for again", error)
                time.sleep(_PAUSE)

    def _results(self, status: Status, number: int) -> bytes:
        """From the submission's own directory, which only its user can write, and through no link."""
        try:
            return b"".join(self._client.fetch(status.id, f"results-{number}"))
        except Refused:
            return b""

    def _close(self, calls: Calls) -> None:
        """Makes room for another job."""
        if self._open.pop(calls, False) is None:
            self._free.release()
