"""jsdl new."""

from collections.abc import Sequence
from typing import Any

import click

from .job_options import COMMAND, OPTIONS, make_job
from .terminal import Command


@click.command(cls=Command, params=[COMMAND, *OPTIONS], context_settings={"allow_interspersed_args": False})
def new(command: Sequence[str], **values: Any) -> None:
    """Print a JSDL document for a command.

    With --processes, --processes-per-node or --launcher, the command is a parallel program, and starts once
    for each process. Otherwise it starts once.
    """
    from ..formats.jsdl.writer import dumps

    click.echo(dumps(make_job(command, values)).encode(), nl=False)
