"""What a job was given and has used, from the best source that knows each figure. Pure."""

import re

from ..frozen import replace
from ..model.asked import Asked
from ..model.status import ENDED, WAITING, Status, Usage
from ..model.tracking import SchedulerStatus
from .job_files import JobFiles, number

_MAX_BYTE_DIGITS = 18


def with_usage(
    status: Status, asked: Asked | None, listed: SchedulerStatus | None, files: JobFiles
) -> Status:
    """The scheduler outranks what the job saw on its node, which outranks what was asked for."""
    told, size = listed.usage if listed else Usage(), files.size
    status = replace(
        status,
        queue=told.queue or size.get("queue") or status.queue,
        account=told.account or size.get("account") or status.account,
        expected_start=listed.expected_start if listed and status.state in WAITING else None,
    )
    if not status.started:
        return status
    nodes, cpus = status.nodes or 0, told.cpus or number(size, "cpus") or (asked.cpus if asked else None)
    memory = told.memory or number(size, "memory", _MAX_BYTE_DIGITS)
    # The job misses what its program starts through the scheduler, and the scheduler may only take samples.
    own = files.record.get("cpu_seconds", "")
    times = [told.cpu_seconds, float(own) if re.fullmatch(r"[0-9]{1,15}(\.[0-9]+)?", own) else None]
    seconds = max((each for each in times if each is not None), default=None)
    return replace(
        status,
        cpus=cpus,
        gpus=told.gpus or (asked.gpus(nodes, status.processes or 0) if asked and nodes else None),
        memory=memory or (asked.memory(nodes, cpus or 0, status.processes or 0) if asked else None),
        cpu_seconds=seconds if status.state in ENDED else None,
    )
