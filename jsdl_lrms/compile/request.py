"""What one call asks to be queued."""

from dataclasses import dataclass

from ..cached import cached
from ..frozen import Frozen
from ..model.flow import Flow
from ..model.job import Job
from ..model.overrides import NO_OVERRIDES, Overrides
from ..model.sweep import Sweep
from ..store.scope import EVERYTHING, Scope
from .digest import VERSION, digest_of
from .workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Selection:
    """How the part of an earlier submission that runs again keeps its numbers. Both are by stage."""

    numbers: tuple[int, ...] = ()
    # Of a sweep; empty for all of them.
    members: tuple[tuple[int, ...], ...] = ()

    def number_of(self, stage: int) -> int:
        return self.numbers[stage] if self.numbers else stage

    def members_of(self, stage: int) -> tuple[int, ...]:
        return self.members[stage] if self.members else ()


class SubmitRequest(Frozen, kw_only=True, dict=True):
    job: Job | Sweep | Flow
    overrides: Overrides = NO_OVERRIDES
    key: str | None = None
    strict: bool = False
    inherit_env: bool = False
    scope: Scope = EVERYTHING
    # None where the job runs in the caller's directory.
    workspace: Workspace | None = None
    # The ids of what must finish first, and of what must end first, in whatever way.
    after: tuple[str, ...] = ()
    after_any: tuple[str, ...] = ()
    selection: Selection = Selection()
    # What the jobs that do not run again have delivered, as the lines that their scripts wrote.
    spared: bytes = b""
    # Where the jobs count as submitted from, if not the workspace or the caller's directory.
    directory: str | None = None
    # The profile that the caller named, by its name or its absolute path.
    site: str | None = None

    @cached
    def digest(self) -> str:
        """Is the same for two requests that differ only in how their documents are written."""
        return self.digest_as(VERSION)

    def digest_as(self, version: int) -> str:
        options = sorted((name, value) for name, value in vars(self.overrides).items() if value is not None)
        options += [("after", id) for id in sorted(set(self.after))]
        options += [("after_any", id) for id in sorted(set(self.after_any))]
        options += [("members", self.selection.members)] * bool(self.selection.members)
        return digest_of(self.job, options, self.workspace.digest if self.workspace else "", version)
