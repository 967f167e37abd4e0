"""The site under test, and the part of it that the caller chose."""

import threading
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from .. import Application, Job, Resources
from ..plugin_api import Backend, Cluster, Host, SchedulerChecks, Site, ceil_div
from ..testing.workspace import Workspace

# A job that is left behind ends by itself.
WALL_TIME = 300
# For so many seconds, the waiting jobs share one reading of the nodes' states.
_STATES_LAST = 5
_LEAST_AMOUNTS = {"min_gpus": "individual_gpu_count", "min_memory": "individual_physical_memory"}


@dataclass(frozen=True, kw_only=True)
class Choices:
    # None is the queue that a job gets if it names none.
    queues: Sequence[str | None] = (None,)
    account: str | None = None
    qos: str | None = None
    reservation: str | None = None
    # How many nodes the parallel jobs span; or the names of the nodes to check, or all of them.
    nodes: int | tuple[str, ...] | Literal["all"] | None = None
    modules: Sequence[str] = ()
    # Seconds that a job may wait in the queue.
    timeout: int = 300

    @property
    def checks_each_node(self) -> bool:
        return isinstance(self.nodes, tuple | str)


@dataclass(frozen=True, kw_only=True)
class Target:
    """Where the jobs of a check go."""

    queue: str | None
    # The nodes that they may get. There are none where the scheduler hides its nodes.
    hosts: Sequence[str]
    # Whether they ask for those by name.
    is_named: bool
    # The number of nodes of a parallel job.
    span: int

    @classmethod
    def exactly(cls, queue: str | None, hosts: Sequence[str]) -> "Target":
        return cls(queue=queue, hosts=hosts, is_named=True, span=len(hosts))


