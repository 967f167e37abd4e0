"""The commands that act on submitted jobs."""

import json
from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

import click

from ..client.client import Client
from ..model.status import State, Status
from . import completion, options
from .events import print_histories
from .statuses import exit_status, followed, print_statuses
from .terminal import UNKNOWN, Command, decoded, write_output


def _show(statuses: Sequence[Status], as_json: bool, histories: bool = False) -> None:
    print_statuses(statuses, as_json)
    if histories and not as_json:
        print_histories(statuses)
    if any(status.state is State.UNKNOWN for status in statuses):
        raise click.exceptions.Exit(UNKNOWN)


@click.command(cls=Command)
@options.ids
@options.as_json
def status(ids: Sequence[str], as_json: bool) -> None:
    """Show how jobs stand. SIZE is the nodes, processes and threads that a job got."""
    with Client() as client:
        _show(client.status(*ids), as_json, histories=True)


@click.command(cls=Command)
@options.ids
@click.option("--timeout", type=options.DURATION, help="Give up after this time, with exit status 3.")
@options.as_json
def wait(ids: Sequence[str], timeout: int | None, as_json: bool) -> None:
    """Wait for jobs to end; exit 0 only if all finished."""
    with Client() as client:
        jobs, latest = client.job_ids(*ids), followed(client.watch(*ids, timeout=timeout))
        statuses = [latest[id] for id in jobs]
        print_statuses(statuses, as_json)
        raise click.exceptions.Exit(exit_status(client, statuses, timeout))


@click.command(cls=Command)
@options.ids
@options.as_json
def cancel(ids: Sequence[str], as_json: bool) -> None:
    """Cancel jobs. One that has ended keeps its ending."""
    with Client() as client:
        client.cancel(*ids)
        _show(client.status(*ids), as_json)


@click.command(cls=Command)
@options.ids
@options.as_json
def hold(ids: Sequence[str], as_json: bool) -> None:
    """Keep waiting jobs from starting."""
    with Client() as client:
        client.hold(*ids)
        _show(client.status(*ids), as_json)


@click.command(cls=Command)
@options.ids
@options.as_json
def release(ids: Sequence[str], as_json: bool) -> None:
    """Let held jobs start."""
    with Client() as client:
        client.release(*ids)
        _show(client.status(*ids), as_json)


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
        _show(client.status(id), as_json)


@click.command(cls=Command)
@options.ids
@click.option("--stderr", "stream", flag_value="stderr", help="Standard error, in place of standard output.")
@click.option(
    "--scheduler", "stream", flag_value="scheduler", help="The job script's and the scheduler's remarks."
)
@click.option("--follow", "-f", is_flag=True, help="Keep printing until the job ends.")
@options.as_json
def logs(
    ids: Sequence[str], stream: Literal["stderr", "scheduler"] | None, follow: bool, as_json: bool
) -> None:
    """Print what jobs wrote."""
    with Client() as client:
        for id in client.job_ids(*ids):
            pieces = client.logs(id, stream=stream or "stdout", follow=follow)
            if as_json:
                for text in decoded(pieces):
                    click.echo(json.dumps({"id": id, "stream": stream or "stdout", "text": text}))
            else:
                write_output(pieces)


@click.command("list", cls=Command)
@options.as_json
def list_jobs(as_json: bool) -> None:
    """Show every job in the store, oldest first."""
    with Client() as client:
        print_statuses(client.jobs(), as_json, members=False)


@click.command(cls=Command)
@click.argument("ids", metavar="[ID]...", nargs=-1, shell_complete=completion.ids)
@click.option("--older-than", type=options.DURATION, help="Only jobs that ended at least this long ago: 30d.")
@click.option("--force", is_flag=True, help="Also jobs whose state is unknown.")
def clean(ids: Sequence[str], older_than: int | None, force: bool) -> None:
    """Forget ended jobs, by default all. Their logs go too; files that a document named stay."""
    age = None if older_than is None else timedelta(seconds=min(older_than, 10**10))
    with Client() as client:
        for id in client.clean(*ids, older_than=age, force=force):
            click.echo(id)
