"""What the solver is asked: the sets of counts that the elements allow."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from math import prod
from operator import and_
from typing import Literal

from ..cached import cached
from ..frozen import Frozen, field, replace
from ..model.counts import ANY, ONE, UNBOUNDED, Counts

MAX_CPUS_ON_A_NODE = 4096
# An Individual and a Total amount together bound the number of nodes.
PAIRED_AMOUNTS = ("PhysicalMemory", "VirtualMemory", "DiskSpace", "CPUTime")
# The terms that are named after no one element.
PROCESSES, PER_HOST, NODES_THAT_SERVE = "processes", "per host", "nodes that serve"


class Threads(Frozen):
    """One level of threads."""

    allowed: Counts
    # What to allocate for where nothing else decides.
    usual: int
    # What a malleable level may fall to before it would overcommit.
    squeezed: Counts
    # The bottom of a range that has no top.
    open_bottom: int | None = None

    @classmethod
    def rigid(cls, allowed: Counts) -> Threads:
        return cls(allowed, allowed.least, allowed)


class SizeLimits(Frozen, kw_only=True):
    """The totals that the job's queue allows."""

    nodes: Counts = ANY
    cpus: Counts = ANY
    processes: Counts = ANY

    def nodes_with(self, cpus: int, processes: int) -> Counts:
        """The node counts that are allowed with this many CPUs and processes on each."""
        return self.nodes & self.cpus.exactly_divided(cpus) & self.processes.exactly_divided(processes)


class Demand(Frozen, kw_only=True, dict=True):
    # By element name. Leaving one out loosens the demand, which is how clashes are found.
    terms: Mapping[str, Counts]
    threads: tuple[Threads, ...] = (Threads.rigid(ONE),)
    actual: Literal["processes", "threads"] | None = None
    # The processes have no count of their own, and fill what Resources allocate.
    fills: bool = False
    starts_once: bool = False
    # The processes are malleable, so the job should have smaller sizes to shrink to.
    shrinks: bool = False
    # The nodes must have equal CPUs, though no element counts them.
    alike: bool = False
    # The bottoms of the terms whose ranges have no top.
    open_bottoms: Mapping[str, int] = field(default_factory=dict)
    # They bound only how a range grows.
    limits: SizeLimits = SizeLimits()

    def without(self, term: str) -> Demand:
        return replace(self, terms={name: counts for name, counts in self.terms.items() if name != term})

    @property
    def processes(self) -> Counts:
        return self.terms.get(PROCESSES, ANY)

    @property
    def per_host(self) -> int | None:
        return self.terms[PER_HOST].least if PER_HOST in self.terms else None

    @property
    def total_cpus(self) -> Counts | None:
        return self.terms.get("TotalCPUCount")

    @cached
    def node_cpus(self) -> Counts | None:
        """The CPUs that each node may have; None where nodes need not be alike."""
        stated = self.terms.get("IndividualCPUCount")
        if self.actual == "processes" and self.per_host and PROCESSES in self.terms:
            return (ANY if stated is None else stated) & Counts.of(self.per_host)
        if stated is None and self.actual == "threads":
            return ANY if self.total_cpus else ONE
        return ANY if stated is None and self.alike else stated

    @cached
    def stated_nodes(self) -> Counts | None:
        """The node counts that Resources allow; None where they are silent."""
        bounds = [
            self.terms[name]
            for name in ("TotalResourceCount", "CandidateHosts", NODES_THAT_SERVE)
            if name in self.terms
        ]
        for amount in PAIRED_AMOUNTS:
            each, total = self.terms.get(f"Individual{amount}"), self.terms.get(f"Total{amount}")
            if each and total and each.greatest and total.multiples_of(each) != ANY:
                bounds.append(total.multiples_of(each))
        return reduce(and_, bounds) if bounds else None

    @cached
    def nodes(self) -> Counts:
        nodes = ANY if self.stated_nodes is None else self.stated_nodes
        return nodes & self.processes.groups_of(self.per_host) if self.per_host else nodes

    def nodes_with(self, cpus: int) -> Counts:
        """The node counts that go with this many CPUs on each."""
        return self.nodes if self.total_cpus is None else self.nodes & self.total_cpus.exactly_divided(cpus)

    @property
    def usual_threads(self) -> int:
        """The CPUs that one process should get."""
        return 1 if self.actual else prod(level.usual for level in self.threads)

    @property
    def least_threads(self) -> int:
        return 1 if self.actual else prod(level.allowed.least for level in self.threads)


def fit_threads(levels: tuple[Counts, ...], cpus: int) -> tuple[int, ...]:
    """The most threads for these CPUs, outer levels first; each level's least where even that is too many."""
    chosen: list[int] = []
    for place, level in enumerate(levels):
        others = prod(chosen) * prod(inner.least for inner in levels[place + 1 :])
        chosen.append(level.at_most(cpus // others) or level.least)
    return tuple(chosen)


def least_amount(allowed: Counts) -> int:
    """The least value, or the upper bound where only that is given; 0 where any will do."""
    low, high = allowed.runs[0]
    if low == 0 and high == 0 and allowed.varies:
        return allowed.runs[1][0]
    return high if low == 0 and high != UNBOUNDED else low
