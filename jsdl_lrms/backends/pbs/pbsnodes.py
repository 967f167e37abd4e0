"""The hosts and the queues: pbsnodes and qstat beside their parsers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...model.cluster import Cluster, Host, QueueLimits
from ...model.errors import Unreachable
from ...transports.base import Reply
from .replies import Attributes, complaint, quantity, read_listing

COMMANDS = (("pbsnodes", "-a", "-v"), ("qstat", "-Q", "-f", "-w"), ("qstat", "-B", "-f", "-w"))
_AVAILABLE = "resources_available."
_COUNTED = ("ncpus", "mem", "ngpus")


@dataclass(frozen=True)
class Survey:
    cluster: Cluster
    queues: Mapping[str, Attributes]
    server: Attributes


def read_survey(replies: Sequence[Reply], version: tuple[int, ...]) -> Survey:
    listings = [read_listing(reply.stdout) for reply in replies]
    for command, reply, listing in zip(COMMANDS, replies, listings, strict=True):
        if reply.code or not listing:
            raise Unreachable(f"{command[0]} failed: {complaint(reply)}")
    vnodes, queues, servers = listings
    server = next(iter(servers.values()))
    by_host = defaultdict(list)
    for name, vnode in vnodes.items():
        by_host[vnode.get(f"{_AVAILABLE}host", name)].append(vnode)
    # A queue that has hosts of its own uses no others.
    owners = {vnode["queue"] for vnode in vnodes.values() if "queue" in vnode}
    sharers = tuple(name for name in queues if name not in owners) if owners else None
    cluster = Cluster(
        hosts=tuple(_host(name, its_vnodes, sharers) for name, its_vnodes in by_host.items()),
        default_queue=server.get("default_queue"),
        version=version,
        queues=tuple(_limits(name, {**server, **queue}) for name, queue in queues.items()),
    )
    return Survey(cluster, queues, server)


def _host(name: str, vnodes: Sequence[Attributes], sharers: tuple[str, ...] | None) -> Host:
    def amount(vnode: Attributes, kind: str, resource: str) -> int:
        return quantity(vnode.get(f"resources_{kind}.{resource}", "")) or 0

    open_vnodes = [vnode for vnode in vnodes if vnode.get("state") == "free"]
    has = {each: sum(amount(vnode, "available", each) for vnode in vnodes) for each in _COUNTED}
    free = {
        each: sum(max(0, amount(v, "available", each) - amount(v, "assigned", each)) for v in open_vnodes)
        for each in _COUNTED
    }
    return Host(
        name=name,
        cpus=has["ncpus"],
        free_cpus=free["ncpus"],
        memory=has["mem"] or None,
        free_memory=free["mem"] if has["mem"] else None,
        gpus=has["ngpus"],
        free_gpus=free["ngpus"],
        features=tuple(dict.fromkeys(feature for vnode in vnodes for feature in _features(vnode))),
        queues=tuple(dict.fromkeys(vnode["queue"] for vnode in vnodes if "queue" in vnode)) or sharers,
    )


def _features(vnode: Attributes) -> list[str]:
    """`name=value` for each resource, and also the bare name of one that is true."""
    features = []
    for attribute, values in vnode.items():
        name = attribute.removeprefix(_AVAILABLE)
        if name != attribute and name not in (*_COUNTED, "host", "vnode"):
            features += [f"{name}={value}" for value in values.split(",")] + [name] * (values == "True")
    return features


def _limits(name: str, queue: Attributes) -> QueueLimits:
    return QueueLimits(
        name=name,
        max_wall_time=quantity(queue.get("resources_max.walltime", "")),
        max_nodes=quantity(queue.get("resources_max.nodect", "")),
    )
