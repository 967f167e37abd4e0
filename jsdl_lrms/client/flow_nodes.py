"""The nodes of a stored flow, as jobs that a tracker can follow."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..flows.graph import Role
from ..model.status import ENDED
from .intent import Intent, StoredJob
from .transfer_jobs import parts_of, with_parts

if TYPE_CHECKING:
    from .tracker import Tracker

ID_LENGTH = 12


def nodes_of(intent: Intent) -> dict[str, StoredJob]:
    """By key, parents first. Spares and transfer jobs count as part of their job."""
    created, folder = intent.jobs[0].created, intent.folder
    return {
        node.key: intent.jobs[node.job or 0]
        if node.role is Role.JOB
        else StoredJob(
            id=intent.id + node.key,
            submission=intent.id,
            name="a gate job",
            folder=f"{folder}/{intent.id}{node.key}",
            created=created,
            rerunnable=False,
            sizes=None,
            in_flow=True,
        )
        for node in (intent.flow.nodes if intent.flow else ())
        if node.has_status
    }


def everything_of(intent: Intent) -> dict[str, StoredJob]:
    """Also the transfer jobs, and the spares, which have their job's token and folder."""
    jobs = nodes_of(intent)
    for node in intent.flow.nodes if intent.flow else ():
        if not node.has_status:
            job = intent.jobs[node.job or 0]
            jobs[node.key] = parts_of(job).get(node.role, job)
    return jobs


def withdraw(tracker: "Tracker", nodes: Sequence[StoredJob]) -> None:
    """Cancels what the scheduler has of them, last to first, so that cancelling one starts no other."""
    seen = [each for found in tracker.sightings(with_parts(nodes[::-1])) for each in found] if nodes else []
    if natives := [each.native for each in seen if each.state not in ENDED and each.native.id]:
        tracker.backend.cancel(natives)
        tracker.forget_answers(nodes)