class SiteUnderTest:
    def __init__(self, workspace: Workspace, choices: Choices) -> None:
        self.workspace, self.client, self.choices = workspace, workspace.client, choices
        self._lock = threading.Lock()
        self._states: tuple[float, Mapping[str, str]] = (float("-inf"), {})

    @property
    def backend(self) -> Backend:
        return self.client.backend

    @property
    def profile(self) -> Site:
        return self.backend.site

    @cached_property
    def scheduler(self) -> SchedulerChecks:
        return self.backend.doctor_checks()

    @cached_property
    def cluster(self) -> Cluster:
        """The nodes and queues as the run first found them, which all its jobs are planned for.

        The client would list all nodes again for each job that names one, at a cost of their square.
        """
        cluster = self.backend.cluster()
        vars(self.backend)["cluster"] = lambda: cluster
        return cluster

    @cached_property
    def hosts(self) -> Mapping[str, Host]:
        return {host.name: host for host in self.cluster.hosts}

    def label(self, check: str, queue: str | None) -> str:
        """Return the name under which a check of one queue is reported."""
        return f"{check}@{queue}" if len(self.choices.queues) > 1 else check

    def real_queues(self, queue: str | None) -> list[str]:
        """Return where a job that names this queue goes. Some schedulers take a list, with commas."""
        reserved = self._reservation and self.scheduler.reserved_queue(self._reservation)
        named = reserved or queue or self._default("queue") or self.cluster.default_queue
        return named.split(",") if named else []

    @cached_property
    def used_queues(self) -> list[str]:
        """Where the jobs of all the chosen queues go."""
        return [name for queue in self.choices.queues for name in self.real_queues(queue)]

    def hosts_in(self, real_queues: Sequence[str]) -> list[Host]:
        reached = {each for queue in real_queues for each in self.scheduler.destinations(queue)}
        return [
            host
            for host in self.cluster.hosts
            if not real_queues or host.queues is None or reached.intersection(host.queues)
        ]

    @cached_property
    def named_hosts(self) -> list[str]:
        names = self.choices.nodes if isinstance(self.choices.nodes, tuple) else ()
        groups = self.profile.host_groups
        return list(dict.fromkeys(host for name in names for host in groups.get(name, [name])))

    @cached_property
    def _wanted_hosts(self) -> set[str]:
        reservation = self._reservation
        return set(self.named_hosts or (self.scheduler.reserved_hosts(reservation) if reservation else ()))

    def chosen_hosts(self, queue: str | None) -> list[str]:
        """Return the nodes of a queue that the caller's choices leave, whatever their states."""
        if not self.hosts:
            return self.named_hosts or list(self.cluster.hidden_hosts if self.choices.nodes == "all" else ())
        names = (host.name for host in self.hosts_in(self.real_queues(queue)))
        return [name for name in names if not self._wanted_hosts or name in self._wanted_hosts]

    @cached_property
    def queue_of(self) -> Mapping[str, str | None]:
        """Each node that the run is about, with the first queue through which it can be reached."""
        queues = list(self.choices.queues)
        if queues == [None] and self.choices.checks_each_node:
            stopped = self.scheduler.stopped_queues()
            queues += [queue.name for queue in self.cluster.queues if queue.name not in stopped]
        reached: dict[str, str | None] = {}
        for queue in queues:
            reached |= {host: queue for host in self.chosen_hosts(queue) if host not in reached}
        return reached

    @cached_property
    def unreached(self) -> list[str]:
        """The nodes that the caller asked for, by name or with `all`, and that no job can be sent to."""
        is_all = self.choices.nodes == "all" and list(self.choices.queues) == [None] and not self._reservation
        return [host for host in (self.hosts if is_all else self.named_hosts) if host not in self.queue_of]

    @cached_property
    def unusable_at_start(self) -> Mapping[str, str]:
        return self.unusable_now()

    def unusable_now(self, max_age: float = 0) -> Mapping[str, str]:
        """Return the state of each node that would run none of our jobs."""
        with self._lock:
            if time.monotonic() - self._states[0] >= max_age:
                states = self.scheduler.unusable_hosts(self._reservation)
                self._states = (time.monotonic(), states)
            return self._states[1]

    def is_stranded(self, target: Target, nodes: int) -> bool:
        """Return whether nodes that went out of service during the run leave fewer than a job needs."""
        unusable = self.unusable_now(_STATES_LAST)
        return sum(host not in unusable for host in target.hosts) < nodes <= len(target.hosts)

    def has_lost_a_node(self, native_ids: Sequence[str]) -> bool:
        """Return whether these jobs are on a node that went out of service during the run."""
        lost = (self.unusable_now(_STATES_LAST).keys() - self.unusable_at_start.keys()) & self.queue_of.keys()
        return bool(lost and native_ids and lost.intersection(self.scheduler.hosts_of(native_ids)))

    def limit(self, queue: str | None, name: str, wanted: int) -> int:
        """Return `wanted`, or less where the queue's limit of that name, such as `max_nodes`, is less."""
        return min([wanted, *self._limits(queue, name)])

    def least(self, queue: str | None, name: str = "min_nodes") -> int:
        return max([1, *self._limits(queue, name)])

    def target(self, queue: str | None, without: Collection[str] = ()) -> Target:
        """Return where the checks of a queue send their jobs, if they are to avoid some nodes."""
        usable = [host for host in self.chosen_hosts(queue) if host not in self.unusable_at_start]
        hosts = [host for host in usable if host not in without]
        if isinstance(self.choices.nodes, int):
            span = self.choices.nodes
        else:
            wanted = len(hosts) if self.named_hosts else min(2, len(hosts) or 2)
            span = max(self.least(queue), self.limit(queue, "max_nodes", wanted))
        return Target(queue=queue, hosts=hosts, is_named=bool(self.named_hosts) or hosts != usable, span=span)

    def job(self, name: str, target: Target, application: Application, **resources: Any) -> Job:
        choices, queue = self.choices, target.queue
        usual = Resources(
            queue=queue,
            qos=choices.qos,
            reservation=choices.reservation,
            candidate_hosts=target.hosts if target.is_named else (),
            modules=choices.modules,
            wall_time=self.limit(queue, "max_wall_time", WALL_TIME),
        )
        nodes, cpus = self.least(queue), self.least(queue, "min_cpus")
        for limit, field in _LEAST_AMOUNTS.items():
            if amounts := self._limits(queue, limit):
                resources.setdefault(field, ceil_div(max(amounts), nodes))
        if not (application.spmd or application.parallel):
            usual = replace(
                usual,
                total_resource_count=nodes if nodes > 1 else None,
                total_cpu_count=cpus if cpus > nodes else None,
            )
        return Job(
            name=f"doctor-{name}",
            projects=[choices.account] if choices.account else [],
            application=application,
            resources=replace(usual, **resources),
        )

    def _limits(self, queue: str | None, name: str) -> list[int]:
        """Return what the scheduler and the profile say of a limit."""
        payer = self.choices.account or self._default("account"), self.choices.qos or self._default("qos")
        sources = [
            source
            for real in self.real_queues(queue)
            for source in (self.cluster.limits_of(real, *payer), self.profile.queues.get(real), self.profile)
        ]
        return [value for source in sources if (value := getattr(source, name, None))]

    @property
    def _reservation(self) -> str | None:
        return self.choices.reservation or self._default("reservation")

    def _default(self, setting: str) -> str | None:
        """Return what a job gets if it names none: from the caller's variables, or else from the profile."""
        given = (each.value for each in self.backend.caller_defaults(()) if each.setting == setting)
        return next(given, getattr(self.profile.defaults, setting))
