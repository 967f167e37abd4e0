"""The site that is examined, and the part of it that the caller chose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..backends.base import Backend
from ..model.cluster import Cluster, Host
from ..model.job import Application, Job, Resources
from ..model.site import Site
from ..testing.workspace import Workspace
from . import pbs, slurm
from .scheduler import Scheduler

_SCHEDULERS: Mapping[str | None, type[Scheduler]] = {"slurm": slurm.Slurm, "pbs": pbs.Pbs}
# A job that is left behind ends by itself.
WALL_TIME = 300


@dataclass(frozen=True, kw_only=True)
class Choices:
    queue: str | None = None
    account: str | None = None
    reservation: str | None = None
    # How many nodes the parallel jobs span, or their names.
    nodes: int | tuple[str, ...] | None = None
    modules: Sequence[str] = ()
    # Seconds that a job may wait in the queue.
    timeout: int = 300


class Patient:
    def __init__(self, workspace: Workspace, choices: Choices) -> None:
        self.workspace, self.client, self.choices = workspace, workspace.client, choices

    @property
    def backend(self) -> Backend:
        return self.client.backend

    @property
    def site(self) -> Site:
        return self.backend.site

    @property
    def store(self) -> Path:
        """The user's own."""
        return self.workspace.home.parent

    @cached_property
    def scheduler(self) -> Scheduler:
        is_rest = self.site.interface == "rest"
        return (slurm.Slurmrestd if is_rest else _SCHEDULERS.get(self.site.backend, Scheduler))(self.backend)

    @cached_property
    def cluster(self) -> Cluster:
        return self.backend.cluster()

    @property
    def queues(self) -> list[str]:
        """Those that the jobs go to. Slurm takes a list."""
        reserved = self.choices.reservation and self.scheduler.reserved_queue(self.choices.reservation)
        named = reserved or self.choices.queue or self.site.defaults.queue or self.cluster.default_queue
        return named.split(",") if named else []

    @property
    def named_hosts(self) -> list[str]:
        names = self.choices.nodes if isinstance(self.choices.nodes, tuple) else ()
        return list(dict.fromkeys(host for name in names for host in self.site.host_groups.get(name, [name])))

    def hosts_of(self, queues: Sequence[str]) -> list[Host]:
        reached = {each for queue in queues for each in self.scheduler.destinations(queue)}
        return [
            host
            for host in self.cluster.hosts
            if not queues or host.queues is None or reached.intersection(host.queues)
        ]

    @cached_property
    def hosts(self) -> list[Host]:
        """Those that the jobs may be given."""
        reservation = self.choices.reservation
        named = self.named_hosts or (self.scheduler.reserved_hosts(reservation) if reservation else [])
        return [host for host in self.hosts_of(self.queues) if not named or host.name in named]

    @cached_property
    def unusable_hosts(self) -> dict[str, str]:
        """The state of each. A node that is reserved for maintenance runs the jobs of its reservation."""
        states = self.scheduler.unusable_hosts()
        return {
            host.name: state
            for host in self.hosts
            if (state := states.get(host.name)) and not (state == "maint" and self.choices.reservation)
        }

    @cached_property
    def span(self) -> int:
        """The number of nodes of a parallel job."""
        if isinstance(self.choices.nodes, int):
            return self.choices.nodes
        usable = len(self.hosts) - len(self.unusable_hosts)
        return len(self.named_hosts) or self.limit("max_nodes", min(2, usable or 1))

    def limit(self, name: str, wanted: int) -> int:
        """`wanted`, or less where a queue's `max_wall_time` or `max_nodes` is less."""
        real = [queue for queue in self.cluster.queues if queue.name in self.queues]
        stated = [queue for queue_name, queue in self.site.queues.items() if queue_name in self.queues]
        return min([wanted, *filter(None, (getattr(queue, name) for queue in (*real, *stated)))])

    def job(self, name: str, application: Application, **resources: Any) -> Job:
        choices = self.choices
        usual = Resources(
            queue=choices.queue,
            reservation=choices.reservation,
            candidate_hosts=self.named_hosts,
            modules=choices.modules,
            wall_time=self.limit("max_wall_time", WALL_TIME),
        )
        return Job(
            name=f"doctor-{name}",
            projects=[choices.account] if choices.account else [],
            application=application,
            resources=replace(usual, **resources),
        )
