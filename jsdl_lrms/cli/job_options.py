"""The options of `new` and `run`, and the job that they describe.

An option is named after the field of `Resources` or `Application` that it sets, so a row of `OPTIONS`
is all that it needs.
"""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from typing import Any

import click

from ..formats.job_script.values import generic_resources, host_resource, mail_types
from ..model.errors import refusal
from ..model.host_lists import expand_hosts
from ..model.job import Application, Job, Level, Parallel, Resources, Spmd
from ..model.log_names import symbols
from ..model.ranges import Range
from ..model.units import at_least_size, parse_slurm_time
from ..model.vocabulary import BINDINGS, RESIZE_SIGNALS, VARIATION_PREFIX, WARNING_SIGNALS
from .options import COUNTS, DURATION, LONG_DURATION, Parsed

_VARIATIONS = {
    "mpi": "MPI",
    "openmpi": "OpenMPI",
    "mpich": "MPICH2",
    "intelmpi": "IntelMPI",
    "mvapich2": "MVAPICH2",
}


def _slurm_memory(text: str) -> Range:
    if text.strip() == "0":
        raise ValueError("to sbatch, 0 is all of a node's memory: write that size, such as 180G")
    return at_least_size(f"{text.strip()}M" if text.strip().isdecimal() else text)


def _slurm_time(text: str) -> int:
    with suppress(ValueError):
        if seconds := parse_slurm_time(text):
            return seconds
    raise ValueError(f"{text!r} is not a time limit: write minutes, H:MM:SS or DAYS-HOURS, or leave it out")


def _gres(text: str) -> dict[str, object]:
    given: dict[str, Any] = {}
    for name, kind, amount in generic_resources(text):
        if name == "gpu" and amount.isdecimal() and "individual_gpu_count" not in given:
            given |= {"individual_gpu_count": int(amount)} | ({"gpu_type": kind} if kind else {})
        else:
            given["host_resources"] = (*given.get("host_resources", ()), host_resource(name, kind, amount))
    return given


def _events(text: str) -> tuple[str, ...]:
    return tuple(mail_types(text))


def _variable(text: str) -> tuple[str, str]:
    name, has_value, value = text.partition("=")
    if not has_value:
        raise ValueError(f"{text} has no value: write NAME=VALUE")
    return name, value


class _OrColumn(click.ParamType[Any]):
    """A value of some kind, or text with a `{column}` that a sweep turns into one."""

    def __init__(self, kind: click.ParamType[Any], instead: str | None) -> None:
        """`instead` names the option to use, where the model would not read a column as this kind does."""
        self.name, self._kind, self._instead = kind.name, kind, instead

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> object:
        if "{" not in str(value):
            return self._kind.convert(value, param, ctx)
        if self._instead:
            self.fail(f"it takes no column: use {self._instead}", param, ctx)
        return value


def _option(flags: str, name: str, kind: Any, help: str, **more: Any) -> click.Option:
    """`kind` is a click type, `bool` for a flag, or the word that stands for plain text in the help."""
    typed: dict[str, Any] = {"metavar": kind} if isinstance(kind, str) else {"type": kind}
    typed = {"is_flag": True, "default": None} if kind is bool else typed
    typed |= {"metavar": "N"} if kind is _NUMBER else {}
    if kind in _AMOUNTS or name in _WITH_NO_COLUMN:
        typed["type"] = _OrColumn(kind, _WITH_NO_COLUMN.get(name))
    return click.Option([*flags.split(), name], help=help, **typed, **more)


