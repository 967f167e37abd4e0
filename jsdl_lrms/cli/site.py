"""jsdl site. The loader is imported late, so that other commands start without it."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import click

from ..model.errors import Refused, refusal
from ..sites import connection, finding
from . import completion
from .tables import aligned
from .terminal import Command, plain, tell


@click.group()
def site() -> None:
    """Draft, list and check site profiles."""


@site.command(cls=Command)
@click.argument("name", metavar="[NAME|FILE]", default=finding.DEFAULT)
@click.option("--backend", metavar="NAME", help="The scheduler; by default the one on PATH.")
@click.option("--ssh", metavar="DESTINATION", help="The login node, as ssh takes it.")
@click.option(
    "--ssh-option", "ssh_options", metavar="WORD", multiple=True, help="One more word for ssh; repeatable."
)
def init(name: str, backend: str | None, ssh: str | None, ssh_options: Sequence[str]) -> None:
    """Draft a profile from a live cluster, and print its path. A FILE of - is standard output."""
    from ..sites.drafting import draft
    from ..sites.loading import site_of_options

    path = None if name == "-" else finding.place_for(name)
    reached = connection.settled(site_of_options(ssh=ssh, ssh_options=list(ssh_options)), backend)
    scheduler = connection.open_backend(reached)
    with closing(scheduler.transport):
        text = draft(reached, scheduler.cluster())
    if path:
        _create(path, text)
    click.echo(f"{plain(path)}\n" if path else text, nl=False)


@site.command("list", cls=Command)
def list_sites() -> None:
    """List the profiles that have a name. A star marks the one in use where no site is named."""
    profiles, in_use = finding.named_profiles(), finding.chosen(None) or finding.DEFAULT
    if not profiles:
        tell(f"there are no profiles in {finding.searched()}; `jsdl site init` drafts one")
        return
    rows = [
        (f"{name} *" if name == in_use else name, _summary(paths), " ".join(map(str, paths)))
        for name, paths in profiles.items()
    ]
    click.echo("\n".join(aligned([("NAME", "BACKEND", "FILES"), *rows])))


@site.command(cls=Command)
@click.argument("name", metavar="[NAME|FILE]", required=False, shell_complete=completion.sites)
def show(name: str | None) -> None:
    """Check a profile, and print its files and settings."""
    import tomli_w

    from ..sites.loading import merged_settings, site_from
    from ..sites.profile import read_profile

    profiles = [read_profile(path) for path in finding.files_of(finding.chosen(name))]
    site_from(profiles)
    if not profiles:
        tell(f"there is no default.toml in {finding.searched()}, so the built-in settings apply")
    for profile in profiles:
        click.echo(f"# {plain(profile.path)}")
    click.echo(tomli_w.dumps(merged_settings(profiles)), nl=False)


def _summary(paths: Sequence[Path]) -> str:
    from ..sites.loading import site_from
    from ..sites.profile import read_profile

    try:
        found = site_from([read_profile(path) for path in paths])
    except Refused:
        return "faulty: see `jsdl site show`"
    return f"{found.backend or '-'} on {found.ssh}" if found.ssh else found.backend or "-"


def _create(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise refusal(f"{path} cannot be written: {error.strerror}", "choose another place") from None
