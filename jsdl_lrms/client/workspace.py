"""A submission's fresh directory, and the files that it starts with."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from ..transports.base import Transport


def workspace_in(folder: str) -> str:
    """`folder` is the submission's, so cleaning takes the directory with it."""
    return f"{folder}/work"


@dataclass(frozen=True)
class Workspace:
    files: Mapping[str, bytes]

    @cached_property
    def digest(self) -> str:
        sums = sorted((name, hashlib.sha256(data).hexdigest()) for name, data in self.files.items())
        return json.dumps(sums)

    def furnish(self, transport: Transport, folder: str) -> None:
        directory = workspace_in(folder)
        # A transport makes folders only on the way to a file.
        for name, data in (self.files or {MARKER: b""}).items():
            transport.write(f"{directory}/{name}", data)


MARKER = ".jsdl"
