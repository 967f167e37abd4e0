"""The hosts and the queues: pbsnodes and qstat beside their parsers."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ...frozen import replace
from ...model.cluster import Cluster, Host, QueueLimits
from ...model.errors import Unreachable
from ...transports.base import Reply
from .limits import Limits, Owner, destinations, routes, through_routing
from .replies import Attributes, complaint, quantity, read_listing

COMMANDS = (("pbsnodes", "-a", "-v"), ("qstat", "-Q", "-f", "-w"), ("qstat", "-B", "-f", "-w"))
_TYPES_COMMAND = ("qmgr", "-c", "list resource")
_AVAILABLE = "resources_available."
_COUNTED = ("ncpus", "mem", "ngpus")
_NO_FEATURES = (*_COUNTED, "host", "vnode")
_NUMBER = re.compile(r"\d+(\.\d*)?", re.ASCII)
_SIZE = re.compile(r"\d+[kmgtp]?[bw]", re.ASCII | re.IGNORECASE)
_TRUTHS = dict.fromkeys(("true", "t", "y", "1"), "True") | dict.fromkeys(("false", "f", "n", "0"), "False")


@dataclass(frozen=True, kw_only=True)
class PbsHost(Host):
    # Of the site's own resources that are sizes or numbers, over all its vnodes.
    amounts: Mapping[str, float] = field(default_factory=dict, hash=False)

    def has(self, feature: str) -> bool:
        """As the scheduler matches a resource: at least the amount, the same truth, or one of the words."""
        name, _, value = feature.partition("=")
        if name in self.amounts:
            return self.amounts[name] >= _amount(value)
        truth = _TRUTHS.get(value.lower())
        if truth == "False" and not any(each.startswith(f"{name}=") for each in self.features):
            return True
        return feature in self.features or f"{name}={truth}" in self.features


@dataclass(frozen=True)
class Survey:
    cluster: Cluster
    queues: Mapping[str, Attributes]
    server: Attributes
    owner: Owner
    # Before they were tied to queues by default resources.
    hosts: Sequence[Host]

    def for_job_with(self, features: Collection[str]) -> Cluster:
        """The cluster for a job whose own features replace those defaults of the queues."""
        replaced = {f"default_chunk.{feature.partition('=')[0]}" for feature in features}
        queues = {
            name: {attribute: value for attribute, value in queue.items() if attribute not in replaced}
            for name, queue in self.queues.items()
        }
        return replace(self.cluster, hosts=_with_queues(self.hosts, queues))


def survey(run: Callable[..., Reply], version: tuple[int, ...], owner: Owner) -> Survey:
    """Asks for the hosts, and for the queues with the limits that they set on this owner."""
    vnodes, queues, servers = (listing(run, command) for command in COMMANDS)
    server = next(iter(servers.values()))
    by_host = defaultdict(list)
    for name, vnode in vnodes.items():
        by_host[vnode.get(f"{_AVAILABLE}host", name)].append(vnode)
    numeric = _numeric_resources(run, vnodes.values())
    hosts = [_host(name, its_vnodes, numeric) for name, its_vnodes in by_host.items()]
    own_limits = {name: Limits(queue, server, owner).summary(name) for name, queue in queues.items()}
    cluster = Cluster(
        hosts=_with_queues(hosts, queues),
        default_queue=server.get("default_queue"),
        version=version,
        queues=tuple(_routed(name, own_limits, queues) for name in queues),
        default_features=tuple(_default_features(server, hosts)),
    )
    return Survey(cluster, queues, server, owner, hosts)


def listing(run: Callable[..., Reply], command: Sequence[str]) -> dict[str, Attributes]:
    reply = run(*command)
    if reply.code or not (listed := read_listing(reply.stdout)):
        raise Unreachable(f"{command[0]} failed: {complaint(reply)}")
    return listed


def _host(name: str, vnodes: Sequence[Attributes], numeric: Collection[str]) -> PbsHost:
    def amount(vnode: Attributes, kind: str, resource: str) -> int:
        return quantity(vnode.get(f"resources_{kind}.{resource}", "")) or 0

    open_vnodes = [vnode for vnode in vnodes if vnode.get("state") == "free"]
    has = {each: sum(amount(vnode, "available", each) for vnode in vnodes) for each in _COUNTED}
    free = {
        each: sum(max(0, amount(v, "available", each) - amount(v, "assigned", each)) for v in open_vnodes)
        for each in _COUNTED
    }
    features, amounts = [], defaultdict[str, float](float)
    for resource, values in (pair for vnode in vnodes for pair in _resources(vnode).items()):
        features += [f"{resource}={value}" for value in values.split(",")] + [resource] * (values == "True")
        if resource in numeric or _SIZE.fullmatch(values):
            amounts[resource] += _amount(values)
    return PbsHost(
        name=name,
        cpus=has["ncpus"],
        free_cpus=free["ncpus"],
        memory=has["mem"] or None,
        free_memory=free["mem"] if has["mem"] else None,
        gpus=has["ngpus"],
        free_gpus=free["ngpus"],
        features=tuple(dict.fromkeys(features)),
        amounts=dict(amounts),
        queues=tuple(dict.fromkeys(vnode["queue"] for vnode in vnodes if "queue" in vnode)) or None,
    )


def _resources(attributes: Attributes, prefix: str = _AVAILABLE) -> Attributes:
    """Those that a job asks for as features."""
    named = {name.removeprefix(prefix): text for name, text in attributes.items() if name.startswith(prefix)}
    return {name: text for name, text in named.items() if name not in _NO_FEATURES}


def _amount(text: str) -> float:
    return float(text) if _NUMBER.fullmatch(text) else quantity(text) or 0


def _numeric_resources(run: Callable[..., Reply], vnodes: Collection[Attributes]) -> list[str]:
    """Only a resource's type tells an amount from a word of digits, such as the number of a rack."""
    if not any(_NUMBER.fullmatch(text) for vnode in vnodes for text in _resources(vnode).values()):
        return []
    return re.findall(r"^Resource (\S+)\n +type = (?:long|float)$", run(*_TYPES_COMMAND).stdout, re.MULTILINE)


