"""What passes between the client and a back end about a submitted job."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from typing import Literal

from ..frozen import Frozen
from .status import Reason, State, Usage


@dataclass(frozen=True)
class NativeId:
    id: str
    # Set where the scheduler named the cluster that took the job.
    cluster: str | None = None


@dataclass(frozen=True)
class Dependency:
    """Another job must first have succeeded (`afterok`), ended (`afterany`), or started (`after`)."""

    kind: Literal["afterok", "afterany", "after"]
    native: NativeId
    folder: str


class SubmitParams(Frozen, kw_only=True):
    """Ties a script to a stored job. The tag must be findable at the scheduler if its reply is lost."""

    tag: str
    folder: str
    directory: str
    # WaitingTime and Deadline count from here. Without it, the script asks the scheduler.
    submitted: datetime | None = None
    # For an array: how many members it has, and the CPUs of each. They make their folders inside `folder`.
    members: int | None = None
    cpus: int = 1
    max_running: int | None = None
    held: bool = False
    # All must be met before it starts.
    dependencies: tuple[Dependency, ...] = ()
    # For a job that runs an application: the id that its user knows, and the folder of all job folders.
    job_id: str | None = None
    job_folders: str | None = None
    # When the first of the jobs that it follows was submitted. Files made since may be its results.
    fresh_since: datetime | None = None
    # For a job that has Targets: the script that was written first, whose time is that of the submission,
    # and where the jobs that it follows note what they have delivered.
    first_script: str | None = None
    followed: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Handle:
    tag: str
    folder: str
    submitted: datetime
    # None after a lost reply.
    native: NativeId | None
    # For a member of an array, whose tag is then `member_tag(ARRAY'S TOKEN, index)`.
    index: int | None = None

    @property
    def submitted_tag(self) -> str:
        return self.tag.partition(".")[0]

    @property
    def submitted_folder(self) -> str:
        """The folder of its params."""
        return self.folder if self.index is None else self.folder.rpartition("/")[0]


def member_tag(tag: str, index: int) -> str:
    return f"{tag}.{index}"


class WaitReason(Enum):
    """Why a job waits, where the client must know. `message` has the scheduler's own words."""

    # For another job.
    DEPENDENCY = auto()
    # It can never start as things stand.
    NEVER = auto()


@dataclass(frozen=True, kw_only=True)
class SchedulerStatus:
    """What the scheduler says of one of its jobs. For one that failed, no reason means "see its record"."""

    native: NativeId
    state: State
    native_state: str
    reason: Reason | None = None
    message: str = ""
    wait_reason: WaitReason | None = None
    exit_code: int | None = None
    started: datetime | None = None
    ended: datetime | None = None
    # Counted from 1.
    attempt: int | None = None
    # In bytes, of a job that has ended.
    peak_memory: int | None = None
    # Its CPUs, GPUs and memory count only once it has started.
    usage: Usage = field(default_factory=Usage)
    # Of a job that waits.
    expected_start: datetime | None = None
    # For a member of an array: the id that submitting the array gave.
    array: NativeId | None = None