_NUMBER, _MEMORY = click.IntRange(min=1), Parsed("size", at_least_size)
_WITH_NO_COLUMN = {"mem": "--memory", "time": "--walltime", "gres": "--gpus and --gpu-type"}
_MEBIBYTES = Parsed("size", lambda text: int(_slurm_memory(text).intervals[0].low))
_AMOUNTS = (_NUMBER, _MEMORY, _MEBIBYTES, COUNTS, LONG_DURATION)
OPTIONS = [
    _option("-J --name --job-name", "job_name", "NAME", "The job's name."),
    _option("-N --nodes", "total_resource_count", COUNTS, "How many nodes: 4, or a range: 2-8, 4- or 1,2,4."),
    _option("-n --processes --ntasks", "processes", COUNTS, "Processes in all; a count or a range."),
    _option("--processes-per-node --ntasks-per-node", "per_node", _NUMBER, "Processes on each node."),
    _option(
        "-c --threads --cpus-per-task", "threads", COUNTS, "Threads of each process; a count or a range."
    ),
    _option("--launcher --mpi", "launcher", "NAME", "MPI (any, the default), OpenMPI, MPICH, other, ..."),
    _option("--cpus-per-node", "individual_cpu_count", COUNTS, "CPUs on each node; by default one a thread."),
    _option(
        "--threads-per-core", "threads_per_core", _NUMBER, "Hardware threads of a core that count as CPUs."
    ),
    _option("--binding", "binding", click.Choice(BINDINGS), "What each process is bound to."),
    _option("--memory", "individual_physical_memory", _MEMORY, "Memory on each node: 512M, 4G."),
    _option("--mem", "mem", Parsed("size", _slurm_memory), "As --memory, but a plain number is MiB."),
    _option("--memory-per-cpu --mem-per-cpu", "memory_per_cpu", _MEBIBYTES, "Memory for each CPU: 500M, 2G."),
    _option("--memory-per-gpu --mem-per-gpu", "memory_per_gpu", _MEBIBYTES, "Memory for each GPU."),
    _option("-G --total-gpus", "total_gpu_count", _NUMBER, "GPUs on all nodes together."),
    _option("--gpus --gpus-per-node", "individual_gpu_count", _NUMBER, "GPUs on each node."),
    _option("--gpus-per-process --gpus-per-task", "gpus_per_process", _NUMBER, "GPUs of each process."),
    _option("--gpu-type", "gpu_type", "NAME", "The kind of GPU, as the scheduler names it."),
    _option(
        "--gres",
        "gres",
        Parsed("gres", _gres),
        "Resources of each node, as sbatch takes them: gpu:a100:2,ssd:1.",
    ),
    _option(
        "--host-resource",
        "host_resources",
        "NAME=VALUE",
        "A resource of each node; repeatable.",
        multiple=True,
    ),
    _option(
        "-x --exclude",
        "excluded_hosts",
        Parsed("hosts", lambda text: [text] if "{" in text else expand_hosts(text)),
        "Hosts that the job must not get: n1,n2 or n[1-4]; repeatable.",
        multiple=True,
    ),
    _option("--exclusive", "exclusive_execution", bool, "Share the nodes with no other job."),
    _option("--walltime", "wall_time", LONG_DURATION, "The time limit: 90m, 2h, 1:30:00."),
    _option("-t --time", "time", Parsed("time", _slurm_time), "The time limit as sbatch reads it: 90, 1-12."),
    _option("-p --queue --partition", "queue", "NAME", "The queue, or partition."),
    _option("-A --account", "account", "NAME", "The account to charge."),
    _option("--project", "project", "NAME", "The project, which PBS keeps beside the account."),
    _option("--start-time", "start_time", "TIME", "Not before this: 2h from now, or 2030-06-01T18:00+02:00."),
    _option(
        "--warning-signal", "warning_signal", click.Choice(WARNING_SIGNALS), "Sent before the time limit."
    ),
    _option(
        "--warning-time", "warning_time", DURATION, "How long before the limit it is sent; by default 60s."
    ),
    _option("--mail-to --mail-user", "mail_to", "ADDRESS", "Who gets the scheduler's mail."),
    _option(
        "--mail-on --mail-type", "mail_on", Parsed("events", _events), "When to mail: begin,end,fail, or all."
    ),
    _option("--max-running", "max_running", _NUMBER, "The most members of a sweep that run at once."),
    _option("--qos", "qos", "NAME", "The quality of service."),
    _option("--reservation", "reservation", "NAME", "An existing reservation."),
    _option("-C --constraint", "constraint", "TEXT", "Features of the nodes, in the scheduler's syntax."),
    _option("--rerunnable --requeue", "rerunnable", bool, "Let it start again if preempted or a node fails."),
    _option("--resize-signal", "resize_signal", click.Choice(RESIZE_SIGNALS), "Sent before the job shrinks."),
    _option("--malleable", "malleable", bool, "Let `jsdl resize` take processes from the running job."),
    _option("--module", "modules", "NAME", "Load this module; repeatable.", multiple=True),
    _option(
        "--env", "environment", Parsed("name=value", _variable), "Set a variable; repeatable.", multiple=True
    ),
    _option(
        "--inherit",
        "inherited_variables",
        "NAME",
        "Pass on this shell's variable; may hold *; repeatable.",
        multiple=True,
    ),
    _option(
        "--wrapper",
        "wrapper",
        Parsed("words", shlex.split),
        "Put before the command: 'apptainer exec a.sif'.",
    ),
    _option(
        "--scheduler-option", "scheduler_options", "TEXT", "For the scheduler; repeatable.", multiple=True
    ),
    _option("--launcher-option", "launcher_options", "TEXT", "For the launcher; repeatable.", multiple=True),
    _option("-D --directory --chdir", "working_directory", "PATH", "The working directory."),
    _option("-i --input", "input", "PATH", "The file for standard input."),
    _option(
        "-o --output", "output", "PATH", "The file for standard output; %j is the job's id, %x its name."
    ),
    _option("-e --error", "error", "PATH", "The file for standard error, likewise."),
]
COMMAND = click.Argument(["command"], metavar="-- COMMAND [ARGUMENT]...", nargs=-1, required=True)
# Options that are read as sbatch reads them, and the fields that they set.
_SBATCH_FORMS = {"mem": "individual_physical_memory", "time": "wall_time"}


