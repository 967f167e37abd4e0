"""jsdl queues."""

import json

import click

from ..client.client import Client
from ..client.details import QueueStatus
from ..model.units import format_duration
from . import options
from .tables import aligned
from .terminal import Command

_HEADINGS = ("QUEUE", "NODES", "FREE CPUS", "FREE GPUS", "RUNNING", "WAITING", "LIMITS")


@click.command(cls=Command)
@options.backend
@options.site
@options.as_json
def queues(backend: str | None, site: str | None, as_json: bool) -> None:
    """Show the queues, with their limits and load.

    A star marks the default. RUNNING and WAITING count the jobs of all the users that you may see.
    """
    with Client(backend, site=site) as client:
        found = client.queues()
    lines = (
        [json.dumps(each.as_dict()) for each in found] if as_json else aligned([_HEADINGS, *map(_row, found)])
    )
    click.echo("\n".join(lines))


def _row(queue: QueueStatus) -> list[object]:
    limits = {
        "{}": queue.max_wall_time and format_duration(queue.max_wall_time),
        "{} nodes": queue.max_nodes,
        "{} CPUs": queue.max_cpus,
        "{} running jobs": queue.max_running_jobs,
        "{} queued jobs": queue.max_queued_jobs,
    }
    cells = [
        queue.name + "*" * queue.is_default,
        queue.nodes,
        f"{queue.free_cpus}/{queue.cpus}" if queue.cpus else None,
        f"{queue.free_gpus}/{queue.gpus}" if queue.gpus else None,
        queue.running_jobs,
        queue.waiting_jobs,
        ", ".join(form.format(limit) for form, limit in limits.items() if limit is not None) or None,
    ]
    return ["-" if cell is None else cell for cell in cells]
