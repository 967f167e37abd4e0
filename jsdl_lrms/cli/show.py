"""jsdl show."""

import json
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import click

from ..client.client import Client
from ..client.details import Details
from ..model.status import State, Status
from ..model.units import format_duration
from . import options
from .statuses import counted, job_count, parameters_of, sampled, state_of, submission_of, summed_up
from .tables import aligned
from .terminal import UNKNOWN, Command

_MAX_COMMANDS = 10

Rows = Iterator[tuple[str, object]]


@click.command(cls=Command)
@options.ids
@options.as_json
def show(ids: Sequence[str], as_json: bool) -> None:
    """Show what was submitted, and what it used.

    For a sweep or a flow it gives the total CPU time, and the memory and the time of the job that came
    nearest to its limit.
    """
    with Client() as client:
        jobs = client.details(*ids)
    submissions = defaultdict(list)
    for job in jobs:
        submissions[job.status.submission].append(job)
    if as_json:
        click.echo("\n".join(json.dumps(job.as_dict()) for job in jobs))
    else:
        tables = ([row for row in _rows(client, own) if row[1]] for own in submissions.values())
        click.echo("\n\n".join("\n".join(aligned(rows)) for rows in tables))
    if any(job.status.state is State.UNKNOWN for job in jobs):
        raise click.exceptions.Exit(UNKNOWN)


def _rows(client: Client, jobs: Sequence[Details]) -> Rows:
    """Rows with an empty value are left out."""
    first, statuses = jobs[0], [job.status for job in jobs]
    yield from _of_one(first) if len(jobs) == 1 else _of_many(client, statuses)
    commands = list(dict.fromkeys(job.command for job in jobs if job.command))
    yield from (("Command", shlex.join(command)) for command in commands[:_MAX_COMMANDS])
    yield "", f"... and {len(commands) - _MAX_COMMANDS:,} more" if len(commands) > _MAX_COMMANDS else ""
    yield "Directory", _each(job.working_directory for job in jobs)
    yield "File", first.file
    place = f" from {first.host}:{first.directory or '?'}" if first.host else ""
    yield "Submitted", f"{_local(first.status.submitted)}{place}"
    yield "Scheduler", f"{first.backend} on {first.ssh}" if first.ssh else first.backend
    yield "Queue", _each(each.queue for each in statuses)
    yield "Account", _each(each.account for each in statuses)
    yield "Owner", first.status.owner
    yield from _usage(jobs)


def _of_one(job: Details) -> Rows:
    status = job.status
    yield "Job", f"{status.id} ({status.name})"
    yield "Parameters", parameters_of(status)
    yield "State", f"{state_of(status)}: {status.message}" if status.message else state_of(status)
    yield "Exit code", "" if status.exit_code is None else str(status.exit_code)
    yield "Native id", status.native_id
    if expected := status.expected_start:
        left = max(0, int((expected - datetime.now(UTC)).total_seconds()))
        yield "Expected start", f"{_local(expected)}, in {format_duration(left)}"
    yield "Started", _local(status.started)
    yield "Ended", _local(status.ended)
    counts = {"nodes": status.nodes, "CPUs": status.cpus, "GPUs": status.gpus}
    sizes = [f"{count:,} {name[:-1] if count == 1 else name}" for name, count in counts.items() if count]
    yield "Allocated", ", ".join([*sizes, *([_size(status.memory)] if status.memory else [])])
    yield "Job folder", job.folder


def _of_many(client: Client, statuses: Sequence[Status]) -> Rows:
    name, state = summed_up(sampled(statuses), submission_of(client, statuses[0].id))
    yield "Submission", f"{statuses[0].submission} ({name})"
    yield "State", f"{state} ({counted(Counter(each.state for each in statuses))})"
    yield (
        "Expected start",
        _local(min(filter(None, (each.expected_start for each in statuses)), default=None)),
    )


def _usage(jobs: Sequence[Details]) -> Rows:
    statuses = [job.status for job in jobs]
    times = [(it, job.wall_time) for job in jobs if (it := job.status.elapsed) is not None]
    if times:
        used, limit = max(times, key=_share)
        yield "Wall time", _against(format_duration(used), limit and format_duration(limit), used, limit)
    else:
        yield "Time limit", _each(job.wall_time and format_duration(job.wall_time) for job in jobs)
    if not (ended := [each for each in statuses if each.ended and each.started]):
        return
    if timed := [each for each in ended if each.cpu_seconds is not None]:
        seconds = sum(each.cpu_seconds or 0 for each in timed)
        # Times are in whole seconds, so a short job can seem to have used more than it had.
        had = max(round(seconds), sum((each.cpus or 0) * (each.elapsed or 0) for each in timed))
        text = f"{seconds:.1f}s" if seconds < 60 else format_duration(round(seconds))
        part = f", of {job_count(len(timed))}" if len(timed) < len(ended) else ""
        yield "CPU time", _against(text, format_duration(had), min(seconds, had), had) + part
    else:
        yield "CPU time", "not known"
    if peaks := [(each.peak_memory, each.memory) for each in ended if each.peak_memory]:
        peak, memory = max(peaks, key=_share)
        yield "Peak memory", _against(_size(peak), memory and _size(memory), peak, memory)
    else:
        yield "Peak memory", "not known"


def _share(use: tuple[int, int | None]) -> tuple[float, int]:
    used, limit = use
    return used / limit if limit else 0, used


def _against(used_text: str, limit_text: object, used: float, limit: int | None) -> str:
    return f"{used_text} of {limit_text} ({used / limit:.0%})" if limit else used_text


def _each(values: Iterator[object]) -> str:
    return ", ".join(str(each) for each in dict.fromkeys(values) if each)


def _local(moment: datetime | None) -> str:
    return f"{moment.astimezone():%F %T}" if moment else ""


def _size(size: int) -> str:
    power = min(5, (size.bit_length() - 1) // 10)
    return f"{round(size / 1024**power, 1):g}{'BKMGTP'[power]}"
