"""Where and on whose account a job runs."""

import re

from ..frozen import replace
from ..model.cluster import Cluster, Host
from ..model.job import Job
from ..model.overrides import Overrides
from ..model.plan import Placement
from ..model.report import Fate
from ..model.site import NodeFacts, Site
from .notes import Notes

_HOST_NAME = re.compile(r"\w[\w.-]*", re.ASCII)
_ARCHITECTURE_FAMILIES = {"x86": ("x86_32", "x86_64")}


def chosen_queue(job: Job, overrides: Overrides, site: Site) -> str | None:
    return overrides.queue or job.resources.queue or site.defaults.queue


def decide_placement(
    job: Job, overrides: Overrides, site: Site, facts: NodeFacts, cluster: Cluster | None, notes: Notes
) -> Placement:
    resources = job.resources
    for element, detail in {
        "Queue": "the queue",
        "QoS": "the quality of service",
        "Reservation": "the reservation",
        "Constraint": "features that the nodes must have",
        "ExclusiveExecution": "no other job shares the nodes"
        if resources.exclusive_execution
        else "nodes may be shared",
        "ThreadsPerCore": "so many hardware threads of a core count as CPUs",
        "Rerunnable": "may start again after a node fails or it is preempted"
        if resources.rerunnable
        else "never starts twice",
    }.items():
        notes.add(element, Fate.SCHEDULER, detail)
    if overrides.queue and resources.queue not in (None, overrides.queue):
        notes.add("Queue", Fate.ADJUSTED, f"the call's queue, {overrides.queue}, replaces it")
    for element, given in {"MailTo": overrides.mail_to, "MailOn": overrides.mail_on}.items():
        if given:
            notes.add(element, Fate.ADJUSTED, "the call's replaces it")
    for place in range(len(resources.scheduler_options)):
        notes.unchecked("SchedulerOption", "is passed on unchecked", of=str(place))
    placement = Placement(
        queue=chosen_queue(job, overrides, site),
        account=_account(job, overrides, site, notes),
        qos=resources.qos or site.defaults.qos,
        reservation=resources.reservation or site.defaults.reservation,
        hosts=_hosts(job, site, cluster, notes),
        exclusive=bool(resources.exclusive_execution),
        constraint=resources.constraint,
        features=_features(job, site, facts, notes),
        threads_per_core=resources.threads_per_core or site.defaults.threads_per_core,
        rerunnable=bool(resources.rerunnable),
        options=tuple(resources.scheduler_options),
        excluded_hosts=tuple(resources.excluded_hosts),
        project=resources.project,
        start=resources.start_time,
        mail_to=overrides.mail_to or resources.mail_to,
        mail_on=tuple(dict.fromkeys(overrides.mail_on or resources.mail_on)),
        max_running=overrides.max_running or resources.max_running,
    )
    if not placement.hosts:
        return placement
    if not (hosts := tuple(host for host in placement.hosts if not placement.excludes(host))):
        notes.refuse("ExcludedHost", "none of the candidate hosts is left", "exclude fewer")
    return replace(placement, hosts=hosts)


def usable_hosts(placement: Placement, cluster: Cluster) -> list[Host]:
    """The hosts that the job could be given, as far as that can be told from outside the scheduler."""
    queues = set((placement.queue or cluster.default_queue or "").split(",")) - {""}
    features = set(placement.features)
    if re.fullmatch(r"[\w.&=-]+", placement.constraint or ""):
        features.update((placement.constraint or "").split("&"))
    named = {feature.partition("=")[0] for feature in features}
    features.update(each for each in cluster.default_features if each.partition("=")[0] not in named)
    return [
        host
        for host in cluster.hosts
        if (not placement.hosts or host.name in placement.hosts)
        and (host.queues is None or not queues or queues.intersection(host.queues))
        and all(map(host.has, features))
        and not placement.excludes(host.name)
        and host.threads_per_core >= placement.threads_per_core
    ]


def _account(job: Job, overrides: Overrides, site: Site, notes: Notes) -> str | None:
    if overrides.account and job.projects[:1] != (overrides.account,):
        notes.add("JobProject", Fate.ADJUSTED, f"the call's account, {overrides.account}, replaces it")
        return overrides.account
    notes.add("JobProject", Fate.SCHEDULER, "the account")
    for place in range(1, len(job.projects)):
        notes.warn(
            "JobProject", Fate.INFORMATIONAL, f"only the first, {job.projects[0]}, is charged", of=str(place)
        )
    return job.projects[0] if job.projects else site.defaults.account


def _hosts(job: Job, site: Site, cluster: Cluster | None, notes: Notes) -> tuple[str, ...]:
    notes.add("HostName", Fate.SCHEDULER, "one of the hosts to choose from")
    real = {name.lower(): name for name in cluster.host_names} if cluster else {}
    hosts: list[str] = []
    for place, name in enumerate(job.resources.candidate_hosts):
        members = site.host_groups.get(name, [name])
        if not all(map(_HOST_NAME.fullmatch, members)):
            notes.refuse(
                "HostName", f"{name!r} is not a host name", "give one host in each element", str(place)
            )
            continue
        # A scheduler may know a host only by its name without the domain.
        names = (real.get(host.lower()) or real.get(host.lower().partition(".")[0]) for host in members)
        found = list(filter(None, names)) if real else members
        if not found:
            notes.warn("HostName", Fate.ADJUSTED, f"the cluster has no host {name}", of=str(place))
        hosts += found
    if real and job.resources.candidate_hosts and not hosts:
        notes.refuse(
            "HostName", "the cluster has none of the candidate hosts", "use the scheduler's names", "0"
        )
    return tuple(dict.fromkeys(hosts))


def _features(job: Job, site: Site, facts: NodeFacts, notes: Notes) -> tuple[str, ...]:
    resources, features = job.resources, []
    known = {name.lower(): feature for name, feature in site.features.items()}
    for element, wanted, fact in (
        ("OperatingSystemName", resources.operating_system, facts.operating_system),
        ("OperatingSystemVersion", resources.operating_system_version, facts.operating_system_version),
        ("CPUArchitectureName", resources.cpu_architecture, facts.architecture),
    ):
        if wanted is None:
            continue
        if wanted.lower() in known:
            features.append(known[wanted.lower()])
            notes.add(element, Fate.SCHEDULER, f"nodes with the feature {features[-1]}")
        elif fact is None:
            notes.unchecked(element, f"the site does not say whether its nodes are {wanted}")
        elif fact.lower() in (wanted.lower(), *_ARCHITECTURE_FAMILIES.get(wanted, ())):
            notes.add(element, Fate.SITE, f"the site's nodes are {fact}")
        else:
            notes.refuse(element, f"the site's nodes are {fact}, not {wanted}")
    return tuple(features)
