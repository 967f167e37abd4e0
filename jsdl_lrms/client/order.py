"""What one call asks to be queued, and how a key knows it again."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace

from ..formats.jsdl.writer import dumps
from ..model.errors import refusal
from ..model.flow import Flow
from ..model.job import Job
from ..model.overrides import Overrides
from ..model.sweep import Sweep
from ..transports.base import NEEDS_FILES, Transport
from .remembering import remembered
from .scope import EVERYTHING, Scope
from .sending import uploads
from .sending.workspace import Workspace, workspace_in
from .storage.intent import Intent


@dataclass(frozen=True, kw_only=True)
class Order:
    job: Job | Sweep | Flow
    overrides: Overrides
    key: str | None
    strict: bool
    inherit_env: bool
    scope: Scope = EVERYTHING
    # None where the job runs in the caller's directory.
    workspace: Workspace | None = None
    # The ids of what must finish first.
    after: tuple[str, ...] = ()

    @property
    def scoped_key(self) -> bytes:
        return self.scope.key_bytes(self.key or "")

    def directory(self, transport: Transport, intent: Intent) -> str:
        return workspace_in(intent.folder) if self.workspace else transport.directory()

    def furnish(self, transport: Transport, intent: Intent) -> None:
        """Comes before the first of its jobs is queued, and not again once one may be running."""
        if not self.workspace:
            return
        if not intent.access.get("remote_home"):
            folders = [job.folder for job in intent.arrays[0].jobs()] if intent.is_batch else [intent.folder]
            self.workspace.furnish(transport, folders)
        elif self.workspace.files:
            raise refusal(f"uploading a file {NEEDS_FILES}", "stage it in from a URI")

    @remembered
    def digest(self) -> str:
        """The same for two documents that differ only in how they are written."""
        stated = sorted((name, value) for name, value in asdict(self.overrides).items() if value is not None)
        stated += [("after", id) for id in sorted(set(self.after))]
        files = self.workspace.digest if self.workspace else ""
        return hashlib.sha256(f"{_essence(self.job)}{json.dumps(stated)}{files}".encode()).hexdigest()


def _essence(job: Job | Sweep | Flow) -> str:
    if isinstance(job, Flow):
        return dumps(replace(job, jobs=list(map(uploads.without_credentials, job.jobs))))
    if isinstance(job, Sweep):
        return _essence(job[0]) + json.dumps(job._rules())
    return dumps(uploads.without_credentials(job))
