"""Raising an event in a job."""

import time
from collections.abc import Sequence
from difflib import get_close_matches

from ..model.errors import refusal
from ..model.rules import event_name
from ..model.status import ENDED
from ..model.timing import BUILT_IN
from ..store.record import new_id
from ..store.task import Task
from .context import Context


def raise_event(context: Context, jobs: Sequence[Task], text: str) -> None:
    """Raises it in those of the jobs that have a handler for it, and have not ended."""
    name = event_name(text)
    if name in BUILT_IN:
        raise refusal(f"{name} is raised by jsdl-lrms itself", "give the Event a name of your own too")
    listening = [job for job in jobs if name in _events(job)]
    if not listening:
        known = sorted({event for job in jobs for event in _events(job)})
        near = get_close_matches(name, known, n=1)
        mend = (
            f"did you mean {near[0]}?" if near else f"it has {', '.join(known) or 'none that can be raised'}"
        )
        raise refusal(f"the job has no Event for {text!r}", mend)
    live = [
        (tracker, job)
        for tracker, own in context.by_tracker(listening).items()
        for job, status, files in zip(own, tracker.statuses(own), tracker.poller.files(own), strict=True)
        if status.state not in ENDED and (job.unit.rerunnable or not files.record)
    ]
    if not live:
        raise refusal(f"the job has ended, so {name} comes too late")
    # The script takes them in the order of their names.
    file = f"event.{time.time_ns()}.{new_id()}"
    for tracker, job in live:
        tracker.backend.transport.write(f"{job.folder}/inbox/{file}", f"{name}\n".encode())


def _events(job: Task) -> Sequence[str]:
    return job.unit.limits.events if job.unit.limits else ()
