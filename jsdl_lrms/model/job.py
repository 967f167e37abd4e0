"""What a document asks for. Fields bear their elements' names; units are bytes, seconds, Hz and bit/s."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from .freezing import freeze_lists
from .ranges import Range
from .script import Script
from .source import Source
from .staging import DataStaging
from .temporal import Event, ExecutionIncrementStep, ExecutionTimes
from .units import WITH_UNITS
from .vocabulary import RANGES, RESOURCE_RANGES, TIMES

Amount = Range | float | None
_WITH_AMOUNTS = RESOURCE_RANGES | TIMES | {"WallTime": "wall_time"}
_LISTS = (
    *("candidate_hosts", "file_systems", "modules", "wrapper", "scheduler_options", "launcher_options"),
    *("inherited_variables", "host_resources", "excluded_hosts", "mail_on"),
)


def _convert(model: object, fields: Mapping[str, str]) -> None:
    """Reads text such as "4G". What cannot be read stays, for a sweep to fill in or the checks to refuse."""
    for element, name in fields.items():
        if (value := getattr(model, name)) is None:
            continue
        if isinstance(value, str) and element in WITH_UNITS:
            with suppress(ValueError):
                object.__setattr__(model, name, WITH_UNITS[element](value))
        elif isinstance(value, int | float) and element in RANGES:
            object.__setattr__(model, name, Range.exact(value))


@dataclass(frozen=True)
class InFileSystem:
    """A path under a named file system's mount point, wherever a path or a value can stand."""

    file_system: str
    path: str = ""


Text = str | InFileSystem


