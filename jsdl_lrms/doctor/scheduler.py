"""What only a particular scheduler can tell. These are the answers for one of which nothing is known."""

from collections.abc import Mapping

from ..backends.base import Backend
from .findings import Finding, skipped


class Scheduler:
    # What cannot be done without each program; None for one that every job needs.
    programs: Mapping[str, str | None] = {}
    oldest_tested: tuple[int, ...] = ()

    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    @property
    def checks_requests(self) -> bool:
        return type(self.backend).check is not Backend.check

    def server_version(self) -> tuple[int, ...]:
        return ()

    def stopped_queues(self) -> Mapping[str, str]:
        """Why each of them takes or starts no jobs."""
        return {}

    def unusable_hosts(self) -> Mapping[str, str]:
        """The state of each."""
        return {}

    def destinations(self, queue: str) -> list[str]:
        """The queues in which its jobs may run."""
        return [queue]

    def reserved_queue(self, reservation: str) -> str | None:
        """The queue that takes a reservation's jobs, whichever they name."""
        return None

    def reserved_hosts(self, reservation: str) -> list[str]:
        """Empty where they are not known."""
        return []

    def accounting(self) -> Finding:
        return skipped("the back end tells of none")

    def mpi(self) -> Finding:
        return skipped("the back end tells of none")
