"""jsdl resubmit."""

from collections.abc import Sequence
from typing import Any

import click

from ..client.client import Client
from ..model.errors import OutcomeUnknown
from . import completion, options
from .submit import announce, submit, wait_for
from .terminal import Command, warn

_OF_SUBMIT = [each for each in submit.params if isinstance(each, click.Option) and each.name != "dry_run"]


@click.command(cls=Command, params=_OF_SUBMIT)
@options.ids
@click.option("--failed", is_flag=True, help="Only the members, or the flow's jobs, that did not finish.")
@click.option(
    "--document",
    metavar="FILE",
    shell_complete=completion.files,
    help="Read the jobs from this file, in place of what the store kept.",
)
def resubmit(
    ids: Sequence[str],
    document: str | None,
    backend: str | None,
    site: str | None,
    ignore: Sequence[str],
    wait: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Submit ended jobs again, and print the new id.

    They keep their numbers, site, directory and options. An option that is given here replaces the earlier.
    """
    job = options.read_job(document, settings["strict"], ignore) if document else None
    with Client(backend, site=site) as client:
        try:
            submission = client.resubmit(
                *ids, document=job, **{name: it for name, it in settings.items() if it}
            )
        except OutcomeUnknown as doubt:
            announce(client, doubt.submission, as_json, wait=False)
            raise
        for warning in submission.warnings:
            warn(warning)
        announce(client, submission.id, as_json, wait)
        if wait:
            wait_for(client, [submission.id], as_json)
