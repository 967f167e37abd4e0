"""What jobs were given and have used, and how full the queues are. Pure."""

import re

from ...model.cluster import JobCounts
from ...model.status import Usage
from .replies import Attributes, quantity


def usage_of(job: Attributes) -> Usage:
    cpus, gpus, memory = (
        quantity(job.get(f"Resource_List.{name}", "")) for name in ("ncpus", "ngpus", "mem")
    )
    return Usage(
        queue=job.get("queue"),
        account=job.get("Account_Name"),
        cpus=cpus,
        gpus=gpus,
        memory=memory,
        # PBS samples, and says 0 of a job that ended before the first sample.
        cpu_seconds=quantity(job.get("resources_used.cput", "")) or None if job["job_state"] == "F" else None,
    )


def counts_of(queue: Attributes) -> JobCounts:
    """An array counts as one job."""
    counts = {state: int(count) for state, count in re.findall(r"(\w+):(\d+)", queue.get("state_count", ""))}
    running, waiting = (
        sum(counts.get(state, 0) for state in states)
        for states in (("Running", "Begun"), ("Queued", "Held", "Waiting"))
    )
    return JobCounts(running, waiting)