def make_job(command: Sequence[str], values: Mapping[str, Any]) -> Job:
    """The job that runs `command` as the values of `OPTIONS` ask."""
    given = _stated(values)
    spmd, parallel = _launch(given)
    given["environment"] = dict(given.get("environment", ()))
    given["excluded_hosts"] = [host for hosts in given.get("excluded_hosts", ()) for host in hosts]
    given |= {f"{log}_pattern": bool(symbols(given.get(log, ""))) for log in ("output", "error")}
    application = Application(
        executable=command[0], arguments=command[1:], spmd=spmd, parallel=parallel, **_of(Application, given)
    )
    return Job(
        name=given.get("job_name"),
        projects=[given["account"]] if given.get("account") else [],
        application=application,
        resources=Resources(**_of(Resources, given)),
    )


def _stated(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values that were given, each under the name of its field."""
    flags = {each.name: next(flag for flag in each.opts if flag[1] == "-") for each in OPTIONS}
    given: dict[str, Any] = {}
    setters: dict[str, str] = {}
    for name, flag in flags.items():
        if (value := values[name]) in (None, ()):
            continue
        if isinstance(value, Range) and 0 in value:
            raise refusal(f"{flag} must be at least 1")
        for field, each in (value if name == "gres" else {_SBATCH_FORMS.get(name, name): value}).items():
            if given.setdefault(field, each) != each:
                raise refusal(f"{setters[field]} and {flag} disagree", "give one of them")
            setters[field] = flag
    return given


def _of(model: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    return {each.name: given[each.name] for each in fields(model) if each.name in given}


def _launch(given: Mapping[str, Any]) -> tuple[Spmd | None, Parallel | None]:
    """SPMD where it can say it, since more systems read that; ranges need parallel levels."""
    processes, per_node, threads, launcher, malleable = map(
        given.get, ("processes", "per_node", "threads", "launcher", "malleable")
    )
    # sbatch's users write -n 1 for a program that knows nothing of MPI.
    is_alone = _single(processes) == 1 and _single(given.get("total_resource_count")) in (None, 1)
    if not (launcher or malleable) and (is_alone or not (processes or per_node)):
        return None, Parallel(type="openmp", levels=[Level(parallelism=threads)]) if threads else None
    name = launcher or "MPI"
    spmd = Spmd(
        variation=VARIATION_PREFIX + _VARIATIONS[name.lower()] if name.lower() in _VARIATIONS else name,
        processes=_single(processes),
        processes_per_host=per_node,
        threads=_single(threads),
    )
    if not malleable and all(each is None or _single(each) is not None for each in (processes, threads)):
        return spmd, None
    levels = [Level(parallelism=processes, malleable=bool(malleable))]
    levels += [Level(parallelism=threads)] if threads else []
    parallel = Parallel(type="mpi_openmp" if threads else "mpi", levels=levels)
    return spmd if per_node or launcher else None, parallel


def _single(counts: Range | str | None) -> Any:
    """The count, unless there is a choice. A column has one count for each member."""
    if isinstance(counts, str):
        return counts
    is_single = counts and len(counts.intervals) == 1 and counts.intervals[0].is_point
    return int(counts.intervals[0].low) if counts and is_single else None
