"""What one call asks to be queued."""

from dataclasses import dataclass

from ..cached import cached
from ..model.flow import Flow
from ..model.job import Job
from ..model.overrides import Overrides
from ..model.sweep import Sweep
from ..store.scope import EVERYTHING, Scope
from .digest import VERSION, digest_of
from .workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class SubmitRequest:
    job: Job | Sweep | Flow
    overrides: Overrides = Overrides()  # noqa: RUF009 (it is frozen)
    key: str | None = None
    strict: bool = False
    inherit_env: bool = False
    scope: Scope = EVERYTHING
    # None where the job runs in the caller's directory.
    workspace: Workspace | None = None
    # The ids of what must finish first, and of what must end first, in whatever way.
    after: tuple[str, ...] = ()
    after_any: tuple[str, ...] = ()

    @cached
    def digest(self) -> str:
        """Is the same for two requests that differ only in how their documents are written."""
        return self.digest_as(VERSION)

    def digest_as(self, version: int) -> str:
        options = sorted((name, value) for name, value in vars(self.overrides).items() if value is not None)
        options += [("after", id) for id in sorted(set(self.after))]
        options += [("after_any", id) for id in sorted(set(self.after_any))]
        return digest_of(self.job, options, self.workspace.digest if self.workspace else "", version)
