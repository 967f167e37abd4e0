"""What differs from one cluster to the next. The fields are the settings of a site profile.

docs/reference/settings.md is generated from the docstrings here.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from .launcher import Launcher

ScriptResource = Literal[
    "MemoryPerCPU",
    "IndividualPhysicalMemory",
    "TotalPhysicalMemory",
    "IndividualDiskSpace",
    "TotalDiskSpace",
    "IndividualGPUCount",
    "TotalGPUCount",
    "GPUType",
    "ExclusiveExecution",
    "WallTime",
    "Queue",
    "QoS",
    "Constraint",
    "HostResource",
    "whole-nodes",
    "ignore",
]


@dataclass(frozen=True, kw_only=True)
class Defaults:
    """Values for jobs whose call and document give none."""

    queue: str | None = None
    """The queue, also for a flow's control jobs. A job with no queue is held to no queue's limits."""
    account: str | None = None
    """The account, for documents that have no JobProject."""
    qos: str | None = None
    """The quality of service."""
    reservation: str | None = None
    """The reservation."""
    wall_time: int | None = None
    """The time limit. In a queue that allows less, the queue's limit is taken."""
    binding: Literal["none", "threads", "cores", "sockets"] | None = None
    """What each process is bound to."""
    threads_per_core: int = 1
    """How many hardware threads of a core count as CPUs."""


@dataclass(frozen=True, kw_only=True)
class NodeFacts:
    """What the nodes have. A job that needs more is refused, so give the largest where nodes differ."""

    count: int | None = None
    """How many nodes there are."""
    cpus: int | None = None
    """The physical cores of a node."""
    memory: int | None = None
    """The physical memory of a node."""
    virtual_memory: int | None = None
    """The virtual memory of a node."""
    disk: int | None = None
    """The local disk of a node; 0 for none."""
    gpus: int | None = None
    """The GPUs of a node; 0 for none."""
    cpu_speed: int | None = None
    """The clock rate in Hz, such as `2.4e9`."""
    network_bandwidth: int | None = None
    """The bandwidth in bit/s."""
    operating_system: str | None = None
    """As documents name it, such as `"LINUX"`. An entry in `features` outranks this and the next two."""
    operating_system_version: str | None = None
    """The version, as text."""
    architecture: str | None = None
    """As documents name it, such as `"x86_64"`."""


@dataclass(frozen=True, kw_only=True)
class Queue:
    """A queue's limits. A queue that is not listed is left to the scheduler to check, with a warning if its
    name is close to a listed one.
    """

    max_wall_time: int | None = None
    """The longest time limit of a job."""
    max_nodes: int | None = None
    """The most nodes of a job."""
    nodes: NodeFacts = NodeFacts()
    """A table like `[nodes]`, with the facts that differ in this queue."""


@dataclass(frozen=True, kw_only=True)
class SiteFileSystem:
    """A file system that documents can name. `HOME`, `ROOT` and `TMP` are known without a profile."""

    mount_point: str
    """A path that starts with `/`, or with a variable that the job has, as in `"$SCRATCH/runs"`."""
    type: Literal["swap", "temporary", "spool", "normal"] | None = None
    """What a document's FileSystemType is checked against."""


@dataclass(frozen=True, kw_only=True)
class SiteApplication:
    """What runs for a document that has an ApplicationName and no Executable. With an ApplicationVersion,
    NAME is `"name/version"`.
    """

    executable: str
    """The program."""
    arguments: Sequence[str] = ()
    """Arguments that come before the document's."""
    modules: Sequence[str] = ()
    """Modules that are loaded after the site's."""
    environment: Mapping[str, str] = field(default_factory=dict)
    """Variables for the program. The document's Environment outranks them."""


@dataclass(frozen=True, kw_only=True)
class Scheme:
    """The commands that stage files whose URIs start with `NAME:`, in lower case. They may replace a built-in
    scheme. In their words, `{uri}` stands for the URI and `{file}` for the file or directory on the node.
    They must exit 0 only when everything is copied.
    """

    fetch: Sequence[str] = ()
    """The command for a Source, such as `["aws", "s3", "cp", "{uri}", "{file}"]`. It must create `{file}`."""
    send: Sequence[str] = ()
    """The command for a Target, such as `["aws", "s3", "cp", "{file}", "{uri}"]`. It must write the
    Target even if that looks up to date."""


@dataclass(frozen=True, kw_only=True)
class Untrusted:
    """Restricts every document that is sent to the site, even if the table is empty. Each cap applies to one
    job at its largest size.
    """

    accounts: Sequence[str] = ()
    """What JobProject and ApplicationProject may be, besides the site's default."""
    variables: Sequence[str] = ()
    """The names that Environment may set. List none that loads code, such as `PATH` or `LD_PRELOAD`."""
    uri_hosts: Sequence[str] = ()
    """Where files may be staged from and to, as `scheme://host`, with the port if URIs have one. `file`,
    `scp` and `sftp` cannot be listed.
    """
    max_cpus: int = 16
    """The most CPUs, and also the most processes times threads."""
    max_gpus: int = 0
    """The most GPUs."""
    max_nodes: int | None = None
    """The most nodes. A job that leaves their number to the scheduler counts as spread as widely as it could
    be.
    """
    max_memory: int | None = None
    """The most memory. If this is set, a job must state its memory."""
    max_wall_time: int = 3600
    """The longest time limit. It is also the limit of a job that states none, unless the site's default is
    shorter.
    """
    max_sweep_members: int = 100
    """The most members of a sweep."""
    max_flow_jobs: int = 10
    """The most jobs of a flow, not counting its control jobs and retries."""


