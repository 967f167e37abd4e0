"""What a back end is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from ..model.cluster import Capabilities, Cluster
from ..model.errors import refusal
from ..model.plan import Note, Plan
from ..model.site import Site
from ..model.tracking import Handle, NativeId, SchedulerStatus, SubmitParams
from ..transports.base import Reply, Transport


@dataclass(frozen=True)
class Directive:
    """One option of a scheduler request, and the elements that led to it."""

    option: str
    value: str | None = None
    because: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.value is None:
            return self.option
        return f"{self.option}{'=' if self.option.startswith('--') else ' '}{self.value}"


@dataclass(frozen=True, kw_only=True)
class Request:
    """What is asked of the scheduler. Its notes prevail over the planner's, and may refuse the job."""

    directives: tuple[Directive, ...]
    notes: tuple[Note, ...] = ()
    # Values for the back end's own templates.
    context: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Accepted:
    native: NativeId
    # What the site's submit filters printed.
    notices: tuple[str, ...] = ()


class Backend(ABC):
    """Talks to one scheduler. A method that cannot get a sure answer raises `Unreachable`."""

    capabilities: ClassVar[Capabilities]
    # The folder with this scheduler's parts of the job script.
    templates: ClassVar[Path]
    # Finding this on PATH chooses the back end where none is named.
    detected_by: ClassVar[str | None] = None
    # Variables that say which scheduler is meant. They are stored with each job.
    connection_variables: ClassVar[tuple[str, ...]] = ()
    # Variables that would change what its commands do, or that belong to a job we are running in.
    foreign_prefixes: ClassVar[tuple[str, ...]] = ()
    # A query burdens nobody, so no answer is used twice.
    queries_are_free: ClassVar[bool] = False

    def __init__(self, site: Site, transport: Transport) -> None:
        self.site, self.transport = site, transport

    @abstractmethod
    def request(self, plan: Plan, params: SubmitParams | None) -> Request:
        """Pure. With no params, the request is for a script that people submit themselves."""

    @abstractmethod
    def cluster(self) -> Cluster: ...

    @abstractmethod
    def submit(self, script: str, params: SubmitParams, environment: Mapping[str, str]) -> Accepted:
        """Raises `Refused` or `Unreachable` only if no job was queued; in any doubt, `OutcomeUnknown`."""

    @abstractmethod
    def query(self, jobs: Sequence[Handle]) -> Mapping[str, Sequence[SchedulerStatus]]:
        """Every job that bears each tag, in one batch. A tag that is left out has none."""

    @abstractmethod
    def cancel(self, natives: Sequence[NativeId]) -> None:
        """A job that has ended meanwhile is no error."""

    def array_request(self, plan: Plan, params: SubmitParams | None, size: int) -> Request:
        """Pure. For `size` members, from 0. The header tells each its `jsdl_index`."""
        return self.request(plan, params)

    def array_limit(self) -> int:
        """The most members that one array may have here."""
        return self.capabilities.array_size

    def member_id(self, array: NativeId, index: int) -> NativeId:
        raise refusal("this back end has no arrays")

    def check(self, plan: Plan, script: str, environment: Mapping[str, str]) -> str:
        """Asks whether the job could ever run; submits nothing. Raises `Refused`, or returns the answer."""
        raise refusal("this back end cannot check a job")

    def hold(self, natives: Sequence[NativeId]) -> None:
        raise refusal("this back end cannot hold a job")

    def release(self, natives: Sequence[NativeId]) -> None:
        raise refusal("this back end cannot hold a job")

    def resize(self, job: Handle, native: NativeId, nodes: int, *, running: bool) -> None:
        """Sets a waiting job's number of nodes, or takes the last nodes from a running one."""
        raise refusal("this back end cannot resize a job")

    def signal(self, native: NativeId, name: str) -> None:
        """Sends a signal to the application's processes, but not to the job script."""
        raise refusal("this back end cannot signal a job")

    def recall(self, job: Handle) -> SchedulerStatus | None:
        """A verdict that the scheduler left in the folder of a job that it has forgotten."""
        return None

    def log_path(self, job: Handle) -> str | None:
        """The file with the script's own output, and the scheduler's remarks."""
        return None

    def environment(self) -> dict[str, str]:
        """The user's variables, less the foreign ones, with the site's."""
        # On this machine the site holds the connection as it was at submission, whatever is set today.
        connection = self.connection_variables
        kept = {
            name: value
            for name, value in self.transport.environment().items()
            if (bool(self.site.ssh) if name in connection else not name.startswith(self.foreign_prefixes))
        }
        return kept | dict(self.site.environment)

    def run(self, *argv: str, stdin: str = "", environment: Mapping[str, str] | None = None) -> Reply:
        variables = self.environment() if environment is None else environment
        return self.transport.run(argv, variables, self.site.command_timeout, stdin)
