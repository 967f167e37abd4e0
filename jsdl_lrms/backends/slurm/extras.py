"""Slurm's options for mail, a start time, a project and the resources of a host."""

import re
from collections.abc import Iterator
from datetime import datetime

from ...model.plan import Note, Plan
from ...model.report import Fate
from ..base import Directive

_AMOUNT = re.compile(r"(\d+)(?:([kmgtp])b?|b)?", re.ASCII | re.IGNORECASE)
_DETAILS = {
    "MailTo": "who gets the mail",
    "MailOn": "when mail is sent",
    "StartTime": "the job waits until then",
    "ExcludedHost": "a host that the job never gets",
    "TotalGPUCount": "GPUs on all nodes together",
    "MemoryPerGPU": "memory for each GPU",
    "MaxRunning": "the most members of a sweep that run at once",
    "Project": "Slurm's workload characterization key",
    "HostResource": "a generic resource of each node",
}
_USUAL_NOTES = [Note(element, Fate.SCHEDULER, detail) for element, detail in _DETAILS.items()]


def extra_options(plan: Plan) -> Iterator[Directive]:
    placement = plan.placement
    if placement.project:
        yield Directive("--wckey", placement.project, ("Project",))
    if isinstance(start := placement.start, datetime):
        # In seconds since 1970, as a date would be read in the zone of the machine that runs sbatch.
        yield Directive("--begin", f"uts{int(start.timestamp())}", ("StartTime",))
    elif start:
        yield Directive("--begin", f"now+{start}", ("StartTime",))
    if placement.mail_on:
        yield Directive("--mail-type", ",".join(placement.mail_on).upper().replace("-", "_"), ("MailOn",))
    if placement.mail_to:
        yield Directive("--mail-user", placement.mail_to, ("MailTo",))


def generic_resources(plan: Plan) -> list[str]:
    """The resources of a host that are amounts, as --gres takes them."""
    amounts = ((name, _AMOUNT.fullmatch(value)) for name, value in plan.amounts.host_resources)
    return [f"{name}:{amount[1]}{(amount[2] or '').upper()}" for name, amount in amounts if amount]


def host_features(plan: Plan) -> list[str]:
    """The others, as features of a node."""
    features = (_feature(plan, name, value) for name, value in plan.amounts.host_resources)
    return [feature for feature in features if feature]


def _feature(plan: Plan, name: str, value: str) -> str | None:
    if _AMOUNT.fullmatch(value) or value.lower() == "false":
        return None
    feature = name if value.lower() == "true" else value
    return plan.site.features.get(feature, feature)


def extra_notes(plan: Plan) -> Iterator[Note]:
    yield from _USUAL_NOTES
    if plan.placement.project and not plan.placement.account and not plan.has_own_script:
        detail = "Slurm charges an account and not a project, so the job is charged to your default account"
        yield Note("Project", Fate.ADJUSTED, detail, "to choose another, give --account", warn=True)
    for place, (name, value) in enumerate(plan.amounts.host_resources):
        if feature := _feature(plan, name, value):
            yield Note("HostResource", Fate.ADJUSTED, f"nodes with the feature {feature}", of=str(place))
        elif not _AMOUNT.fullmatch(value):
            cause = "Slurm cannot ask for nodes that lack a feature"
            yield Note("HostResource", Fate.REFUSED, cause, "remove it", str(place))
