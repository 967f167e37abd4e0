"""What `submit` returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..model.errors import Fault
from ..model.status import Status

if TYPE_CHECKING:
    from .async_client import AsyncClient
    from .client import Client


@dataclass(frozen=True)
class _Queued:
    id: str
    jobs: tuple[str, ...]
    warnings: tuple[Fault, ...] = field(compare=False)
    owner: str | None = field(compare=False)
    labels: Mapping[str, str] = field(compare=False)


@dataclass(frozen=True)
class Submission(_Queued):
    """What one call of `submit` queued. `jobs` are the ids of its jobs."""

    _client: Client = field(repr=False, compare=False)

    def status(self) -> list[Status]:
        return self._client.status(self.id)

    def wait(self, timeout: float | None = None) -> list[Status]:
        return self._client.wait(self.id, timeout=timeout)

    def cancel(self) -> None:
        self._client.cancel(self.id)


@dataclass(frozen=True)
class AsyncSubmission(_Queued):
    """A `Submission` of an `AsyncClient`."""

    _client: AsyncClient = field(repr=False, compare=False)

    async def status(self) -> list[Status]:
        return await self._client.status(self.id)

    async def wait(self, timeout: float | None = None) -> list[Status]:
        return await self._client.wait(self.id, timeout=timeout)

    async def cancel(self) -> None:
        await self._client.cancel(self.id)