@dataclass(frozen=True, kw_only=True)
class Site:
    backend: str | None = None
    """`slurm`, `pbs`, `local`, or a plugin's name. The default is the scheduler whose commands are on PATH.
    It is required with `ssh`.
    """
    ssh: str | None = None
    """The login node, as `ssh` takes it. Without it, the scheduler's commands run on this machine."""
    ssh_options: Sequence[str] = ()
    """Arguments for `ssh`, such as `["-p", "2222"]`."""
    interface: str = "commands"
    """How the scheduler is called. Slurm also has `rest` and `pyslurm`."""
    rest_url: str | None = None
    """The address of slurmrestd, as `https://HOST:PORT` or `unix:/PATH`."""
    rest_ca_file: str | None = None
    """The authorities that verify slurmrestd's certificate, in place of the system's."""
    rest_version: str | None = None
    """The version of slurmrestd's API, such as `v0.0.42`. The default is the newest that both sides know."""
    rest_user: str | None = None
    """The user that slurmrestd acts for. The default is the token's."""
    remote_home: str | None = None
    """A user's home, such as `/home/$USER`. Set it when this machine cannot reach the cluster's files."""
    backend_settings: Mapping[str, str] = field(default_factory=dict)
    """Settings that a plugin's back end declares for itself."""
    job_folders: str | None = None
    """Where jobs write their records and logs, which the nodes must be able to do. `~` and `$NAME` are those
    of the login node. The default is in the store or, over ssh, `~/.local/state/jsdl-lrms/jobs`.
    """
    environment: Mapping[str, str] = field(default_factory=dict)
    """Variables for the scheduler's commands and the job, such as `SLURM_CONF` or `PATH`. Values are not
    expanded. Names that the shell owns, or that the scheduler reads as options, are refused.
    """
    inherit: Sequence[str] = ()
    """Patterns, such as `"OMP_*"`, for more of the caller's variables to pass to jobs."""
    command_timeout: int = 60
    """How long one scheduler command may take, up to a day. `explain` and `--dry-run` wait 10 seconds at
    most, and then plan without knowing the nodes.
    """
    patience: int = 300
    """How long `wait` keeps asking a scheduler that does not answer."""
    file_lag: int = 30
    """How long a job's record may take to appear through a shared file system."""

    defaults: Defaults = Defaults()
    nodes: NodeFacts = NodeFacts()
    queues: Mapping[str, Queue] = field(default_factory=dict)
    memory_style: Literal["node", "cpu", "none"] = "node"
    """Whether memory is requested for each node, for each CPU, or not at all. With `none`, a document that
    states its memory gets a warning.
    """
    count_nodes: bool = False
    """Whether every job states its number of nodes, as some sites demand, and never leaves it to the
    scheduler.
    """
    resource_style: Literal["chunks", "job-wide"] = "chunks"
    """How PBS is asked for resources."""
    features: Mapping[str, str] = field(default_factory=dict)
    """The node feature for an operating system, its version or an architecture, as in `arm = "graviton"`."""
    host_groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Names that stand for several hosts in CandidateHosts, as in `rack1 = ["n1", "n2"]`."""
    script_resources: Mapping[str, ScriptResource] = field(default_factory=dict)
    """The element that a resource of `-l` stands for, in a job script that was written for another
    scheduler, as in `rmem = "MemoryPerCPU"`. With `whole-nodes`, it counts nodes that are the job's alone.
    With `ignore`, it is passed over.
    """
    parallel_environments: Mapping[str, str] = field(default_factory=dict)
    """Where the slots of a job script's `-pe NAME` lie: on `"one-node"`, on `"any"` nodes, or so many to a
    node, as in `"16"`. A name may be a pattern, such as `"mpi-*"`.
    """
    file_systems: Mapping[str, SiteFileSystem] = field(default_factory=dict)
    applications: Mapping[str, SiteApplication] = field(default_factory=dict)
    launchers: Mapping[str, Launcher | str] = field(default_factory=dict)
    schemes: Mapping[str, Scheme] = field(default_factory=dict)
    network: bool = True
    """Whether compute nodes can reach other machines. If they cannot, staging remote files needs a
    `transfer_queue`.
    """
    transfer_queue: str | None = None
    """The queue for jobs that stage remote files when `network` is false. Its nodes must see the job folders.
    """
    untrusted: Untrusted | None = None
    modules: Sequence[str] = ()
    """Modules that every job loads, before the application's and the document's."""
    prologue: str = ""
    """Bash that runs on the first node before modules load. If its last command fails, or it calls `exit`,
    the job fails with `setup`.
    """
    directives: Sequence[str] = ()
    """Options for the scheduler, such as `"--mail-type=FAIL"`. An entry may hold several if it has no quotes
    or backslashes. An option that the job sets itself is left out, and one that would change the job's shape
    or its tracking is refused.
    """
    templates: str | None = None
    """A folder, relative to the profile, whose files replace the parts of the job script that have the same
    names, such as `scheduler/header.sh.j2`. The parts can change with any release.
    """
    cpu_time_is_wall_time: bool = False
    """Whether IndividualCPUTime, and TotalCPUTime divided by the CPUs, are read as wall time."""
    range_cap: int = 4
    """A range with no upper bound ends at this many times its lower bound."""
    max_array_size: int | None = None
    """The most jobs in one array. By default the scheduler is asked."""
    max_queued_jobs: int | None = None
    """The most jobs that a user may have in the queue at once. By default the scheduler is asked."""
    grace: int = 30
    """The time from TERM to KILL when a job is stopped at a limit or by a handler."""
    staging_allowance: int = 300
    """What is added to the scheduler's limit for a job with an execution time, if the job stages files, loads
    modules or has a prologue.
    """
    time_policy: Literal["worst", "backfill"] = "worst"
    """Whether the scheduler is asked for the worst execution time, or may give as little as the preferred
    time to start the job sooner.
    """
