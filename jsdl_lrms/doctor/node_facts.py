"""Jobs that report what each node really has, and what their reports come to."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..plugin_api import Finding, Host, format_size
from .probe import Probe

MAX_CLOCK_ERROR = 10
# A node is slow if it takes this many times as long as the middle one of its like.
SLOWNESS = 3
# Of 32 MiB of zeros.
_SUM = "83ee47245398adee79bd9c0a8bc57b821e92aba10f5f9ade8a5d1fae4d8c4302"
# CPU time, since other jobs on the node would stretch the time on the wall.
_FACTS = r"""TIMEFORMAT=%3U
{
    echo "node $NODE"
    echo "note $(cat note)"
    echo "cpus $(grep -c ^processor /proc/cpuinfo)"
    echo "memory $(grep ^MemTotal /proc/meminfo | tr -cd 0-9)"
    echo "gpus $({ nvidia-smi -L || ls /dev/dri; } 2>/dev/null | grep -c -e UUID -e ^renderD)"
    echo "model $(grep -m 1 -e '^model name' -e '^CPU part' /proc/cpuinfo)"
    { time echo "sum $(head -c 32M /dev/zero | sha256sum | head -c 64)"; } 2>"time-$JSDL_RANK"
    echo "milliseconds $(tr -cd 0-9 <"time-$JSDL_RANK")"
} >"rank-$JSDL_RANK"
"""
# Processes may start many seconds apart, so each waits for the others before it reads its clock.
# It lists the folder, because a shared file system may remember that one name was missing.
_CLOCK = r""": >"ready-$JSDL_RANK"
until set -- ready-*; (($# == JSDL_PROCESSES || SECONDS > 90)); do sleep 0.2; done
{ echo "node $NODE"; (($# < JSDL_PROCESSES)) || echo "time $(date +%s)"; } >"rank-$JSDL_RANK"
"""


@dataclass(frozen=True)
class NodeFacts:
    cpus: int
    memory: int
    # None if the job could not ask for them all.
    gpus: int | None
    model: str
    # Of the fixed computation.
    milliseconds: int


def gather_facts(probe: Probe, facts: dict[str, NodeFacts]) -> Finding:
    """Start processes on the target's nodes, and add what they report to `facts`."""
    site, hosts = probe.site, probe.target.hosts
    declared = {site.hosts[host].gpus for host in hosts if host in site.hosts}
    gpus = min(declared, default=0)
    # Where devices are constrained, a job sees only the GPUs that it asked for.
    asked = site.limit(probe.target.queue, "max_gpus", gpus * len(hosts)) // len(hosts)
    probe.folder.write("note", "from the client")
    application = probe.bash(_with_node(probe, _FACTS), spmd=probe.spread(probe.cpus))
    status = probe.run(probe.job(application, **{"individual_gpu_count": asked} if asked else {}))
    reports = _reports(probe, probe.nodes * probe.cpus)
    probe.same(
        status,
        "what it read in the shared folder",
        {each.get("note") for each in reports},
        {"from the client"},
    )
    probe.same(status, "the result of a fixed computation", {each.get("sum") for each in reports}, {_SUM})
    for host, report in _by_host(hosts, reports):
        cpus, kib, seen, milliseconds = (
            int(report.get(name) or 0) for name in ("cpus", "memory", "gpus", "milliseconds")
        )
        counted = seen if declared == {asked} else None
        facts[host] = NodeFacts(cpus, kib * 1024, counted, report.get("model", ""), milliseconds)
    return Finding.ok("it runs jobs, and shares the store")


def gather_clocks(probe: Probe, readings: list[dict[str, int]]) -> Finding:
    """Start one process on each of the target's nodes, and add their clocks at one moment to `readings`."""
    status = probe.run(probe.job(probe.bash(_with_node(probe, _CLOCK), spmd=probe.spread())))
    reports = _reports(probe, probe.nodes)
    probe.same(status, "nodes that ran a process", len({each.get("node") for each in reports}), probe.nodes)
    times = {host: each.get("time", "") for host, each in _by_host(probe.target.hosts, reports)}
    readings.append({host: int(time) for host, time in times.items() if time.isdecimal()})
    return Finding.ok("it runs jobs with other nodes")


def shortages(declared: Host, real: NodeFacts) -> Iterator[str]:
    """Yield what a node has less of than the scheduler says."""
    if real.cpus < (cpus := declared.cpus * declared.threads_per_core):
        yield f"{real.cpus} of its {cpus} CPUs"
    # What the kernel keeps for itself changes a little from one boot to the next.
    if declared.memory and real.memory < 0.98 * declared.memory:
        yield f"{real.memory / 2**30:.0f}G of its {format_size(declared.memory)} of memory"
    if real.gpus is not None and real.gpus < declared.gpus:
        yield f"{real.gpus} of its {declared.gpus} GPUs"


def slow_nodes(facts: Mapping[str, NodeFacts]) -> dict[str, float]:
    """Return how many times as long each slow node took as its like: those with the same CPUs."""
    alike = defaultdict(list)
    for each in facts.values():
        alike[each.model, each.cpus].append(each.milliseconds)
    # A very short time is mostly the clock's rounding.
    usual = {kind: max(statistics.median_low(times), 20) for kind, times in alike.items()}
    ratios = {host: each.milliseconds / usual[each.model, each.cpus] for host, each in facts.items()}
    return {host: ratio for host, ratio in ratios.items() if ratio >= SLOWNESS}


def clock_errors(readings: Iterable[Mapping[str, int]]) -> dict[str, float]:
    """Return how far each clock is ahead of the middle one. Readings that share a node are lined up by it."""
    ahead: dict[str, float] = {}
    for times in readings:
        if len(times) > 1:
            shared = next((host for host in times if host in ahead), None)
            zero = times[shared] - ahead[shared] if shared else statistics.median(times.values())
            ahead |= {host: time - zero for host, time in times.items() if host not in ahead}
    middle = statistics.median(ahead.values() or [0])
    return {host: seconds - middle for host, seconds in ahead.items()}


def _with_node(probe: Probe, code: str) -> str:
    return f"NODE={probe.site.scheduler.node_name}\n{code}"


def _reports(probe: Probe, ranks: int) -> list[dict[str, str]]:
    return [
        dict(line.partition(" ")[::2] for line in text.splitlines()) for text in probe.of_each_rank(ranks)
    ]


def _by_host(hosts: Sequence[str], reports: Sequence[dict[str, str]]) -> Iterator[tuple[str, dict[str, str]]]:
    """A node may know itself with or without its domain. The only node of a job need not know its name."""
    by_name = {each.get("node", "").partition(".")[0]: each for each in reports}
    for host in hosts:
        if report := reports[0] if len(hosts) == 1 else by_name.get(host.partition(".")[0]):
            yield host, report
