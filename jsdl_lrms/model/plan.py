"""What will be done for a job, in terms that no scheduler owns."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from math import prod
from typing import Literal, Self

from ..frozen import Frozen, replace
from .cluster import Cluster
from .counts import Counts, ceil_div
from .job import Text
from .launcher import Launcher
from .report import Fate
from .rules import Rule
from .script import Script
from .site import Site
from .timing import BUILT_IN, NO_FLOW, NO_TIMING, OF_THE_SCRIPT, FlowContext, Timing, most_attempts


class Shape(Frozen, kw_only=True):
    """An allocation, and the launch in it. Of a set of counts, the script takes the largest that fits."""

    # None leaves the number of nodes to the scheduler.
    nodes: Counts | None
    # None where nodes may differ; the allocation is then made of slots of `slot_cpus` each.
    cpus_per_node: int | None
    slot_cpus: int = 1
    # These three are of the smallest size.
    total_cpus: int
    least_processes: int
    least_threads: tuple[int, ...]
    processes: Counts
    # On every node but the last that has any. None spreads them as the CPUs allow.
    per_node: int | None
    # One set for each level of nesting.
    threads: tuple[Counts, ...]
    # The count that is read from the CPUs that the job really gets.
    actual: Literal["processes", "threads"] | None = None
    # What a node may count as its CPUs, though it has more: an exclusive job gets them all.
    usable_cpus: Counts | None = None
    usable_total: int | None = None

    @property
    def moldable(self) -> bool:
        return self.nodes is not None and self.nodes.varies

    @property
    def thread_count(self) -> int:
        return prod(self.least_threads)

    @property
    def slots(self) -> int:
        return self.total_cpus // self.slot_cpus

    @property
    def crowd(self) -> int | None:
        """The most processes on one node, where that is known."""
        if self.per_node or not (self.nodes and self.cpus_per_node):
            return self.per_node
        return ceil_div(self.least_processes, self.nodes.least)

    @property
    def usual_crowd(self) -> int:
        """Where nodes may differ, as if the processes were spread evenly."""
        return self.crowd or ceil_div(self.least_processes, self.nodes.least if self.nodes else 1)

    @property
    def has_remainder(self) -> bool:
        """Whether the last node may get fewer processes than the others."""
        each = self.per_node or 1
        return self.actual != "processes" and any(most % each for _, most in self.processes.runs)

    @property
    def least_cpus_on_a_node(self) -> int:
        if self.cpus_per_node:
            return self.cpus_per_node
        if self.nodes and self.per_node and self.slot_cpus == 1 and self.slots != self.least_processes:
            return min(self.per_node * self.thread_count, self.total_cpus // self.nodes.least)
        return self.slot_cpus

    @property
    def cpus_per_process(self) -> int | None:
        """None where the processes cannot each have a CPU for every thread."""
        if self.cpus_per_node and self.crowd:
            share = self.cpus_per_node // self.crowd
        elif self.slots == self.least_processes:
            share = self.slot_cpus
        elif self.per_node:
            share = self.least_cpus_on_a_node // self.per_node
        else:
            share = self.slot_cpus if self.slots > self.least_processes else 0
        return share if share >= self.thread_count else None

    def at_size(self, sizes: Counts) -> Self:
        """A moldable shape, kept to some of its sizes."""
        if not (self.moldable and self.per_node and self.cpus_per_node):
            return self
        least = self.processes.at_most(sizes.least * self.per_node) or self.least_processes
        most = self.processes.at_most(sizes.greatest * self.per_node) or least
        return replace(
            self,
            nodes=sizes,
            total_cpus=sizes.least * self.cpus_per_node,
            least_processes=least,
            processes=self.processes & Counts.span(least, most),
        )


class Mount(Frozen, kw_only=True):
    """Where a file system is: at `path`, under the job's `variable` if one is named."""

    name: str
    path: str = ""
    variable: str | None = None
    fallback: str = ""
    free_bytes: int | None = None


class Ulimit(Frozen, kw_only=True):
    flag: str
    value: int
    # The value is for all the processes together.
    shared: bool = False


class Command(Frozen, kw_only=True):
    executable: Text
    arguments: tuple[Text, ...]
    wrapper: tuple[str, ...]
    input: Text | None
    output: Text | None
    error: Text | None
    directory: Text | None
    environment: Mapping[str, Text]
    modules: tuple[str, ...]
    mounts: tuple[Mount, ...]
    # Runs in place of the executable, which is then its interpreter.
    script: Script | None = None
    # Of `output` and `error`, those that the job fills in with its id and the like.
    patterns: tuple[Literal["stdout", "stderr"], ...] = ()
    appends: bool = False
    # Patterns for more of the caller's variables.
    inherited: tuple[str, ...] = ()


