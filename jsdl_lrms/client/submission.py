"""What `submit` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from ..model.errors import Fault
from ..model.graph import Outline
from ..model.status import Status


class _Client(Protocol):
    def status(self, *ids: str) -> list[Status]: ...
    def wait(self, *ids: str, timeout: float | None = None) -> list[Status]: ...
    def cancel(self, *ids: str) -> None: ...


class _AsyncClient(Protocol):
    async def status(self, *ids: str) -> list[Status]: ...
    async def wait(self, *ids: str, timeout: float | None = None) -> list[Status]: ...
    async def cancel(self, *ids: str) -> None: ...


@dataclass(frozen=True)
class _Queued:
    id: str
    jobs: tuple[str, ...]
    warnings: tuple[Fault, ...] = field(compare=False)
    owner: str | None = field(compare=False)
    labels: Mapping[str, str] = field(compare=False)
    # Of a flow: its `name`, its `order`, and the `names` of its stages, whose ids are ID.0, ID.1 and so on.
    flow: Outline | None = field(compare=False)


@dataclass(frozen=True)
class Submission(_Queued):
    """What one call of `submit` queued. `jobs` are the ids of its jobs."""

    _client: _Client = field(repr=False, compare=False)

    def status(self) -> list[Status]:
        """Returns a status for each of its jobs."""
        return self._client.status(self.id)

    def wait(self, timeout: float | None = None) -> list[Status]:
        """Waits for its jobs, and returns their last statuses."""
        return self._client.wait(self.id, timeout=timeout)

    def cancel(self) -> None:
        """Cancels its jobs."""
        self._client.cancel(self.id)


@dataclass(frozen=True)
class AsyncSubmission(_Queued):
    """A `Submission` of an `AsyncClient`."""

    _client: _AsyncClient = field(repr=False, compare=False)

    async def status(self) -> list[Status]:
        return await self._client.status(self.id)

    async def wait(self, timeout: float | None = None) -> list[Status]:
        return await self._client.wait(self.id, timeout=timeout)

    async def cancel(self) -> None:
        await self._client.cancel(self.id)
