"""jsdl convert."""

from collections.abc import Sequence

import click

from ..model.overrides import Overrides
from . import completion, options
from .terminal import Command, warn


@click.command(cls=Command)
@click.argument("file", shell_complete=completion.files)
@click.option(
    "--to", type=click.Choice(["jsdl", "slurm", "pbs"]), required=True, help="The kind of file to print."
)
@options.site
@options.ignore
def convert(file: str, to: str, site: str | None, ignore: Sequence[str]) -> None:
    """Print a document or a job script as a file of another kind.

    The result holds nothing of jsdl's, and no scheduler is asked. What it cannot carry is refused by line.
    A site profile is read only if --site names it.
    """
    from ..compile.convert import convert
    from ..model.site import Site
    from ..sites.loading import load_site

    text, warnings = convert(
        options.read_job(file, False, ignore), to, load_site(site) if site else Site(), Overrides()
    )
    for warning in warnings:
        warn(warning)
    click.echo(text.encode(errors="surrogateescape"), nl=False)
