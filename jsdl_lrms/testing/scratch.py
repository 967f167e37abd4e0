"""A folder on a cluster. It is reached through the transport, so the cluster may be far away."""

import os
from dataclasses import dataclass, field

from ..transports.base import Transport


@dataclass(frozen=True)
class Scratch:
    """A folder that the nodes share. Its methods also work over ssh."""

    path: str
    _transport: Transport = field(repr=False)

    def __fspath__(self) -> str:
        return self.path

    def __str__(self) -> str:
        return self.path

    def write(self, name: str, text: str = "") -> str:
        """Write a file, with any folders that it needs, and return its path."""
        self._transport.write(f"{self.path}/{name}", os.fsencode(text))
        return f"{self.path}/{name}"

    def read(self, name: str) -> str | None:
        """Return a file's text, or None if it is not there."""
        paths = [f"{self.path}/{name}"]
        (data,) = self._transport.read(paths)
        if data is None:
            self._transport.forget_absence(paths)
            (data,) = self._transport.read(paths)
        return None if data is None else os.fsdecode(data)
