"""What the client's methods take."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict, get_args

from ..compile.workspace import Content
from ..model.errors import refusal
from ..model.flow import Flow
from ..model.job import Job
from ..model.sweep import Sweep

Submittable = Job | Sweep | Flow
Stream = Literal["stdout", "stderr", "scheduler"]


class JobOptions(TypedDict, total=False):
    """What each job asks for. All but `strict` are fields of `Overrides`."""

    strict: bool
    queue: str | None
    account: str | None
    wall_time: int | str | None
    # On each node, in bytes or as "4G".
    memory: int | str | None
    time_policy: Literal["worst", "backfill"] | None
    max_running: int | None
    # As the elements MailTo and MailOn, which an untrusted document may not have.
    mail_to: str | None
    mail_on: Sequence[str] | None


class PlanOptions(JobOptions, total=False):
    """Taken by every method that plans a job."""

    # The most scheduler jobs in which the members of a sweep run, and how many run at a time in each.
    workers: int | None
    slots: int | None


class SubmitOptions(PlanOptions, total=False):
    """Taken by every method that queues one."""

    inherit_env: bool
    # The ids of submissions or jobs that must finish first.
    after: str | Sequence[str] | None
    # Of those that must end first, in whatever way.
    after_any: str | Sequence[str] | None
    # What a fresh directory starts with, by name. With None, the job runs in the caller's directory.
    files: Mapping[str, Content] | None


def check_stream(stream: str) -> None:
    if stream not in get_args(Stream):
        raise refusal(f"there is no stream {stream!r}", "use stdout, stderr or scheduler")
