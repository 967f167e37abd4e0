"""Where compute nodes have no network, jobs in the transfer queue take over the remote ends."""

import posixpath
import re
from typing import Literal

from ..frozen import replace
from ..model.cluster import Capabilities
from ..model.plan import End, Plan, Transfer, TransferJob
from ..model.report import Fate
from .notes import Notes

_REMOTE = ("http", "ftp", "sftp", "rsync", "site")
ORDERS_JOBS = re.compile(r"depend|--hold|--kill-on|(?:^|\s)-(?:d|H\b|h\b)")


def with_transfer_jobs(plan: Plan, can: Capabilities, notes: Notes) -> Plan:
    if plan.site.network:
        return plan
    own, inward, outward = [], [], []
    for place, transfer in enumerate(plan.transfers):
        source, target = transfer.source, transfer.target
        # It keeps its name, which a target that is a directory will use.
        path = f"files/{place}/{'all' if transfer.name == '.' else posixpath.basename(transfer.name)}"
        if source and source.method in _REMOTE:
            inward.append(Transfer(name=path, source=source))
            source = End(method="transit", address=path)
            _note(f"Source {place}", "fetched before this job starts", plan, can, notes)
        if target and target.method in _REMOTE:
            outward.append(Transfer(name=path, target=target, flag=transfer.flag))
            target = End(method="transit", address=path)
            _note(f"Target {place}", "sent when this job has ended", plan, can, notes)
        own.append(replace(transfer, source=source, target=target))
    if not (inward or outward):
        return plan
    for place, option in enumerate(plan.placement.options):
        if ORDERS_JOBS.search(option):
            cause = "would change the order of this job and its transfer jobs"
            notes.refuse("SchedulerOption", cause, "remove it", str(place))
    jobs = (_job("in", inward, plan), _job("out", outward, plan))
    return replace(
        plan,
        transfers=tuple(own),
        uploads=tuple(upload for upload in plan.uploads if not upload.secret),
        transfer_jobs=tuple(job for job in jobs if job.transfers),
    )


def _job(side: Literal["in", "out"], transfers: list[Transfer], plan: Plan) -> TransferJob:
    needed = {end.credential for each in transfers for end in (each.source, each.target) if end}
    uploads = tuple(upload for upload in plan.uploads if upload.name in needed)
    return TransferJob(side=side, transfers=tuple(transfers), uploads=uploads)


def _note(of: str, when: str, plan: Plan, can: Capabilities, notes: Notes) -> None:
    if can.dependencies:
        detail = f"{when}, by a one-CPU transfer job in the queue {plan.site.transfer_queue}"
        notes.add("URI", Fate.ADJUSTED, f"{detail}, as compute nodes have no network", of)
    else:
        cause = "needs a transfer job, and this back end cannot make one job wait for another"
        notes.refuse("URI", cause, "remove network and transfer_queue from the site profile", of)
