"""What a back end is."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Literal

from ..frozen import Frozen, field, replace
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


class Directive(Frozen):
    """One option of a scheduler request, and the elements that led to it."""

    option: str
    value: str | None = None
    because: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.value is None:
            return self.option
        return f"{self.option}{'=' if self.option.startswith('--') else ' '}{self.value}"


class Request(Frozen, kw_only=True):
    """What is asked of the scheduler. Its notes prevail over the planner's, and may refuse the job."""

    directives: tuple[Directive, ...]
    notes: tuple[Note, ...] = ()
    # Values for the back end's own templates.
    context: Mapping[str, object] = field(default_factory=dict)


class Accepted(Frozen):
    native: NativeId
    # What the site's submit filters printed.
    notices: tuple[str, ...] = ()


class SettingFault(Frozen):
    """What is wrong with a setting that a site profile has. A table's entry is named as `table.entry`."""

    setting: str
    cause: str
    mend: str = ""


class CallerDefault(Frozen):
    """A variable of the caller's that the scheduler's own command would read as an option."""

    variable: str
    value: str
    # The default that it gives. With none, it is dropped with a warning.
    setting: Literal["queue", "account", "qos", "reservation"] | None


class Backend(ABC):
    """Talks to one scheduler. A method that cannot get a sure answer raises `Unreachable`."""

    capabilities: ClassVar[Capabilities]
    """What the scheduler can do. Required."""
    templates: ClassVar[Path]
    """The folder with this scheduler's parts of the job script. Required."""
    detected_by: ClassVar[str | None] = None
    """A program whose presence on PATH chooses this back end where none is named."""
    shares_program: ClassVar[bool] = False
    """Whether other schedulers bring that program too. It then counts only if none of them is found."""
    interfaces: ClassVar[tuple[str, ...]] = ("commands",)
    """What a profile's `interface` may be. The default is `("commands",)`."""
    settings: ClassVar[tuple[str, ...]] = ()
    """The names that a profile may set under `[backend_settings]`, found in `site.backend_settings`."""
    connection_variables: ClassVar[tuple[str, ...]] = ()
    """The variables that say which scheduler is meant. They are stored with each job."""
    foreign_prefixes: ClassVar[tuple[str, ...]] = ()
    """Prefixes of the caller's variables that `run` leaves out, such as those of a surrounding job."""
    is_simulated: ClassVar[bool] = False
    """Whether it runs no real jobs, so that `--backend` may not turn its site into a real one."""
    queries_are_free: ClassVar[bool] = False
    """Whether a query burdens nobody. Otherwise the client reuses recent answers."""

    def __init__(self, site: Site, transport: Transport) -> None:
        self.site, self.transport = site, transport

    @classmethod
    def setting_faults(cls, site: Site) -> Iterable[SettingFault]:
        """Yield a fault for each setting of a profile that the scheduler cannot use.

        Users get it with its line. A setting that was found faulty already is None.
        """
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
        """Turn a plan into directives, notes for the report and a context for the templates.

        It runs nothing. `params` is None for `explain`, and for a script that people submit themselves.
        """

    @abstractmethod
    def cluster(self) -> Cluster:
        """Return the hosts with what is free on them, and the queues with their limits.

        Ranges, `jsdl site init` and `jsdl doctor` use them. Leave out hosts that the scheduler hides.
        """

    @abstractmethod
    def submit(self, script: str, params: SubmitParams, environment: Mapping[str, str]) -> Accepted:
        """Queue the script, in such a way that `params.tag` can find it.

        The script is also at `job.sh` in `params.folder`, and `environment` is the job's. Raise `Refused` or
        `Unreachable` only if nothing was queued; in any doubt, raise `OutcomeUnknown`.
        """

    @abstractmethod
    def query(self, jobs: Sequence[Handle]) -> Mapping[str, Sequence[SchedulerStatus]]:
        """Return every job that bears each tag, in one batch.

        For a tag that is left out, the job's own record decides.
        """

    @abstractmethod
    def cancel(self, natives: Sequence[NativeId]) -> None:
        """Stop the jobs. One that has ended meanwhile is no error."""

    def array_request(self, plan: Plan, params: SubmitParams | None, size: int) -> Request:
        """Do as `request`, for an array of `size` members, which may be 1.

        Their indices count from 0, or are `plan.indices`.
        """
        return self.request(plan, params)

    def takes_indices(self, indices: Sequence[int], limit: int) -> bool:
        """Return whether an array can have these indices, where arrays have at most `limit` members."""
        return False

    def array_limit(self) -> int:
        """Return the most members that one array may have here. It may ask the scheduler."""
        return self.capabilities.array_size

    def member_id(self, array: NativeId, index: int) -> NativeId:
        """Return the native id of an array's member."""
        raise refusal("this back end has no arrays")

    def check(self, plan: Plan, script: str, environment: Mapping[str, str]) -> str:
        """Ask whether the job could ever run, and submit nothing. Return the answer, or raise `Refused`."""
        raise refusal("this back end cannot check a job")

    def hold(self, natives: Sequence[NativeId]) -> None:
        """Keep waiting jobs from starting."""
        raise refusal("this back end cannot hold a job")

    def release(self, natives: Sequence[NativeId]) -> None:
        """Let held jobs start."""
        raise refusal("this back end cannot hold a job")

    def drop_dependencies(self, native: NativeId) -> bool:
        """Let a job go on whose predecessors have all ended, some before they ran.

        Return False if that cannot be done. Only a scheduler that would hold such a job for ever needs this.
        """
        return True

    def resize(self, job: Handle, native: NativeId, nodes: int, *, running: bool) -> None:
        """Set a waiting job's number of nodes, or take the last nodes from a running one."""
        raise refusal("this back end cannot resize a job")

    def signal(self, native: NativeId, name: str) -> None:
        """Send a signal to the application's processes, but not to the job script."""
        raise refusal("this back end cannot signal a job")

    def job_counts(self, queues: Sequence[str]) -> Mapping[str, JobCounts]:
        """Return the number of everyone's jobs in each of these queues, where the scheduler tells."""
        return {}

    def recall(self, job: Handle) -> SchedulerStatus | None:
        """Return the ending that the scheduler left in a job's log, if any."""
        return None

    def log_path(self, job: Handle) -> str | None:
        """Return the file with the script's own output and the scheduler's remarks."""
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
        """Return a subclass of `SchedulerChecks`, which tells `jsdl doctor` what `cluster` does not."""
        return SchedulerChecks(self)

    def environment(self) -> dict[str, str]:
        """Return the user's variables, without the foreign ones and with the site's."""
        # On this machine the site holds the connection as it was at submission, whatever is set today.
        connection, variables = self.connection_variables, self.transport.environment()
        kept = {
            name: variables[name]
            for name in variables
            if (self.site.ssh if name in connection else not name.startswith(self.foreign_prefixes))
        }
        return kept | dict(self.site.environment)

    def run(self, *argv: str, stdin: str = "", environment: Mapping[str, str] | None = None) -> Reply:
        """Run a command where the scheduler's commands run, here or over ssh."""
        variables = self.environment() if environment is None else environment
        return self.transport.run(argv, variables, self.site.command_timeout, stdin)
