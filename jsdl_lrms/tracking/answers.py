"""What is known of a job at one moment."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..model.status import ENDED
from ..model.tracking import NativeId, SchedulerStatus
from ..store.alike import Figures
from .job_files import JobFiles


@dataclass(frozen=True)
class Answer:
    """What the scheduler last said of a job."""

    asked: float
    # The id that the job was known by when the question was put.
    about: NativeId | None
    # All that bears its tag: duplicates and retries too.
    copies: Sequence[SchedulerStatus]
    # By the wall clock: when the job was last known to be alive.
    alive: float

    @property
    def live(self) -> list[SchedulerStatus]:
        """The copies that a command can be sent to."""
        return [each for each in self.copies if each.state not in ENDED and each.native.id]


@dataclass(frozen=True, eq=False)
class Look:
    """An answer, and the job's files as they were after it. Members of workers that stand alike share one."""

    answer: Answer
    files: JobFiles
    # Whether the scheduler's log can add nothing.
    is_complete: bool = False
    # By id, of the members that have run, and share it. The files are those of the first.
    figures: dict[str, Figures] = field(default_factory=dict)
