"""A first profile, from what a scheduler tells of its cluster."""

from collections.abc import Mapping, Sequence

import tomli_w

from ..model.cluster import Cluster, Host, QueueLimits
from ..model.site import Site
from ..model.units import format_duration, format_size
from ..model.vocabulary import MAX_SECONDS
from .profile import FORMAT

_HEADING = """\
# Drafted by `jsdl site init`. Node facts are those of the largest node, and jobs that ask for more
# are refused: correct them when the cluster grows. A queue's limits are the widest that your accounts
# have there. The scheduler does not tell the rest, such as modules, features and file_systems.
"""
# Slurm's figure for a node whose memory was never configured.
_NO_MEMORY = 2**20


def draft(site: Site, cluster: Cluster) -> str:
    """`site` is how the cluster was reached."""
    facts = _facts(cluster.hosts)
    limits = {queue.name: queue for queue in cluster.queues}
    names = sorted({*limits, *(name for host in cluster.hosts for name in host.queues or ())})
    counts_no_memory = {host.memory for host in cluster.hosts} == {_NO_MEMORY}
    qos = _needed_qos(limits.get(cluster.default_queue or ""))
    settings = {
        "format": FORMAT,
        "backend": site.backend,
        "ssh": site.ssh,
        "ssh_options": list(site.ssh_options),
        "memory_style": "none" if counts_no_memory else None,
        "environment": site.environment,
        "max_queued_jobs": cluster.limits_of(None, None, qos).max_queued_jobs or None,
        "defaults": _stated({"queue": cluster.default_queue, "qos": qos}),
        "nodes": facts,
        "queues": {name: _queue(limits.get(name, QueueLimits(name=name)), cluster, facts) for name in names},
    }
    return _HEADING + tomli_w.dumps(_stated(settings))


def _needed_qos(limits: QueueLimits | None) -> str | None:
    """Return the only QoS that the user's default account has in a queue, unless that is its default."""
    usable = {qos for account, qos in limits.variants if account is None} if limits else set()
    return usable.pop() if len(usable) == 1 else None


def _queue(limits: QueueLimits, cluster: Cluster, of_the_site: Mapping[str, object]) -> dict[str, object]:
    hosts = [host for host in cluster.hosts if host.queues is None or limits.name in host.queues]
    seconds = limits.max_wall_time
    return _stated(
        {
            "max_wall_time": format_duration(seconds) if seconds and seconds <= MAX_SECONDS else None,
            "max_nodes": limits.max_nodes or None,
            "nodes": {fact: value for fact, value in _facts(hosts).items() if value != of_the_site.get(fact)},
        }
    )


def _facts(hosts: Sequence[Host]) -> dict[str, object]:
    if not hosts:
        return {}
    memories = [host.memory or 0 for host in hosts]
    return _stated(
        {
            "count": len(hosts),
            "cpus": max(host.cpus for host in hosts) or None,
            "memory": format_size(max(memories)) if all(memories) and max(memories) > _NO_MEMORY else None,
            "gpus": max(host.gpus for host in hosts),
        }
    )


def _stated(settings: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in settings.items() if value not in (None, [], {})}
