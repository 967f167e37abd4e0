"""jsdl completion, and what the shell is offered. No scheduler is asked."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import click

from ..model.errors import JsdlError
from .terminal import Command


@click.command(cls=Command)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print a shell's code for completion. It completes commands, options, ids and sites.

    Use it as: eval "$(jsdl completion bash)"
    """
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    kind = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    for program in ("jsdl", "jsdl-submit"):
        variable = f"_{program.upper().replace('-', '_')}_COMPLETE"
        click.echo(kind(completion, {}, program, variable).source())


def ids(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    from ..store.store import Store

    with suppress(JsdlError):
        return _matching(Store(None).ids(), typed)
    return []


def backends(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    from .. import plugins

    return _matching(plugins.backends(), typed)


def sites(context: click.Context, parameter: click.Parameter, typed: str) -> list[Any]:
    from ..sites.finding import named_profiles

    return _matching(named_profiles(), typed) or files(context, parameter, typed)


def files(context: click.Context, parameter: click.Parameter, typed: str) -> list[Any]:
    return click.Path().shell_complete(context, parameter, typed)


def _matching(words: Iterable[str], typed: str) -> list[str]:
    return sorted(word for word in words if word.startswith(typed) and word.isprintable())
