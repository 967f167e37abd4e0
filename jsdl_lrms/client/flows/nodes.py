"""The nodes of a stored flow, as jobs that a tracker can follow."""

from collections.abc import Collection

from ...flows.graph import Role
from ..storage.intent import Intent, StoredJob
from ..storage.store import Store
from ..tracking.transfer_jobs import parts_of

ID_LENGTH = 12


def nodes_of(intent: Intent) -> dict[str, StoredJob]:
    """By key, parents first. Spares and transfer jobs count as part of their job."""
    return {
        node.key: intent.jobs[node.job or 0]
        if node.role is Role.JOB
        else StoredJob(
            id=intent.id + node.key,
            submission=intent.id,
            name="a gate job",
            folder=f"{intent.folder}/{intent.id}{node.key}",
            created=intent.jobs[0].created,
            rerunnable=False,
            sizes=None,
            in_flow=True,
        )
        for node in (intent.flow.nodes if intent.flow else ())
        if node.has_status
    }


def everything_of(intent: Intent) -> dict[str, StoredJob]:
    """Also the transfer jobs, and the spares, which have their job's tag and folder."""
    jobs = nodes_of(intent)
    for node in intent.flow.nodes if intent.flow else ():
        if not node.has_status:
            job = intent.jobs[node.job or 0]
            jobs[node.key] = parts_of(job).get(node.role, job)
    return jobs


def followers_of(store: Store, submissions: Collection[str]) -> list[StoredJob]:
    """The jobs that were submitted to run after these submissions, or after one another."""
    found, latest = set[str](), submissions
    while latest := {follower for id in latest for follower in store.followers(id)} - found:
        found.update(latest)
    return [job for intent in filter(None, map(store.find, found)) for job in intent.jobs]
