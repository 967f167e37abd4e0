"""A folder on a cluster. It is reached through the transport, so the cluster may be far away."""

import os
from dataclasses import dataclass, field

from ..transports.base import Transport


@dataclass(frozen=True)
class Scratch:
    path: str
    _transport: Transport = field(repr=False)

    def __fspath__(self) -> str:
        return self.path

    def __str__(self) -> str:
        return self.path

    def write(self, name: str, text: str = "") -> str:
        """Makes any folders that are needed, and returns the file's path."""
        self._transport.write(f"{self.path}/{name}", os.fsencode(text))
        return f"{self.path}/{name}"

    def read(self, name: str) -> str | None:
        """None for a file that is not there."""
        paths = [f"{self.path}/{name}"]
        (data,) = self._transport.read(paths)
        if data is None:
            self._transport.forget_absence(paths)
            (data,) = self._transport.read(paths)
        return None if data is None else os.fsdecode(data)
