"""jsdl new."""

from collections.abc import Sequence
from typing import Any

import click

from .job_options import COMMAND, OPTIONS, make_job
from .sweep_options import SWEEP_OPTIONS, swept
from .terminal import Command, warn


@click.command(
    cls=Command,
    params=[COMMAND, *SWEEP_OPTIONS, *OPTIONS],
    context_settings={"allow_interspersed_args": False},
)
def new(command: Sequence[str], **values: Any) -> None:
    """Print a JSDL document for a command.

    With --processes, --processes-per-node or --launcher, the command is a parallel program, and starts once
    for each process. Otherwise it starts once. With --table or --array, the document is a sweep.
    """
    from ..formats.jsdl.writer import dumps

    job = swept(make_job(command, values), values)
    click.echo(dumps(job).encode(), nl=False)
    for warning in job._source.warnings if job._source else ():
        warn(warning)
