"""Several jobs, and the order that they run in."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field

from .freezing import freeze_lists
from .job import Job
from .source import Source
from .sweep import Sweep


@dataclass(frozen=True)
class Flow:
    """An ApplicationJob. `order` is the text of JobsFlow, which names the jobs, as in `(a || b) ; c`.

    After `;` a job runs if those before it finished, and after `;;` however they ended.
    """

    jobs: Sequence[Job | Sweep]
    order: str
    _: KW_ONLY
    name: str | None = None
    description: str | None = None
    annotations: Sequence[str] = ()
    # The first is the account of the jobs that name none.
    projects: Sequence[str] = ()
    # Of the elements outside the JobDescriptions; each job has its own.
    _source: Source | None = field(default=None, init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        freeze_lists(self, "jobs", "annotations", "projects")
