"""A client with a store of its own. Every job in it is ours, so clearing up touches nobody else's."""

import secrets
import shlex
import shutil
from pathlib import Path

from ..client.client import Client
from ..model.errors import JsdlError, Unreachable
from ..model.status import ENDED
from ..sites.finding import SiteName
from .scratch import Scratch

PATIENCE = 300


class StillEnding(Unreachable):
    """The jobs were cancelled, and have not all ended."""


class Workspace:
    """The store lies inside `parent`, which the nodes must share unless the site has `job_folders`."""

    def __init__(self, parent: Path, purpose: str, site: SiteName | None, backend: str | None = None) -> None:
        self.home = parent / f"{purpose}-{secrets.token_hex(6)}"
        self.client = Client(backend, site=site, home=self.home)
        self._scratch: Scratch | None = None

    def scratch(self, parent: str | None = None) -> Scratch:
        """By default beside the job folders, since the nodes are known to share those."""
        if self._scratch is None:
            backend = self.client.backend
            scratch = Scratch(f"{parent or self.client.job_folders}/{self.home.name}", backend.transport)
            scratch.write(".made")
            self._scratch = scratch
        return self._scratch

    def end_jobs(self, patience: float = PATIENCE) -> None:
        """Where that fails, the error says how to do it later, and the store must stay."""
        try:
            if ids := {status.submission for status in self.client.jobs() if status.state not in ENDED}:
                self.client.cancel(*ids)
                self.client.wait(*ids, timeout=patience)
        except (JsdlError, TimeoutError) as error:
            kind = StillEnding if isinstance(error, TimeoutError) else Unreachable
            raise kind(f"{error}; {self.leftovers}") from error

    @property
    def leftovers(self) -> str:
        return f"jobs may be left, which `JSDL_LRMS_HOME={shlex.quote(str(self.home))} jsdl list` shows"

    def remove(self) -> None:
        with self.client:
            if self.home.is_dir():
                self.client.clean(force=True)
            if self._scratch:
                self.client.backend.transport.remove(self._scratch.path)
        shutil.rmtree(self.home, ignore_errors=True)
