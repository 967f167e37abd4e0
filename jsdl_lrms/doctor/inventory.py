"""What the cluster has, in full, so that a baseline shows any change of it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..plugin_api import Finding, Host, QueueLimits, fold_hosts, format_duration, format_size, listed, plural
from .site import SiteUnderTest


def findings(site: SiteUnderTest) -> Iterator[Finding]:
    hosts = site.cluster.hosts
    details = {
        "hardware": _by_kind((_hardware(host), host.name) for host in hosts),
        "features": _by_kind((feature, host.name) for host in hosts for feature in host.features) or "none",
    }
    details = details if hosts else {}
    details |= {f"queue:{queue.name}": _queue(site, queue) for queue in site.cluster.queues}
    return (replace(Finding.ok(detail), check=name) for name, detail in details.items())


def _hardware(host: Host) -> str:
    amounts = [
        plural(host.cpus, "CPU")
        + (f" of {host.threads_per_core} threads" if host.threads_per_core > 1 else ""),
        host.memory and format_size(host.memory),
        host.gpus and plural(host.gpus, "GPU"),
    ]
    return ", ".join(each for each in amounts if each)


def _by_kind(pairs: Iterable[tuple[str, str]]) -> str:
    hosts = defaultdict(list)
    for kind, host in pairs:
        hosts[kind].append(host)
    return "; ".join(f"{kind} on {fold_hosts(names)}" for kind, names in sorted(hosts.items()))


def _queue(site: SiteUnderTest, queue: QueueLimits) -> str:
    hosts = fold_hosts(host.name for host in site.hosts_in([queue.name])) or "no nodes that can be seen"
    widest = _limits(queue)
    payers = defaultdict(list)
    for (account, qos), limits in queue.variants.items():
        if own := ", ".join(limit for limit in _limits(limits) if limit not in widest):
            payers[own].append(f"{account or 'default'}/{qos or 'default'}")
    variants = (
        f"{own} for the account/QoS {listed(each, len(each))}" for own, each in sorted(payers.items())
    )
    return "; ".join([hosts, *widest, *variants])


def _limits(queue: QueueLimits) -> list[str]:
    def shown(name: str, value: int) -> str:
        unit = format_size if "memory" in name else format_duration if "time" in name else str
        return name if value is True else f"{name} {unit(value)}"

    return [shown(name, value) for name, value in vars(queue).items() if value and isinstance(value, int)]
