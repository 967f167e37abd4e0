"""jsdl event, and a job's history."""

from collections.abc import Sequence

import click

from ..client.client import Client
from ..model.status import Status
from . import completion, options
from .statuses import print_statuses
from .tables import aligned
from .terminal import Command

_MAX_ROWS = 20


@click.command(cls=Command)
@click.argument("id", shell_complete=completion.ids)
@click.argument("name")
@options.as_json
def event(id: str, name: str, as_json: bool) -> None:
    """Raise the event NAME in a job. One that waits hears of it when it starts."""
    with Client() as client:
        client.event(id, name)
        print_statuses(client, client.status(id), as_json)


def print_histories(statuses: Sequence[Status]) -> None:
    """Of many jobs, none: their ids show them one by one."""
    told = [status for status in statuses if status.history]
    for status in told if len(told) <= _MAX_ROWS else ():
        left_out = len(status.history[:-_MAX_ROWS])
        click.echo(
            f"\nHistory of {status.id}{f', less {left_out:,} entries that --json shows' * bool(left_out)}:"
        )
        rows = (
            (f"{each.time.astimezone():%F %T}", f"attempt {each.attempt}", each.kind, each.text)
            for each in status.history[-_MAX_ROWS:]
        )
        for line in aligned(rows):
            click.echo(f"  {line}")
