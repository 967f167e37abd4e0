"""squeue and sacct: each command beside its parser. Neither runs anything."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from ...frozen import replace
from ...model.errors import Unreachable
from ...model.status import ENDED, WAITING, State
from ...model.tracking import Handle, NativeId, SchedulerStatus
from ...transports.base import Reply
from .arrays import read_members
from .clusters import on_cluster
from .sbatch import complaint
from .states import Facts, interpret, wait_reason
from .usage import read_usage

# Slurm escapes nothing, and any text can be a comment, an account or a directory. So the separators are drawn
# afresh in each process. They start with no digit, which squeue would take for a width.
_MARK = os.urandom(4).hex()
FIELD, ROW = f"\x1f{_MARK}", f"\x1e{_MARK}"
_SQUEUE_FIELDS = (
    "JobArrayID",
    "State",
    "Reason",
    "exit_code",
    "StartTime",
    "EndTime",
    "RestartCnt",
    "PreemptTime",
    "NodeList",
    "Partition",
    "Account",
    "tres-alloc",
    "Comment",
)
_FAILED_QUERY = re.compile(r"slurm_load_|timed out|Unable to contact|Zero Bytes|Problem talking|Munge")
_SACCT_FIELDS = "JobID,State,Reason,ExitCode,Start,End,NodeList,Partition,Account,AllocTRES,WorkDir"
# The job script's exit status when it, or the application, was sent TERM.
_TOLD_TO_STOP = 143
# In one command.
MAX_IDS = 2000
EPOCH_TIMES = {"SLURM_TIME_FORMAT": "%s"}


@dataclass(frozen=True)
class Row:
    status: SchedulerStatus
    directory: str
    comment: str = ""
    # In its array.
    index: int | None = None
    # As a host list. It is empty if the job never had any.
    nodes: str = ""


def squeue_command(cluster: str | None, *, siblings: bool = False) -> list[str]:
    # By user, not by id: for one forgotten id squeue fails just as it does when the controller is down.
    columns = ",".join([*(f"{field}:{FIELD}" for field in _SQUEUE_FIELDS), f"WorkDir:{ROW}"])
    return [
        "squeue",
        "--me",
        "--all",
        "--states=all",
        "--noheader",
        f"--Format={columns}",
        *(["--sibling"] if siblings else []),
        *on_cluster(cluster),
    ]


def read_squeue(reply: Reply, cluster: str | None) -> tuple[list[Row], list[str]]:
    """The rows, and the text of those that cannot be read."""
    # A time-out can leave exit status 0 and an empty list.
    if reply.code or _FAILED_QUERY.search(reply.stderr):
        raise Unreachable(f"squeue failed: {complaint(reply)}")
    rows, unreadable = list[Row](), []
    for text in re.sub(r"\ACLUSTER: .*\n", "", reply.stdout).split(ROW):
        job, *columns = (field.strip(" \n") for field in text.split(FIELD))
        try:
            rows += job_rows(NativeId(job.rpartition("\n")[2], cluster), columns)
        except ValueError:
            unreadable += [text] if text.strip("\n") else []
    return rows, unreadable


def job_rows(native: NativeId, columns: Sequence[str]) -> list[Row]:
    """From squeue's columns after the id. Raises ValueError if they cannot be read."""
    state, why, code, start, end, restarts, notice, nodes, queue, account, tres, comment, directory = columns
    status = _status(
        native, Facts(state, why, *_exit_status(code), bool(nodes)), start, end, int(restarts) + 1
    )
    expected = _time(start) if status.state is State.PENDING else None
    status = replace(status, usage=read_usage(queue, account, tres), expected_start=expected)
    if _time(notice) and status.exit_code == _TOLD_TO_STOP:
        # To Slurm, a job that heeds the notice of its preemption has ended by itself.
        _, reason, message = interpret(Facts("PREEMPTED"))
        status = replace(status, reason=reason, message=message)
    return _each_member(Row(status, directory, comment, nodes=nodes))


def job_ids(jobs: Iterable[Handle]) -> list[str]:
    """Return each known id once, with an array's in place of its members'."""
    return list(dict.fromkeys(job.native.id.partition("_")[0] for job in jobs if job.native))


def sacct_command(ids: Sequence[str], since: datetime, cluster: str | None) -> list[str]:
    """With no ids, it lists all of the user's jobs, for a tag to be looked for."""
    # Ids are used again, so the window starts at submission; relative, so that time zones do not matter.
    minutes = int((datetime.now(UTC) - since).total_seconds()) // 60 + 10
    return [
        *("sacct", "--allocations", "--noheader", "--parsable2", f"--delimiter={FIELD}"),
        *(f"--format={_SACCT_FIELDS}", f"--starttime=now-{minutes}minutes", "--endtime=now"),
        *([f"--jobs={','.join(ids)}"] if ids else []),
        # A sibling may have run the job.
        *(on_cluster(cluster) or ["--federation"]),
    ]


def read_sacct(reply: Reply, cluster: str | None) -> list[Row]:
    lines = (line.split(FIELD) for line in reply.stdout.split("\n"))
    return [row for job, *columns in lines for row in accounting_rows(NativeId(job, cluster), columns)]


def accounting_rows(native: NativeId, columns: Sequence[str], comment: str = "") -> list[Row]:
    """Read sacct's columns after the id."""
    try:
        state, why, code, start, end, nodes, queue, account, tres, directory = columns
        nodes = "" if nodes == "None assigned" else nodes
        facts = Facts(state, why, *_exit_status(code), bool(nodes), from_accounting=True)
        status = _status(native, facts, start, end, None)
        # A controller that has lost its state closes so all that were running, whatever became of them.
        if state == "CANCELLED" and facts.had_nodes:
            status = replace(status, state=State.UNKNOWN)
        status = replace(status, usage=read_usage(queue, account, tres))
        return _each_member(Row(status, directory, comment, nodes=nodes))
    except ValueError:
        return []


def _each_member(row: Row) -> list[Row]:
    """Members of an array that have not started share a row."""
    native = row.status.native
    job, indices = read_members(native.id)
    if indices is None:
        return [row]
    array = replace(native, id=job)
    return [
        replace(
            row,
            index=index,
            status=replace(row.status, native=replace(array, id=f"{job}_{index}"), array=array),
        )
        for index in indices
    ]


def _status(native: NativeId, facts: Facts, start: str, end: str, attempt: int | None) -> SchedulerStatus:
    state, reason, message = interpret(facts)
    exited = state is State.FINISHED or (state is State.FAILED and not reason and facts.code)
    return SchedulerStatus(
        native=native,
        state=state,
        native_state=facts.state,
        reason=reason,
        message=message,
        wait_reason=wait_reason(facts),
        exit_code=facts.code if exited else None,
        # Before they happen, Slurm shows the times that it expects.
        started=None if state in WAITING else _time(start),
        ended=_time(end) if state in ENDED else None,
        attempt=attempt,
    )


def _exit_status(text: str) -> tuple[int, int]:
    """The exit code and the signal, from `3:0`, or from the raw wait status that 22.05's squeue prints."""
    code, colon, killed_by = text.partition(":")
    return (int(code), int(killed_by)) if colon else (int(code) >> 8 & 0xFF, int(code) & 0x7F)


def _time(text: str) -> datetime | None:
    return datetime.fromtimestamp(int(text), UTC) if re.fullmatch(r"\d{1,11}", text) else None
