"""Holds a site profile against the real cluster."""

import re
from collections.abc import Callable, Iterator, Sequence

from ..plugin_api import Finding, Host, NodeFacts, format_duration, format_size, listed
from .site import SiteUnderTest

_MEND = "correct the profile; `jsdl site init -` prints what the cluster has"


def differences(under_test: SiteUnderTest) -> Iterator[Finding]:
    site, cluster = under_test.profile, under_test.cluster
    real = {queue.name: queue for queue in cluster.queues}
    named = [*(site.defaults.queue or "").split(","), site.transfer_queue, *site.queues]
    if real and (missing := [name for name in named if name and name not in real]):
        # Those that the jobs would use have failed `queues` already.
        outcome = Finding.warning if set(missing) <= set(under_test.used_queues) else Finding.failed
        yield outcome(f"the cluster has no queue {listed(missing)}", _MEND)
    yield from _node_facts("nodes", site.nodes, cluster.hosts)
    for name, queue in site.queues.items():
        if limits := real.get(name):
            key = f"queues.{name}"
            yield from _compared(
                f"{key}.max_wall_time", queue.max_wall_time, limits.max_wall_time, format_duration
            )
            yield from _compared(f"{key}.max_nodes", queue.max_nodes, limits.max_nodes)
            yield from _node_facts(f"{key}.nodes", queue.nodes, under_test.hosts_in([name]))
    if not cluster.hosts:
        return
    names = {host.name.lower() for host in cluster.hosts}
    if missing := [
        host for group in site.host_groups.values() for host in group if host.lower() not in names
    ]:
        yield Finding.failed(f"host_groups has {listed(missing)}, and the cluster does not", _MEND)
    features = {feature for host in cluster.hosts for feature in host.features}
    stated = {word for text in site.features.values() for word in re.findall(r"[^&|()]+", text)}
    if real and stated - features:
        yield Finding.failed(f"no node has the feature {listed(stated - features)}", _MEND)


def _node_facts(key: str, facts: NodeFacts, hosts: Sequence[Host]) -> Iterator[Finding]:
    if hosts:
        yield from _compared(f"{key}.count", facts.count, len(hosts))
        yield from _compared(f"{key}.cpus", facts.cpus, max(host.cpus for host in hosts))
        memory = max(host.memory or 0 for host in hosts) or None
        yield from _compared(f"{key}.memory", facts.memory, memory, format_size)
        # A back end that does not tell the memory, such as the local one, counts no GPUs either.
        if any(host.memory for host in hosts):
            yield from _compared(f"{key}.gpus", facts.gpus, max(host.gpus for host in hosts))


def _compared(
    key: str, stated: int | None, real: int | None, shown: Callable[[int], str] = str
) -> Iterator[Finding]:
    """Too much lets in jobs that can never run. Too little may be meant."""
    if stated is not None and real is not None and stated != real:
        values = [shown(value) if value else "0" for value in (stated, real)]
        yield (Finding.failed if stated > real else Finding.warning)(
            f"{key} is {values[0]}, and really {values[1]}", _MEND
        )
