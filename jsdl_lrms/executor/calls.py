"""The calls that one job makes, and their futures."""

from __future__ import annotations

import io
import os
import pickle
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from ..client.client import Client
from ..model.errors import JobFailed, JsdlError
from ..model.status import WAITING, State, Status


class RemoteTraceback(Exception):
    """The `__cause__` of an exception that a call raised in its job."""


class Calls:
    """They start together, when their job does, and until then they can be cancelled together."""

    def __init__(self, client: Client, function: bytes, calls: Sequence[bytes], lock: threading.Lock) -> None:
        """Whoever submits the job holds `lock` until it has set `id`."""
        self._client, self._lock = client, lock
        # Over ssh, this process's folders mean nothing.
        here = ("", []) if client.backend.site.ssh else (os.getcwd(), list(map(os.path.abspath, sys.path)))  # noqa: PTH109
        self.content = pickle.dumps((sys.version_info[:2], *here, function, list(calls)), protocol=4)
        self.futures: list[Future[Any]] = [_Future(self) for _ in calls]
        self.id: str | None = None
        self.is_started = self.is_cancelled = False

    def cancel(self) -> bool:
        """Returns whether none of the calls will run."""
        with self._lock:
            if self.is_started or self.is_cancelled or (self.id and not self._withdraw(self.id)):
                return self.is_cancelled
            self.is_cancelled = True
        for future in self.futures:
            Future.cancel(future)
            # Only this tells `wait` and `as_completed`.
            future.set_running_or_notify_cancel()
        return True

    def start(self) -> bool:
        """Marks the futures as running. Returns False if they are cancelled."""
        with self._lock:
            if not (self.is_started or self.is_cancelled):
                self.is_started = True
                for future in self.futures:
                    future.set_running_or_notify_cancel()
            return self.is_started

    def finish(self, results: bytes, status: Status) -> None:
        """Gives each call what the job wrote for it."""
        stream = io.BytesIO(results)
        for future in self.futures if self.start() else ():
            try:
                _settle(future, *pickle.load(stream))
            except (EOFError, pickle.UnpicklingError):
                future.set_exception(JobFailed(status))

    def fail(self, error: BaseException) -> None:
        """Ends the calls that are left with this error."""
        for future in self.futures if self.start() else ():
            if not future.done():
                future.set_exception(error)

    def _withdraw(self, id: str) -> bool:
        """Only a job that is held is sure not to start while it is cancelled."""
        with suppress(JsdlError):
            if self._client.status(id)[0].state in WAITING:
                self._client.hold(id)
                if self._client.status(id)[0].state is State.HELD:
                    self._client.cancel(id)
                    return True
        return False


class _Future(Future[Any]):
    def __init__(self, calls: Calls) -> None:
        super().__init__()
        self._calls = calls

    def cancel(self) -> bool:
        return self._calls.cancel()


def _settle(future: Future[Any], pickled: bytes, traceback: str) -> None:
    try:
        value, is_error = pickle.loads(pickled), bool(traceback)
    except Exception as error:
        value, is_error = RuntimeError(f"what the call gave cannot be unpickled: {error!r}"), True
    if not is_error:
        future.set_result(value)
        return
    if traceback:
        value.__cause__ = RemoteTraceback(f"\n{traceback.rstrip()}")
    future.set_exception(value)
