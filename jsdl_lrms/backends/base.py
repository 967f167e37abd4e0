"""What a back end is."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Literal

from ..model.cluster import Capabilities, Cluster, JobCounts
from ..model.errors import refusal
from ..model.plan import Note, Placement, Plan
from ..model.site import Site
from ..model.tracking import Handle, NativeId, SchedulerStatus, SubmitParams
from ..transports.base import Reply, Transport
from ..transports.local import LocalTransport
from ..transports.ssh import SshTransport
from .doctor import SchedulerChecks

# A user's token for the scheduler, or a function that returns the present one.
Token = str | Callable[[], str]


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


@dataclass(frozen=True)
class SettingFault:
    """What is wrong with a setting that a site profile has. A table's entry is named as `table.entry`."""

    setting: str
    cause: str
    mend: str = ""


@dataclass(frozen=True)
class CallerDefault:
    """A variable of the caller's that the scheduler's own command would read as an option."""

    variable: str
    value: str
    # The default that it gives. With none, it is dropped with a warning.
    setting: Literal["queue", "account", "qos", "reservation"] | None


class Backend(ABC):
    """Talks to one scheduler. A method that cannot get a sure answer raises `Unreachable`."""

    capabilities: ClassVar[Capabilities]
    # The folder with this scheduler's parts of the job script.
    templates: ClassVar[Path]
    # Finding this on PATH chooses the back end where none is named.
    detected_by: ClassVar[str | None] = None
    # Other schedulers bring a program of that name too, so it counts only where none of them is found.
    shares_program: ClassVar[bool] = False
    # What a profile's `interface` may be.
    interfaces: ClassVar[tuple[str, ...]] = ("commands",)
    # The names that a profile may set under [backend_settings].
    settings: ClassVar[tuple[str, ...]] = ()
    # Variables that say which scheduler is meant. They are stored with each job.
    connection_variables: ClassVar[tuple[str, ...]] = ()
    # Variables that would change what its commands do, or that belong to a job we are running in.
    foreign_prefixes: ClassVar[tuple[str, ...]] = ()
    # It runs no real jobs, so a call that names another back end for its site is refused.
    is_simulated: ClassVar[bool] = False
    # A query burdens nobody, so no answer is used twice.
    queries_are_free: ClassVar[bool] = False

    def __init__(self, site: Site, transport: Transport) -> None:
        self.site, self.transport = site, transport

    @classmethod
    def setting_faults(cls, site: Site) -> Iterable[SettingFault]:
        """Check a profile that is for this back end. A setting that was found faulty already is None."""
        return ()

    @classmethod
    def settle(cls, site: Site) -> Site:
        """Return the site with all that says which scheduler is meant, to be stored with each job."""
        variables = () if site.ssh or site.remote_home else cls.connection_variables
        connection = {name: os.environ[name] for name in variables if name in os.environ}
        return replace(site, environment=connection | dict(site.environment))

    @classmethod
    def for_site(cls, site: Site) -> type["Backend"]:
        """Return the class that serves the site's `interface`."""
        return cls

    @classmethod
    def connect(cls, site: Site, opened: Iterable["Backend"]) -> Transport:
        """Return the site's transport, which may share the connection of a back end among `opened`."""
        return (
            SshTransport(site.ssh, site.ssh_options, site.command_timeout) if site.ssh else LocalTransport()
        )

    def with_token(self, token: Token, user: str | None) -> "Backend":
        """Return a back end on the same connection that acts as `user`, or else as the token's own user."""
        raise refusal(
            "a token is only for a REST interface, and this site would be called as the client's own user",
            'set interface = "rest" in the site profile',
        )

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
        """Pure. For `size` members, from 0 or of `plan.indices`. The header tells each its `jsdl_index`."""
        return self.request(plan, params)

    def takes_indices(self, indices: Sequence[int], limit: int) -> bool:
        """Whether an array can have these indices, where arrays have at most `limit` members."""
        return False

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

    def drop_dependencies(self, native: NativeId) -> bool:
        """Lets a job go on whose predecessors have all ended, some before they ran. False if it cannot.

        Only a scheduler that would hold such a job for ever needs to do anything.
        """
        return True

    def resize(self, job: Handle, native: NativeId, nodes: int, *, running: bool) -> None:
        """Sets a waiting job's number of nodes, or takes the last nodes from a running one."""
        raise refusal("this back end cannot resize a job")

    def signal(self, native: NativeId, name: str) -> None:
        """Sends a signal to the application's processes, but not to the job script."""
        raise refusal("this back end cannot signal a job")

    def job_counts(self, queues: Sequence[str]) -> Mapping[str, JobCounts]:
        """Return the number of everyone's jobs in each of these queues, where the scheduler tells."""
        return {}

    def recall(self, job: Handle) -> SchedulerStatus | None:
        """A verdict that the scheduler left in the folder of a job that it has forgotten."""
        return None

    def log_path(self, job: Handle) -> str | None:
        """The file with the script's own output, and the scheduler's remarks."""
        return None

    def caller_defaults(self, options: Sequence[str]) -> Iterable[CallerDefault]:
        """Yield the caller's variables that would change a job which has these scheduler options."""
        return ()

    def carried_options(self, options: Sequence[str], *, same_queue: bool) -> Sequence[str]:
        """Return those of a job's scheduler options that its control and transfer jobs need too."""
        return ()

    def pmi_for(self, pmi: str) -> str | None:
        """Return what the scheduler's starter is told for a launcher's protocol, or None if it lacks it."""
        return pmi

    def max_queued_jobs(self, placement: Placement) -> int | None:
        """Return how many jobs the user may have queued there at once, if that is limited and known."""
        where = (placement.queue, placement.account, placement.qos)
        return self.site.max_queued_jobs or self.cluster().limits_of(*where).max_queued_jobs

    def doctor_checks(self) -> SchedulerChecks:
        """Return what `jsdl doctor` asks about this scheduler, beyond its `cluster`."""
        return SchedulerChecks(self)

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
