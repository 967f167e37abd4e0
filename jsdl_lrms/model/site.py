"""What differs from one cluster to the next. The fields are the settings of a site profile."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from .launcher import Launcher


@dataclass(frozen=True, kw_only=True)
class Defaults:
    queue: str | None = None
    account: str | None = None
    qos: str | None = None
    wall_time: int | None = None
    binding: Literal["none", "threads", "cores", "sockets"] | None = None
    threads_per_core: int = 1


@dataclass(frozen=True, kw_only=True)
class NodeFacts:
    count: int | None = None
    cpus: int | None = None
    memory: int | None = None
    virtual_memory: int | None = None
    disk: int | None = None
    gpus: int | None = None
    cpu_speed: int | None = None
    network_bandwidth: int | None = None
    operating_system: str | None = None
    operating_system_version: str | None = None
    architecture: str | None = None


@dataclass(frozen=True, kw_only=True)
class Queue:
    max_wall_time: int | None = None
    max_nodes: int | None = None
    # What is set here outranks the site's own node facts.
    nodes: NodeFacts = NodeFacts()


@dataclass(frozen=True, kw_only=True)
class SiteFileSystem:
    # An absolute path, which may start with a variable of the job's environment, as in `$SCRATCH/runs`.
    mount_point: str
    type: Literal["swap", "temporary", "spool", "normal"] | None = None


@dataclass(frozen=True, kw_only=True)
class SiteApplication:
    executable: str
    arguments: Sequence[str] = ()
    modules: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Scheme:
    """The commands that stage files for one scheme of URIs. Their words may hold {uri} and {file}."""

    fetch: Sequence[str] = ()
    send: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Untrusted:
    """What documents may ask for, where their authors are not trusted. Caps are of one job at its largest."""

    accounts: Sequence[str] = ()
    variables: Sequence[str] = ()
    # Each as `scheme://host`, with the port if URIs are to have one.
    uri_hosts: Sequence[str] = ()
    max_cpus: int = 16
    max_gpus: int = 0
    max_nodes: int | None = None
    max_memory: int | None = None
    max_wall_time: int = 3600
    max_sweep_members: int = 100
    max_flow_jobs: int = 10


@dataclass(frozen=True, kw_only=True)
class Site:
    backend: str | None = None
    # The destination as `ssh` takes it; unset, commands run on this machine.
    ssh: str | None = None
    ssh_options: Sequence[str] = ()
    # How Slurm is called.
    interface: Literal["commands", "rest", "pyslurm"] = "commands"
    rest_url: str | None = None
    rest_ca_file: str | None = None
    # Unset, the newest that both sides know.
    rest_version: str | None = None
    # Whom slurmrestd is to act for; unset, the token's user.
    rest_user: str | None = None
    # A user's home on a cluster whose files this machine cannot reach. It may hold $USER.
    remote_home: str | None = None
    job_folders: str | None = None
    # Set for the scheduler's commands, and so for the job: SLURM_CONF, or a PATH that has qsub.
    environment: Mapping[str, str] = field(default_factory=dict)
    # Patterns for the caller's variables that jobs inherit, beyond the usual few.
    inherit: Sequence[str] = ()
    command_timeout: int = 60
    # For how long `wait` keeps asking a scheduler that does not answer.
    patience: int = 300
    # For how long a job's record may take to show on this side of a shared file system.
    file_lag: int = 30

    defaults: Defaults = Defaults()
    nodes: NodeFacts = NodeFacts()
    queues: Mapping[str, Queue] = field(default_factory=dict)
    memory_style: Literal["node", "cpu", "none"] = "node"
    resource_style: Literal["chunks", "job-wide"] = "chunks"
    # The node feature that stands for an operating system, its version or an architecture.
    features: Mapping[str, str] = field(default_factory=dict)
    host_groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    file_systems: Mapping[str, SiteFileSystem] = field(default_factory=dict)
    # By `name`, or by `name/version`.
    applications: Mapping[str, SiteApplication] = field(default_factory=dict)
    # A launcher of the site's own, or the name of another.
    launchers: Mapping[str, Launcher | str] = field(default_factory=dict)
    schemes: Mapping[str, Scheme] = field(default_factory=dict)
    # Whether compute nodes can reach other machines, to stage files.
    network: bool = True
    # If not, a queue whose nodes can.
    transfer_queue: str | None = None
    untrusted: Untrusted | None = None
    modules: Sequence[str] = ()
    prologue: str = ""
    directives: Sequence[str] = ()
    templates: str | None = None
    cpu_time_is_wall_time: bool = False
    range_cap: int = 4
    # The most members in one array; unset, the scheduler is asked.
    max_array_size: int | None = None
    # From TERM to KILL, at the time limit.
    grace: int = 30
    # What the scheduler's limit adds to a job's execution time, if the job stages files or loads modules.
    staging_allowance: int = 300
    time_policy: Literal["worst", "backfill"] = "worst"
