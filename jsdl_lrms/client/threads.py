"""Runs the blocking client's work for an event loop, in a few threads that no pause occupies."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from typing import TypeVar

T = TypeVar("T")


class Threads:
    """Threads start when needed. They are not the loop's own, which a slow scheduler would use up."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._pool = ThreadPoolExecutor(most, "jsdl")

    def start(self, call: Callable[[], T]) -> Future[T]:
        return self._pool.submit(copy_context().run, call)

    async def run(self, call: Callable[[], T]) -> T:
        """If it is cancelled, a call that has begun goes on to its end, and any other is never made."""
        return await asyncio.wrap_future(self.start(call))

    async def follow(
        self, steps: Generator[tuple[Sequence[T], float], None, None]
    ) -> AsyncGenerator[T, None]:
        """Each step gives its news, and the seconds to pause before the next."""
        # A step may still be running when its follower has left.
        turn = threading.Lock()

        def advance() -> tuple[Sequence[T], float] | None:
            with turn:
                return next(steps, None)

        def finish() -> None:
            with turn:
                steps.close()

        try:
            while step := await self.run(advance):
                for each in step[0]:
                    yield each
                await asyncio.sleep(step[1])
        finally:
            # No thread starts once the interpreter is ending.
            with suppress(RuntimeError):
                self.start(finish)

    async def drain(self) -> None:
        """Returns when all calls so far have ended, and their threads too."""
        pool, self._pool = self._pool, ThreadPoolExecutor(self._most, "jsdl")
        await asyncio.to_thread(pool.shutdown)
