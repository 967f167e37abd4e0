"""What the doctor asks of a back end."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from ..model.cluster import Cluster
from ..model.site import Site
from ..transports.base import Reply
from .findings import Finding


class CheckedBackend(Protocol):
    """The part of a `Backend` that its checks use."""

    site: Site

    def cluster(self) -> Cluster: ...

    def run(self, *argv: str) -> Reply: ...


class SchedulerChecks:
    """What only a particular scheduler can tell. These answers are for one of which nothing is known.

    A method that cannot get its answer raises `Unreachable`, which fails the check that asked.
    """

    # What cannot be done without each program; None for one that every job needs.
    programs: Mapping[str, str | None] = {}
    oldest_tested: tuple[int, ...] = ()
    # A word of bash that gives a process the scheduler's name for its node. Not $HOSTNAME: where a login
    # script exports that, a launcher can carry the first node's to the others.
    node_name = "$(uname -n)"
    # A word of bash that gives a process the number of CPUs that its job has on the node, if it is told.
    granted_cpus: str | None = None

    def __init__(self, backend: CheckedBackend) -> None:
        self.backend = backend

    @property
    def checks_requests(self) -> bool:
        """Whether `Backend.check` works here. By default it does if the back end defines it."""
        return sum("check" in vars(each) for each in type(self.backend).__mro__) > 1

    def server_version(self) -> tuple[int, ...]:
        return ()

    def stopped_queues(self) -> Mapping[str, str]:
        """Return why each such queue takes or starts no jobs."""
        return {}

    def unusable_hosts(self, reservation: str | None) -> Mapping[str, str]:
        """Return the present state and its reason for each host that would not run our jobs."""
        return {}

    def destinations(self, queue: str) -> list[str]:
        """Return the queues in which this one's jobs may run."""
        return [queue]

    def reserved_queue(self, reservation: str) -> str | None:
        """Return the queue that takes a reservation's jobs, whichever they name."""
        return None

    def reserved_hosts(self, reservation: str) -> list[str]:
        """Return a reservation's hosts, or none where they are not known."""
        return []

    def hosts_of(self, native_ids: Sequence[str]) -> list[str]:
        """Return the hosts of jobs that have just ended, or none where they are not known."""
        return []

    def are_ending(self, native_ids: Sequence[str]) -> bool:
        """Return whether any of these jobs is still leaving its hosts, as while an epilog runs."""
        return False

    def enforces_memory(self) -> bool:
        """Return whether the scheduler is set to keep a job within the memory that it asked for."""
        return False

    def overrides_hardware(self) -> bool:
        """Return whether the admins have told the scheduler to believe its settings and not the nodes."""
        return False

    def habits(self) -> list[str]:
        """Return a few words on each setting that changes what jobs may ask for, or what they get."""
        return []

    def demands(self, queue: str) -> list[str]:
        """Return why the queue may refuse a plain job, each with the profile's setting that would help."""
        return []

    def accounting(self) -> Finding:
        return Finding.skipped("the back end tells of none")

    def mpi(self) -> Finding:
        return Finding.skipped("the back end tells of none")
