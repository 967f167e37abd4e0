"""The Python API for asyncio."""

from __future__ import annotations

import asyncio
import logging
import os
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import aclosing
from copy import copy
from functools import partial, wraps
from types import EllipsisType
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from ..model.errors import PartlySubmitted
from ..model.status import Status
from ..store.task import Task
from ..tracking.waiting import steps
from .client import Client
from .context import in_order
from .logs import log_steps
from .options import Stream, SubmitOptions, Submittable
from .submission import AsyncSubmission, Submission
from .threads import Threads

_log = logging.getLogger(__name__)
P = ParamSpec("P")
T = TypeVar("T")
# Apart, so that neither many waits nor slow submissions hold up the other.
_THREADS_FOR_CALLS, _THREADS_FOR_WAITS = 16, 4


def _in_a_thread(
    method: Callable[Concatenate[Client, P], T],
) -> Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, T]]:
    @wraps(method)
    async def call(self: AsyncClient, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._calls.run(lambda: method(self._client, *args, **kwargs))

    return call


class AsyncClient:
    """`Client` with coroutines for methods, and asynchronous iterators for its iterators."""

    def __init__(
        self,
        backend: str | None = None,
        *,
        site: str | os.PathLike[str] | None = None,
        home: str | os.PathLike[str] | None = None,
    ) -> None:
        self._client = Client(backend, site=site, home=home)
        self._calls, self._waits = Threads(_THREADS_FOR_CALLS), Threads(_THREADS_FOR_WAITS)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Sees calls that have begun through, and releases threads and connections. Jobs go on."""
        if not self._client.context.is_view:
            await asyncio.gather(self._calls.drain(), self._waits.drain())
            await asyncio.to_thread(self._client.close)

    def scoped(
        self,
        owner: str | EllipsisType = ...,
        *,
        labels: Mapping[str, str] | None = None,
        token: str | Callable[[], str] | None = None,
        user: str | None = None,
    ) -> Self:
        """As `Client.scoped`. It waits for nothing, and a function for `token` is called in a thread."""
        view = copy(self)
        view._client = self._client.scoped(owner, labels=labels, token=token, user=user)
        return view

    prepare = _in_a_thread(Client.prepare)
    explain = _in_a_thread(Client.explain)
    check = _in_a_thread(Client.check)
    script = _in_a_thread(Client.script)
    status = _in_a_thread(Client.status)
    lazy_status = _in_a_thread(Client.lazy_status)
    job_ids = _in_a_thread(Client.job_ids)
    stored_status = _in_a_thread(Client.stored_status)
    details = _in_a_thread(Client.details)
    queues = _in_a_thread(Client.queues)
    cancel = _in_a_thread(Client.cancel)
    cancel_all = _in_a_thread(Client.cancel_all)
    is_stuck = _in_a_thread(Client.is_stuck)
    hold = _in_a_thread(Client.hold)
    release = _in_a_thread(Client.release)
    resize = _in_a_thread(Client.resize)
    event = _in_a_thread(Client.event)
    files = _in_a_thread(Client.files)
    jobs = _in_a_thread(Client.jobs)
    lazy_jobs = _in_a_thread(Client.lazy_jobs)
    changes = _in_a_thread(Client.changes)
    clean = _in_a_thread(Client.clean)

    async def submit(
        self, job: Submittable, *, key: str | None = None, **options: Unpack[SubmitOptions]
    ) -> AsyncSubmission:
        """Cancelling it never cuts a submission short: repeat it with the same `key` to learn the id."""
        return (await self._queue(lambda: [self._client.submit(job, key=key, **options)]))[0]

    async def submit_many(
        self,
        documents: Iterable[Submittable],
        keys: Iterable[str | None] | None = None,
        **options: Unpack[SubmitOptions],
    ) -> list[AsyncSubmission]:
        try:
            return await self._queue(partial(self._client.submit_many, documents, keys, **options))
        except PartlySubmitted as partly:
            partly.outcomes = [
                self._adopted(each) if isinstance(each, Submission) else each for each in partly.outcomes
            ]
            raise

    async def resubmit(
        self,
        *ids: str,
        failed: bool = False,
        document: Submittable | None = None,
        key: str | None = None,
        **options: Unpack[SubmitOptions],
    ) -> AsyncSubmission:
        again = partial(self._client.resubmit, *ids, failed=failed, document=document, key=key, **options)
        return (await self._queue(lambda: [again()]))[0]

    async def submission(self, id: str) -> AsyncSubmission:
        return self._adopted(await self._calls.run(partial(self._client.submission, id)))

    async def watch(self, *ids: str, timeout: float | None = None) -> AsyncGenerator[Status, None]:
        async with aclosing(self._changes(await self._find(ids), timeout)) as statuses:
            async for status in statuses:
                yield status

    async def wait(self, *ids: str, timeout: float | None = None) -> list[Status]:
        jobs = await self._find(ids)
        latest = {status.id: status async for status in self._changes(jobs, timeout)}
        return in_order(latest.values(), jobs)

    async def logs(
        self,
        id: str,
        *,
        stream: Stream = "stdout",
        follow: bool = False,
        offset: int = 0,
        tail: int | None = None,
    ) -> AsyncGenerator[bytes, None]:
        reading = partial(log_steps, self._client.context, id, stream, follow, offset, tail)
        async with aclosing(self._waits.follow(await self._calls.run(reading))) as pieces:
            async for piece in pieces:
                yield piece

    async def fetch(
        self, id: str, name: str, *, offset: int = 0, length: int | None = None
    ) -> AsyncGenerator[bytes, None]:
        pieces = await self._calls.run(partial(self._client.fetch, id, name, offset=offset, length=length))
        while piece := await self._calls.run(partial(next, pieces, b"")):
            yield piece

    async def _find(self, ids: Sequence[str]) -> list[Task]:
        return await self._calls.run(partial(self._client.context.find, ids))

    def _changes(self, jobs: Sequence[Task], timeout: float | None) -> AsyncGenerator[Status, None]:
        return self._waits.follow(steps(self._client.context.by_tracker(jobs), timeout))

    async def _queue(self, call: Callable[[], Sequence[Submission]]) -> list[AsyncSubmission]:
        queuing = self._calls.start(call)
        try:
            return [self._adopted(each) for each in await asyncio.wrap_future(queuing)]
        except asyncio.CancelledError:
            queuing.add_done_callback(_log_unheard)
            raise

    def _adopted(self, made: Submission) -> AsyncSubmission:
        return AsyncSubmission(made.id, made.jobs, made.warnings, made.owner, made.labels, made.flow, self)


def _log_unheard(queuing: Future[Sequence[Submission]]) -> None:
    if queuing.cancelled():
        return
    if error := queuing.exception():
        _log.warning("a submission whose caller was cancelled failed: %s", error)
        return
    for submission in queuing.result():
        _log.warning("%s was queued although its caller was cancelled, and goes on", submission.id)
