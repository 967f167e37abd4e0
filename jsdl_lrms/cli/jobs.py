"""The commands that act on submitted jobs."""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import Literal

import click

from ..client.client import Client
from ..model.errors import Fault, Refused
from ..model.status import State, Status
from . import completion, options
from .events import print_histories
from .spreadsheet import print_csv
from .statuses import exit_status, parameters_of, print_statuses, sampled, waited_for
from .terminal import UNKNOWN, Command, decoded, tell, write_output


def _show(
    client: Client, ids: Sequence[str], as_json: bool, histories: bool = False, as_csv: bool = False
) -> None:
    statuses = client.lazy_status(*ids)
    if as_csv:
        print_csv(statuses)
    sample = sampled(statuses) if as_csv else print_statuses(client, statuses, as_json)
    if histories and not (as_json or as_csv):
        print_histories(list(sample))
    if any(status.state is State.UNKNOWN for status in sample):
        raise click.exceptions.Exit(UNKNOWN)


@click.command(cls=Command)
@options.ids
@options.as_json
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV: a row for each job, with its parameters.")
def status(ids: Sequence[str], as_json: bool, as_csv: bool) -> None:
    """Show how jobs stand. SIZE is the nodes, processes and threads that a job got."""
    if as_csv and as_json:
        raise click.UsageError("give either --csv or --json")
    with Client() as client:
        _show(client, ids, as_json, histories=True, as_csv=as_csv)


@click.command(cls=Command)
@options.ids
@click.option("--timeout", type=options.DURATION, help="Give up after this time, with exit status 3.")
@options.as_json
def wait(ids: Sequence[str], timeout: int | None, as_json: bool) -> None:
    """Wait for jobs to end; exit 0 only if all finished."""
    with Client() as client:
        statuses = waited_for(client, ids, timeout)
        print_statuses(client, statuses, as_json)
        raise click.exceptions.Exit(exit_status(client, statuses, timeout))


@click.command(cls=Command)
@click.argument("ids", metavar="[ID]...", nargs=-1, shell_complete=completion.ids)
@click.option("--all", "is_all", is_flag=True, help="Every job in the store that has not ended.")
@options.as_json
def cancel(ids: Sequence[str], is_all: bool, as_json: bool) -> None:
    """Cancel jobs. One that has ended keeps its ending."""
    if is_all == bool(ids):
        raise click.UsageError("give either ids or --all")
    with Client() as client:
        if is_all:
            ids = client.cancel_all()
        else:
            client.cancel(*ids)
        _show(client, ids, as_json)


@click.command(cls=Command)
@options.ids
@options.as_json
def hold(ids: Sequence[str], as_json: bool) -> None:
    """Keep waiting jobs from starting."""
    with Client() as client:
        client.hold(*ids)
        _show(client, ids, as_json)


@click.command(cls=Command)
@options.ids
@options.as_json
def release(ids: Sequence[str], as_json: bool) -> None:
    """Let held jobs start."""
    with Client() as client:
        client.release(*ids)
        _show(client, ids, as_json)


@click.command(cls=Command)
@click.argument("id", shell_complete=completion.ids)
@click.option("--nodes", type=click.IntRange(min=1), metavar="N", help="The new number of nodes.")
@click.option("--processes", type=click.IntRange(min=1), metavar="N", help="Or the new number of processes.")
@click.option(
    "--notice",
    type=options.DURATION,
    default="10s",
    show_default=True,
    help="From telling a running job to shrinking it.",
)
@options.as_json
def resize(id: str, nodes: int | None, processes: int | None, notice: int, as_json: bool) -> None:
    """Resize a job. A waiting one takes any size in its range; a running malleable one can shrink."""
    with Client() as client:
        client.resize(id, nodes=nodes, processes=processes, notice=notice)
        _show(client, [id], as_json)


@click.command(cls=Command)
@options.ids
@click.option("--stderr", "stream", flag_value="stderr", help="Standard error, in place of standard output.")
@click.option(
    "--scheduler", "stream", flag_value="scheduler", help="The job script's and the scheduler's remarks."
)
@click.option("--follow", "-f", is_flag=True, help="Keep printing until the job ends.")
@click.option("--tail", type=click.IntRange(min=0), metavar="N", help="Start at the last N lines.")
@click.option("--label", is_flag=True, help="Start each line with the id of its job.")
@options.as_json
def logs(
    ids: Sequence[str],
    stream: Literal["stderr", "scheduler"] | None,
    follow: bool,
    tail: int | None,
    label: bool,
    as_json: bool,
) -> None:
    """Print what jobs wrote. A member of a sweep, or each of several jobs, is announced on standard error."""
    with Client() as client:
        jobs = client.stored_status(*ids)
        # Output that has been replaced must not hide that of the jobs after it.
        faults = list[Fault]()
        for job in jobs:
            try:
                pieces = client.logs(job.id, stream=stream or "stdout", follow=follow, tail=tail)
                if as_json:
                    about: dict[str, object] = {"id": job.id, "stream": stream or "stdout"}
                    about |= {"parameters": job.parameters} if job.parameters else {}
                    for text in decoded(pieces):
                        click.echo(json.dumps(about | {"text": text}))
                elif label:
                    write_output(_labelled(pieces, f"{job.id}: ".encode()))
                else:
                    write_output(_announced(pieces, job) if len(jobs) > 1 or job.parameters else pieces)
            except Refused as refused:
                faults += refused.faults
    if faults:
        raise Refused(*faults)


def _announced(pieces: Iterable[bytes], job: Status) -> Iterator[bytes]:
    """A job that wrote nothing is passed over in silence."""
    for number, piece in enumerate(pieces):
        if number == 0:
            tell(f"==> {job.id} {parameters_of(job) or job.name} <==")
        yield piece


def _labelled(pieces: Iterable[bytes], label: bytes) -> Iterator[bytes]:
    is_new_line = True
    for piece in pieces:
        yield label * is_new_line + piece[:-1].replace(b"\n", b"\n" + label) + piece[-1:]
        is_new_line = piece.endswith(b"\n")
    if not is_new_line:
        yield b"\n"


@click.command(cls=Command)
@click.argument("ids", metavar="[ID]...", nargs=-1, shell_complete=completion.ids)
@click.option("--older-than", type=options.AGE, help="Only jobs that ended at least this long ago: 30d.")
@click.option("--force", is_flag=True, help="Also unknown jobs, and the only copy of a result.")
def clean(ids: Sequence[str], older_than: timedelta | None, force: bool) -> None:
    """Forget ended jobs, with their logs. Files that a document named stay.

    With no ids and no --older-than, it takes all but those that hold the only copy of some output.
    """
    with Client() as client:
        click.echo(
            "".join(f"{id}\n" for id in client.clean(*ids, older_than=older_than, force=force)), nl=False
        )
