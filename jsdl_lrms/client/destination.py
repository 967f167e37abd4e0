"""The site that a client submits to, which is not looked at until a job is planned."""

from __future__ import annotations

import os
import threading
from typing import TYPE_CHECKING

from ..sites import connection
from .directory import Directory

if TYPE_CHECKING:
    from ..compile.compiler import Compiler


class Destination:
    def __init__(
        self, backend: str | None, site: str | os.PathLike[str] | None, directory: Directory
    ) -> None:
        self._backend, self._site, self._directory = backend, site, directory
        self._lock = threading.Lock()
        self._compiler: Compiler | None = None

    def compiler(self) -> Compiler:
        with self._lock:
            self._compiler = self._compiler or self._open()
            return self._compiler

    def _open(self) -> Compiler:
        # Imported here, so that asking for a state loads neither lxml nor Jinja.
        from ..compile.compiler import Compiler
        from ..sites.loading import load_site

        site = connection.settled(load_site(self._site, self._backend), self._backend)
        return Compiler(connection.open_backend(site, self._directory.tracker(site).backend.transport))