def _default_features(holder: Attributes, hosts: Sequence[Host]) -> list[str]:
    """What a queue or the server adds to each chunk. A resource that no host declares selects none."""
    declared = {feature.partition("=")[0] for host in hosts for feature in host.features}
    defaults = _resources(holder, "default_chunk.")
    return [f"{name}={value}" for name, value in defaults.items() if name in declared]


def _with_queues(hosts: Sequence[Host], queues: Mapping[str, Attributes]) -> tuple[Host, ...]:
    """A queue is tied to hosts by their attribute `queue`, or by a default resource such as Qlist."""
    owning = {name for host in hosts for name in host.queues or ()}
    needs = {name: _default_features(queue, hosts) for name, queue in queues.items()}
    behind = {name: destinations(name, queues) for name in queues}

    def serves(host: Host, queue: str) -> bool:
        # A queue that has hosts of its own uses no others.
        is_open = queue in host.queues if host.queues else queue not in owning
        return is_open and all(map(host.has, needs.get(queue, ())))

    def served(host: Host) -> tuple[str, ...]:
        return tuple(name for name in queues if any(serves(host, each) for each in behind[name]))

    are_tied = owning or any(needs.values())
    return tuple(replace(host, queues=served(host)) if are_tied else host for host in hosts)


def _routed(name: str, limits: Mapping[str, QueueLimits], queues: Mapping[str, Attributes]) -> QueueLimits:
    if not routes(queues[name]):
        return limits[name]
    behind = [limits.get(each, QueueLimits(name=each)) for each in destinations(name, queues)]
    return through_routing(limits[name], behind)
