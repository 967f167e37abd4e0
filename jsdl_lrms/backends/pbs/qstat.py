"""Finding our jobs: qselect and qstat beside their parsers."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta

from ...model.errors import Unreachable
from ...model.tracking import NativeId, SchedulerStatus
from ...transports.base import Reply
from .arrays import array_of, as_a_job, index_of
from .replies import Attributes, complaint, failed, quantity, read_listing
from .states import FINISHED, interpret
from .usage import usage_of

# PBS reads and writes times in the client's zone, and does not say which that is.
UTC_TIMES = {"TZ": "UTC0"}
TAG_VARIABLE = "JSDL_TOKEN"
_TAG = re.compile(rf"(?:^|(?<!\\),){TAG_VARIABLE}=(\w+)")
_CLOCK_SKEW = timedelta(days=1)


def select_command(user: str, ended_since: datetime | None) -> tuple[str, ...]:
    """The user's live jobs; with a time, also the ended ones that are no older."""
    if ended_since is None:
        return ("qselect", "-u", user)
    return ("qselect", "-u", user, "-x", f"-tc.ge.{ended_since.astimezone(UTC) - _CLOCK_SKEW:%Y%m%d%H%M}")


def read_ids(reply: Reply) -> list[str]:
    if failed(reply):
        raise Unreachable(f"qselect failed: {complaint(reply)}")
    return re.findall(r"^\d+(?:\[\])?\.[\w.-]+$", reply.stdout, re.ASCII | re.MULTILINE)


def status_command(ids: Sequence[str], *, history: bool) -> tuple[str, ...]:
    # -w keeps each value on one line, and -E asks for all the jobs in one request.
    members = ("-t",) if any("[]" in id for id in ids) else ()
    return ("qstat", "-f", "-w", "-E", *members, *(("-x",) if history else ()), *ids)


def lacks_history(reply: Reply) -> bool:
    """With -x, such a server lists nothing, not even live jobs, and may exit 0."""
    return "not configured to maintain job history" in reply.stderr


def read_jobs(reply: Reply) -> dict[str, Attributes]:
    if failed(reply):
        raise Unreachable(f"qstat failed: {complaint(reply)}")
    jobs = {id: each for id, each in read_listing(reply.stdout).items() if id[0].isdecimal()}
    # A job that is left out counts as forgotten, so a reply that was cut short must not pass.
    whole = all({"job_state", "Variable_List"} <= each.keys() for each in jobs.values())
    if not whole or (jobs and not reply.stdout.endswith("\n\n")) or (reply.stdout.strip() and not jobs):
        raise Unreachable(f"qstat printed what cannot be read: {reply.stdout[-200:]!r}")
    return jobs


def moved_jobs(jobs: Mapping[str, Attributes]) -> dict[str, list[str]]:
    """The ids of the jobs that have moved, by the server that took them."""
    moved = defaultdict(list)
    for id, job in jobs.items():
        if job["job_state"] == "M" and index_of(id) is None:
            moved[job.get("queue", "").partition("@")[2]].append(id)
    return moved


def statuses(jobs: Mapping[str, Attributes]) -> Iterator[tuple[str, SchedulerStatus]]:
    """With their tags. An id alone is not a job's identity, since PBS uses ids again."""
    for id, job in jobs.items():
        # It has ended on another server, and only its record tells how.
        if (job["job_state"], job.get("substate")) == ("M", FINISHED):
            continue
        own = job if "[" not in id else None if "[]" in id else as_a_job(job, jobs.get(array_of(id), {}))
        if own and (tag := _TAG.search(job["Variable_List"])):
            yield tag[1], status_of(id, own)


def status_of(id: str, job: Attributes) -> SchedulerStatus:
    state, reason, message, wait_reason = interpret(job)
    status = job.get("Exit_status", "") if job["job_state"] == "F" else ""
    return SchedulerStatus(
        native=NativeId(id),
        state=state,
        native_state=job["job_state"],
        reason=reason,
        message=message,
        wait_reason=wait_reason,
        exit_code=int(status) if status.isdecimal() and int(status) < 256 else None,
        # PBS samples, and says 0 of a job that ended before the first sample.
        peak_memory=quantity(job.get("resources_used.mem", "")) or None if job["job_state"] == "F" else None,
        usage=usage_of(job),
        expected_start=_moment(job.get("estimated.start_time", "")),
        started=_moment(job.get("stime", "")),
        ended=_moment(job.get("obittime") or job.get("mtime", "")) if job["job_state"] == "F" else None,
    )


def _moment(text: str) -> datetime | None:
    try:
        return datetime.strptime(text, "%a %b %d %H:%M:%S %Y").replace(tzinfo=UTC)
    except ValueError:
        return None
