"""What a back end can do, and what it saw of its cluster."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    """What a scheduler can do. Each is off by default, and the planner then does without or refuses."""

    node_ranges: bool = False
    """It takes a range of node counts, and chooses when the job starts."""
    free_placement: bool = False
    """It can place tasks on as many nodes as it sees fit."""
    excludes_hosts: bool = False
    """It can be told which hosts a job must not get. Otherwise a plan that excludes some has the `cluster`.
    """
    starts_processes: bool = False
    """It has a starter of its own that speaks PMI, as `srun` does."""
    dependencies: bool = False
    """It obeys `params.held`, and dependencies of the kinds `afterok` and `afterany`. Transfer jobs need
    this.
    """
    flows: bool = False
    """It also obeys `after` and dependencies on arrays, and has `jsdl_fate`. Flows and `--after` need this.
    """
    removal_cascades: bool = False
    """A job that it removes for a failed dependency takes along all that wait for it, even for its mere end.
    """
    kills_scripts: bool = False
    """`jsdl_fate` tells when it lost a job, or ended one for its memory or for another job. Handlers of those
    events need this, and so do those of a waiting time that passes in the queue.
    """
    most_nodes: int | None = None
    """The most nodes that it gives a job."""
    array_size: int = 0
    """The most members of an array by default. With 0 it has no arrays, and sweeps are refused."""
    workers: bool = False
    """Its arrays really run their script, and so can be workers. At a limit on queued jobs, `submit` raises
    `TooManyJobs`, and fewer workers are tried.
    """
    requeues_workers: bool = False
    """A worker can queue itself again, with `jsdl_queue_again`."""
    reserved_prefixes: tuple[str, ...] = ()
    """Prefixes of the variables that its commands read as options, which documents and profiles may not set.
    """


@dataclass(frozen=True, kw_only=True)
class Host:
    """A compute node. CPUs are physical cores; one that is down or drained has none free."""

    name: str
    cpus: int
    free_cpus: int
    threads_per_core: int = 1
    memory: int | None = None
    free_memory: int | None = None
    gpus: int = 0
    free_gpus: int = 0
    features: tuple[str, ...] = ()
    # The queues that can use it; None for all.
    queues: tuple[str, ...] | None = None

    def has(self, feature: str) -> bool:
        """Whether it suits a job that asks for the feature."""
        return feature in self.features


@dataclass(frozen=True, kw_only=True)
class QueueLimits:
    """What a queue allows one job. None where it sets no limit, or the scheduler does not tell."""

    name: str
    max_wall_time: int | None = None
    max_nodes: int | None = None
    # Over all its nodes. Memory is in bytes.
    max_cpus: int | None = None
    max_memory: int | None = None
    max_gpus: int | None = None
    min_nodes: int | None = None
    min_cpus: int | None = None
    min_memory: int | None = None
    min_gpus: int | None = None
    # A job that asks for more memory than this for each CPU is given more CPUs.
    max_memory_per_cpu: int | None = None
    # Every job gets whole nodes.
    whole_nodes: bool = False
    # Of all the caller's jobs in the queue. Those that run count as queued too.
    max_running_jobs: int | None = None
    max_running_cpus: int | None = None
    max_queued_jobs: int | None = None
    # Where limits go by account and QoS: those of each pair that the caller may use here, with None for the
    # caller's default. The fields above are then the widest of them.
    variants: Mapping[tuple[str | None, str | None], "QueueLimits"] = field(default_factory=dict, hash=False)


@dataclass(frozen=True, kw_only=True)
class Cluster:
    hosts: tuple[Host, ...]
    default_queue: str | None = None
    version: tuple[int, ...] = ()
    queues: tuple[QueueLimits, ...] = ()
    # Each as `name=value`. The scheduler asks for it on behalf of a job that gives that name no value.
    default_features: tuple[str, ...] = ()
    # Where the scheduler hides its nodes, and so `hosts` is empty: their names, if it tells those.
    hidden_hosts: tuple[str, ...] = ()

    @property
    def host_names(self) -> tuple[str, ...]:
        return tuple(host.name for host in self.hosts) or self.hidden_hosts

    def limits_of(self, queue: str | None, account: str | None = None, qos: str | None = None) -> QueueLimits:
        """Return the limits of a queue, or of the default one. A queue that is not listed has none."""
        name = queue or self.default_queue or ""
        limits = next((limits for limits in self.queues if limits.name == name), QueueLimits(name=name))
        return limits.variants.get((account, qos), limits)


@dataclass(frozen=True)
class JobCounts:
    """How many jobs a queue has."""

    running: int
    waiting: int


@dataclass(frozen=True, kw_only=True)
class Identity:
    """Who the scheduler takes the caller to be."""

    user: str
    group: str