class _Variables(Mapping[str, Text]):
    """Read-only, like the rest of a job; unlike a mapping proxy, it can be pickled and hashed."""

    def __init__(self, variables: Mapping[str, Text]) -> None:
        self._variables = dict(variables)

    def __getitem__(self, name: str) -> Text:
        return self._variables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._variables)

    def __len__(self) -> int:
        return len(self._variables)

    def __eq__(self, other: object) -> bool:
        return self._variables == other

    def __hash__(self) -> int:
        return hash(frozenset(self.items()))

    def __repr__(self) -> str:
        return repr(self._variables)


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The POSIX limits."""

    wall_time: int | None = None
    file_size: int | None = None
    core_dump: int | None = None
    data_segment: int | None = None
    locked_memory: int | None = None
    memory: int | None = None
    open_descriptors: int | None = None
    pipe_size: int | None = None
    stack_size: int | None = None
    cpu_time: int | None = None
    process_count: int | None = None
    virtual_memory: int | None = None
    thread_count: int | None = None


@dataclass(frozen=True, kw_only=True)
class Spmd:
    """An SPMD launch. `"actual"` takes a count from the CPUs that the job really gets."""

    variation: str
    processes: int | Literal["actual"] | None = None
    processes_per_host: int | None = None
    threads: int | Literal["actual"] | None = None


@dataclass(frozen=True, kw_only=True)
class Level:
    """One level of parallelism: processes, or threads within the level above."""

    parallelism: Amount = None
    topology: str = "unrestricted"
    malleable: bool = False

    def __post_init__(self) -> None:
        _convert(self, {"Parallelism": "parallelism"})


@dataclass(frozen=True, kw_only=True)
class Parallel:
    """A multi-level parallel launch, outermost level first."""

    type: str
    levels: Sequence[Level]

    def __post_init__(self) -> None:
        freeze_lists(self, "levels")


@dataclass(frozen=True, kw_only=True)
class Application:
    """What to start, whether a document says it in POSIX, HPC Profile or SPMD form."""

    executable: Text | None = None
    arguments: Sequence[Text] = ()
    input: Text | None = None
    output: Text | None = None
    error: Text | None = None
    working_directory: Text | None = None
    environment: Mapping[str, Text] = field(default_factory=dict)
    limits: Limits = Limits()
    user_name: str | None = None
    group_name: str | None = None
    spmd: Spmd | None = None
    parallel: Parallel | None = None
    name: str | None = None
    version: str | None = None
    script: Script | None = None
    """A job script to run in place of an executable. It is given the arguments."""
    output_pattern: bool = False
    """Whether `output` is a pattern, with `%j`, `%A`, `%a`, `%x`, `%u` and `%N` as sbatch has them."""
    error_pattern: bool = False
    """Whether `error` is a pattern."""
    append_output: bool = False
    """Whether the files of `output` and `error` keep what they hold."""

    def __post_init__(self) -> None:
        freeze_lists(self, "arguments")
        try:
            object.__setattr__(self, "environment", _Variables(self.environment))
        except (TypeError, ValueError):
            raise TypeError('environment takes a dict, such as {"NAME": "value"}') from None


@dataclass(frozen=True, kw_only=True)
class FileSystem:
    """A file system that the nodes must already have."""

    name: str
    type: str | None = None
    mount_point: str | None = None
    disk_space: Amount = None

    def __post_init__(self) -> None:
        _convert(self, {"DiskSpace": "disk_space"})


@dataclass(frozen=True, kw_only=True)
class Resources:
    """What to allocate. A plain number stands for `Range.exact(number)`.

    Text is read as on the command line: "4G" is at least that much, "1h" a time, and "2-8" a range.
    """

    candidate_hosts: Sequence[str] = ()
    file_systems: Sequence[FileSystem] = ()
    exclusive_execution: bool | None = None
    operating_system: str | None = None
    operating_system_version: str | None = None
    cpu_architecture: str | None = None
    individual_cpu_speed: Amount = None
    individual_cpu_time: Amount = None
    individual_cpu_count: Amount = None
    individual_network_bandwidth: Amount = None
    individual_physical_memory: Amount = None
    individual_virtual_memory: Amount = None
    individual_disk_space: Amount = None
    total_cpu_time: Amount = None
    total_cpu_count: Amount = None
    total_physical_memory: Amount = None
    total_virtual_memory: Amount = None
    total_disk_space: Amount = None
    total_resource_count: Amount = None
    # The temporal extension. A deadline is seconds from submission, or a time with an offset.
    waiting_time: int | None = None
    deadline: int | datetime | None = None
    time_to_repair: int | None = None
    execution_times: ExecutionTimes | None = None
    execution_increment_step: ExecutionIncrementStep | None = None
    # The rest are the elements of urn:jsdl-lrms:1.
    queue: str | None = None
    qos: str | None = None
    reservation: str | None = None
    constraint: str | None = None
    wall_time: int | None = None
    individual_gpu_count: int | None = None
    gpus_per_process: int | None = None
    gpu_type: str | None = None
    threads_per_core: int | None = None
    binding: str | None = None
    modules: Sequence[str] = ()
    rerunnable: bool | None = None
    resize_signal: str | None = None
    wrapper: Sequence[str] = ()
    scheduler_options: Sequence[str] = ()
    launcher_options: Sequence[str] = ()
    memory_per_cpu: int | None = None
    memory_per_gpu: int | None = None
    total_gpu_count: int | None = None
    # Each as `name=value`.
    host_resources: Sequence[str] = ()
    excluded_hosts: Sequence[str] = ()
    project: str | None = None
    # As a deadline is given.
    start_time: int | datetime | None = None
    warning_signal: str | None = None
    warning_time: int | None = None
    mail_to: str | None = None
    mail_on: Sequence[str] = ()
    max_running: int | None = None
    inherited_variables: Sequence[str] = ()

    def __post_init__(self) -> None:
        freeze_lists(self, *_LISTS)
        _convert(self, _WITH_AMOUNTS)


@dataclass(frozen=True, kw_only=True)
class Job:
    """One job, read by `load` or built in code."""

    application: Application
    resources: Resources = Resources()
    name: str | None = None
    description: str | None = None
    annotations: Sequence[str] = ()
    projects: Sequence[str] = ()
    data_staging: Sequence[DataStaging] = ()
    events: Sequence[Event] = ()
    # Not an argument, so `dataclasses.replace` drops it, and the changed job is checked afresh.
    _source: Source | None = field(default=None, init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        freeze_lists(self, "annotations", "projects", "data_staging", "events")


def stated_ranges(resources: Resources) -> dict[str, Range]:
    """The range-valued resources that are present, by element name."""
    amounts = {element: getattr(resources, name) for element, name in RESOURCE_RANGES.items()}
    return {element: amount for element, amount in amounts.items() if amount is not None}
