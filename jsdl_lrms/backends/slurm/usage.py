"""What jobs were given and have used, and how full the partitions are. Pure."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from ...model.cluster import JobCounts
from ...model.status import Usage
from ...transports.base import Reply
from .clusters import on_cluster

COUNTS_COMMAND = ("squeue", "--all", "--array", "--noheader", "--format=%T|%P")
_MEMORY = re.compile(r"(\d{1,15}(?:\.\d+)?)([KMGTP]?)")
_CPU_TIME = re.compile(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+(?:\.\d+)?)")
_NOT_OVER = ("RUNNING", "SUSPENDED", "PENDING")


def read_usage(partition: str, account: str, tres: str) -> Usage:
    """`tres` is as in cpu=8,mem=600M,node=2. It has GPUs only where the site's accounting tracks them."""
    amounts = dict(each.split("=", 1) for each in tres.split(",") if "=" in each)
    cpus, gpus = (
        int(text) if (text := amounts.get(name, "")).isdecimal() else None for name in ("cpu", "gres/gpu")
    )
    memory = _MEMORY.fullmatch(amounts.get("mem", ""))
    return Usage(
        queue=partition or None,
        account=None if account in ("", "(null)") else account,
        cpus=cpus,
        gpus=gpus,
        memory=round(float(memory[1]) * 1024 ** " KMGTP".index(memory[2] or "M")) if memory else None,
    )


def steps_command(ids: Sequence[str], cluster: str | None) -> list[str]:
    columns = "--format=JobID,State,TotalCPU"
    return ["sacct", "--noheader", "--parsable2", columns, f"--jobs={','.join(ids)}", *on_cluster(cluster)]


def read_steps(reply: Reply) -> Iterable[tuple[str, str, float]]:
    """Yield the id, the state and the CPU seconds of each job and step."""
    for line in reply.stdout.splitlines():
        id, state, time = [*line.split("|"), "", ""][:3]
        if found := _CPU_TIME.fullmatch(time):
            parts = zip(found.groups(), (86400, 3600, 60, 1), strict=True)
            yield id, state, sum(float(part or 0) * unit for part, unit in parts)


def cpu_seconds(steps: Iterable[tuple[str, str, float]]) -> dict[str, float]:
    """By job, where all its steps have been accounted for. A site that gathers no usage gives zeros."""
    totals, lagging = defaultdict[str, float](float), set()
    for id, state, seconds in steps:
        job, is_step, _ = id.partition(".")
        totals[job] += seconds if is_step else 0
        lagging |= {job} if state in _NOT_OVER and is_step else set()
    return {job: round(seconds, 3) for job, seconds in totals.items() if seconds and job not in lagging}


def job_counts(jobs: Iterable[tuple[str, str]], queues: Iterable[str]) -> dict[str, JobCounts]:
    """From each job's state and partitions. One that waits for any of several counts in each."""
    counts = Counter((state, name) for state, partitions in jobs for name in partitions.split(","))
    return {name: JobCounts(counts["RUNNING", name], counts["PENDING", name]) for name in queues}