class Tasks(Frozen, kw_only=True):
    """What a job script says of its allocation. What it leaves out is the scheduler's to decide."""

    nodes: Counts | None
    count: int | None
    per_node: int | None
    threads: int | None
    cpus_per_node: int | None

    @property
    def cpus_each(self) -> int | None:
        return max(1, self.cpus_per_node // (self.per_node or 1)) if self.cpus_per_node else self.threads


class TimeWarning(Frozen):
    """A signal for the application, so many seconds before its time limit."""

    signal: str
    seconds: int


class Launch(Frozen, kw_only=True):
    # By name. With several the script chooses; with none it starts the program once.
    launchers: Mapping[str, Launcher]
    # The others that the script looks out for, to stop a program that was built for one of them.
    rivals: Mapping[str, Launcher]
    # Whether the application is a parallel one, and so is told OMP_NUM_THREADS.
    parallel: bool
    options: tuple[str, ...]
    binding: str | None
    malleable_processes: bool
    malleable_threads: bool
    resize_signal: str | None
    # As NAME=VALUE: what the mpiexec of a job script needs where the scheduler starts no processes.
    mpi_variables: tuple[str, ...] = ()


class Amounts(Frozen, kw_only=True):
    """Bytes and GPUs. Of the three memories, at most one is set."""

    memory_per_node: int | None = None
    memory_per_cpu: int | None = None
    disk_per_node: int | None = None
    gpus_per_node: int | None = None
    gpus_per_process: int | None = None
    gpu_type: str | None = None
    memory_per_gpu: int | None = None
    total_gpus: int | None = None
    # Each as its name and its value.
    host_resources: tuple[tuple[str, str], ...] = ()


class Placement(Frozen, kw_only=True, dict=True):
    queue: str | None
    account: str | None
    qos: str | None
    reservation: str | None
    hosts: tuple[str, ...]
    exclusive: bool
    constraint: str | None
    features: tuple[str, ...]
    threads_per_core: int
    rerunnable: bool
    options: tuple[str, ...]
    excluded_hosts: tuple[str, ...] = ()
    project: str | None = None
    # A time, or seconds from submission.
    start: int | datetime | None = None
    mail_to: str | None = None
    mail_on: tuple[str, ...] = ()
    # Of the members of an array.
    max_running: int | None = None

    def excludes(self, host: str) -> bool:
        """A host may be named with its domain or without."""
        return host.lower().partition(".")[0] in self._excluded

    @cached_property
    def _excluded(self) -> frozenset[str]:
        return frozenset(name.lower().partition(".")[0] for name in self.excluded_hosts)


@dataclass(frozen=True, kw_only=True)
class Upload:
    """What the client puts in the job's folder before it submits: `content`, or its own file at `path`."""

    name: str
    content: bytes = field(default=b"", repr=False)
    path: str | None = None
    secret: bool = False

    @property
    def standalone(self) -> str:
        """What stands for it in a script that has no job folder."""
        return self.path or base64.b64encode(self.content).decode()


class End(Frozen, kw_only=True):
    """Where a staged file comes from, or goes to."""

    method: Literal["file", "http", "ftp", "sftp", "rsync", "site", "upload", "content", "transit", "stay"]
    # A URI with no secret in it or, for `upload` and `content`, the name of an upload.
    # For `transit`, a path in the folder of a transfer job.
    address: str = ""
    # The name of the upload with the login and the query.
    credential: str | None = None
    # For `site`: the words of its command.
    command: tuple[str, ...] = ()


class Transfer(Frozen, kw_only=True):
    # Relative to the file system, or else to the working directory.
    name: str
    file_system: str | None = None
    flag: Literal["overwrite", "append", "dontOverwrite"] = "overwrite"
    delete: bool = False
    source: End | None = None
    target: End | None = None
    allow_old: bool = False


class TransferJob(Frozen, kw_only=True):
    """A job of its own, before or after the application's, that moves files to or from its own folder."""

    side: Literal["in", "out"]
    transfers: tuple[Transfer, ...]
    uploads: tuple[Upload, ...]


class Plan(Frozen, kw_only=True):
    name: str
    shape: Shape
    amounts: Amounts
    placement: Placement
    # The scheduler's limit.
    wall_time: int | None
    command: Command
    launch: Launch
    ulimits: tuple[Ulimit, ...]
    site: Site
    # None where the plan did not depend on it, or the scheduler could not be asked.
    cluster: Cluster | None
    # For a scheduler that takes no range: the size to ask for. The shape keeps the others, for a resize.
    chosen_nodes: int | None
    # The names of the document's elements, so that a back end warns only of those that are there.
    elements: frozenset[str]
    transfers: tuple[Transfer, ...] = ()
    uploads: tuple[Upload, ...] = ()
    transfer_jobs: tuple[TransferJob, ...] = ()
    # In the plan of a transfer job: which of the two it is.
    side: Literal["in", "out"] | None = None
    timing: Timing = NO_TIMING
    rules: tuple[Rule, ...] = ()
    warning: TimeWarning | None = None
    # Set for a job script, and only for one.
    tasks: Tasks | None = None
    # In the plan of one array: its members' indices, in rising order, unless they count from 0.
    indices: tuple[int, ...] | None = None
    flow: FlowContext = NO_FLOW

    @property
    def has_own_script(self) -> bool:
        """Whether it runs a job script on the scheduler that the script was written for."""
        return self.command.script is not None and self.command.script.scheduler == self.site.backend

    @property
    def slot_for_each_cpu(self) -> bool:
        """Whether the application says nothing of processes or threads, so that it may start its own."""
        threads = {"OMP_NUM_THREADS", "OMP_THREAD_LIMIT"} & self.command.environment.keys()
        return not (self.launch.parallel or self.tasks or threads or self.amounts.gpus_per_process)

    @property
    def supervised(self) -> bool:
        """Whether the script watches the application for times, events and orders."""
        return bool(self.rules) or self.flow.ordered or self.timing != NO_TIMING

    @property
    def kept_wall_time(self) -> int | None:
        """The limit that the script keeps for the whole job."""
        return None if self.timing.padded else self.wall_time

    @property
    def sends_signals(self) -> bool:
        """Whether the script may have to stop the application itself."""
        return self.supervised or bool(self.kept_wall_time)

    def latest_start(self, submitted: datetime | None) -> int | None:
        """For how many seconds after its submission the job is worth starting, where that is known."""
        if self.acts_when_late:
            return None
        timing = self.timing
        # A job that is run again has met its waiting time, and must not be removed for it.
        bounds = [None if self.flow.follows or self.placement.rerunnable else timing.waiting]
        if isinstance(timing.deadline, int):
            bounds.append(timing.deadline + timing.repair)
        elif submitted and (last := timing.last_second(submitted)):
            bounds.append(max(1, last - int(submitted.timestamp())))
        return min(filter(None, bounds), default=None)

    @property
    def events(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(event for rule in self.rules for event in rule.events))

    @property
    def outside_events(self) -> tuple[str, ...]:
        """Those that only `jsdl event` raises."""
        return tuple(event for event in self.events if event not in BUILT_IN)

    @property
    def stored_events(self) -> tuple[str, ...]:
        """Those that need a stored job, since a control job or `jsdl event` raises them."""
        return tuple(event for event in self.events if event not in OF_THE_SCRIPT)

    @property
    def acts_when_late(self) -> bool:
        """Whether its handlers have work to do even if it is too late to run."""
        rules = (rule for rule in self.rules if {"waiting time", "deadline"}.intersection(rule.events))
        return any(
            each.job or each.verb in ("terminate", "complete") for rule in rules for each in rule.handlers
        )

    @property
    def listens(self) -> bool:
        return bool(self.outside_events) or self.flow.ordered

    @property
    def own_verbs(self) -> set[str]:
        """What its handlers do to the job itself."""
        handlers = (handler for rule in self.rules for handler in rule.handlers)
        return {each.verb for each in handlers if each.job is None or each.verb == "replace"}

    @property
    def attempts(self) -> list[int]:
        """For each rule, where its restart gives up."""
        return list(map(most_attempts, self.rules))

    @property
    def restarts(self) -> bool:
        return "restart" in self.own_verbs or self.flow.ordered

    @property
    def reads_grant(self) -> bool:
        """Whether the application's time depends on the limit that the scheduler really set."""
        timing = self.timing
        return bool(timing.least_wall_time) or (
            timing.padded and (self.restarts or "extend" in self.own_verbs)
        )

    @property
    def transfer_queue(self) -> str | None:
        return self.site.transfer_queue if self.transfer_jobs else None

    @property
    def requested_shape(self) -> Shape:
        return self.shape.at_size(Counts.of(self.chosen_nodes)) if self.chosen_nodes else self.shape


class Note(Frozen):
    """The fate of the elements of one name, or of the one among them that `of` picks. Later notes prevail."""

    element: str | None
    # None leaves the fate as it is: the note is a warning, or a back end's addition to the planner's detail.
    fate: Fate | None
    detail: str
    mend: str = ""
    of: str | None = None
    warn: bool = False
