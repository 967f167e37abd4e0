"""`jsdl sandbox`: a throwaway Slurm on this machine."""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn, TextIO

import click

from .options import F

REFUSED = 2
NOT_UP = 3
TERMINATING_SIGNALS = (signal.SIGTERM, signal.SIGHUP)

folder_option = click.option(
    "--folder",
    type=click.Path(path_type=Path, readable=False),
    default=lambda: Path(tempfile.gettempdir(), f"jsdl-sandbox-{os.geteuid()}"),
    help="Where the sandbox keeps its files.  [default: jsdl-sandbox-UID in the temporary folder]",
)
_CLUSTER_OPTIONS = (
    click.option(
        "--gpus", type=click.IntRange(0, 64), default=0, metavar="N", help="Give each node N dummy GPUs."
    ),
    click.option("--smt", is_flag=True, help="Give n4 two threads a core."),
    click.option("--slurm", metavar="PREFIX", help="Use the build of Slurm that is installed there."),
    click.option(
        "--settings",
        "settings_file",
        type=click.File(errors="surrogateescape"),
        metavar="FILE",
        help="Lines of slurm.conf, which outrank the sandbox's own.",
    ),
    click.option("--setting", "lines", metavar="LINE", multiple=True, help="One such line; repeatable."),
    click.option("--rest", is_flag=True, help="Start slurmrestd too, and set SLURM_JWT for it."),
    click.option("--accounting", is_flag=True, help="Start slurmdbd and its database too."),
    click.option("--second-cluster", is_flag=True, help="Add the cluster beta, which shares the accounting."),
    click.option(
        "--preset",
        "presets",
        metavar="NAME",
        multiple=True,
        help="Give it a habit of real sites; repeatable. `jsdl sandbox presets` lists them.",
    ),
)


def cluster_options(command: F) -> F:
    for option in reversed(_CLUSTER_OPTIONS):
        command = option(command)
    return command


@click.group()
def sandbox() -> None:
    """Run a throwaway four-node Slurm on this machine."""


@sandbox.command()
@folder_option
@cluster_options
def start(folder: Path, **cluster: Any) -> None:
    """Start the sandbox. It prints the lines that point Slurm's commands at it.

    \b
    Use it as: eval "$(jsdl sandbox start)"
    """
    from jsdl_lrms.testing import Sandbox
    from jsdl_lrms.testing.sandbox import daemons
    from jsdl_lrms.testing.sandbox.folder import holds_sandbox

    with _clean_endings():
        if holds_sandbox(folder):
            slurm = Sandbox(folder)
            if not any(daemon.find() for daemon in daemons.of(slurm.folder)):
                slurm.stop()  # What a reboot left.
        if holds_sandbox(folder):
            _say(f"The sandbox in {folder} is running already, and keeps the options it started with.")
            for daemon in daemons.of(slurm.folder):
                slurm.start_daemon(daemon.name)
        else:
            slurm = Sandbox.start(folder, **_chosen(**cluster))
            _say(f"Slurm is up in {slurm.folder}, with nodes n1 to n4. `jsdl sandbox stop` removes it.")
            if cluster["presets"]:
                _say(f"The site profile for its presets is {slurm.site}.")
        token = {"SLURM_JWT": slurm.token()} if cluster["rest"] else {}
    for name, value in (slurm.environment | token).items():
        click.echo(f"export {name}={shlex.quote(value)}")


@sandbox.command()
@folder_option
def stop(folder: Path) -> None:
    """End the sandbox and its jobs, and delete its files."""
    from jsdl_lrms.testing import Sandbox
    from jsdl_lrms.testing.sandbox.folder import holds_sandbox

    if not holds_sandbox(folder):
        _say(f"There is no sandbox in {folder}.")
        return
    with _clean_endings():
        Sandbox(folder).stop()
    _say(f"The sandbox in {folder} is gone.")


@sandbox.command()
@folder_option
def status(folder: Path) -> None:
    """Show which daemons run. Exit with 3 unless all do."""
    from jsdl_lrms.testing import Sandbox
    from jsdl_lrms.testing.sandbox import daemons
    from jsdl_lrms.testing.sandbox.folder import holds_sandbox

    if not holds_sandbox(folder):
        _fail(f"there is no sandbox in {folder}", NOT_UP)
    with _clean_endings():
        running = {daemon.name: bool(daemon.find()) for daemon in daemons.of(Sandbox(folder).folder)}
    for name, is_running in running.items():
        click.echo(f"{name:<14} {'running' if is_running else 'stopped'}")
    sys.exit(0 if all(running.values()) else NOT_UP)


@sandbox.command()
def presets() -> None:
    """List the habits of real sites that --preset can give a sandbox."""
    from jsdl_lrms.testing.sandbox.presets import PRESETS

    formatter = click.HelpFormatter()
    formatter.write_dl([(name, f"{preset.description}.") for name, preset in PRESETS.items()])
    click.echo(formatter.getvalue(), nl=False)


@sandbox.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--folder",
    type=click.Path(path_type=Path, readable=False),
    help="Where the sandbox keeps its files.  [default: a new temporary folder]",
)
@cluster_options
@click.argument("command", nargs=-1, required=True)
def run(folder: Path | None, command: tuple[str, ...], **cluster: Any) -> None:
    """Run COMMAND with a sandbox of its own. Then remove that, and exit as COMMAND did."""
    from jsdl_lrms.testing import Sandbox

    with _clean_endings(), Sandbox.start(folder, **_chosen(**cluster)) as slurm:
        token = {"SLURM_JWT": slurm.token()} if cluster["rest"] else {}
        # A signal that comes as the command starts is kept for it, or it would be left behind.
        early: list[int] = []
        for number in TERMINATING_SIGNALS:
            signal.signal(number, lambda received, _: early.append(received))
        try:
            child = subprocess.Popen(command, env=os.environ | slurm.environment | token)
        except OSError as error:
            _fail(f"cannot run {command[0]}: {error.strerror}", REFUSED)
        # The command may need Slurm to wind up, so it decides when to end. Ctrl-C reaches it by itself.
        signal.signal(signal.SIGINT, lambda *_: None)
        for number in TERMINATING_SIGNALS:
            signal.signal(number, lambda received, _: child.send_signal(received))
        for pending in early:
            child.send_signal(pending)
        code = child.wait()
    sys.exit(code if code >= 0 else 128 - code)


def _chosen(settings_file: TextIO | None, lines: Sequence[str], **others: Any) -> dict[str, Any]:
    return {"settings": [*(settings_file.read().splitlines() if settings_file else ()), *lines], **others}


@contextmanager
def _clean_endings() -> Iterator[None]:
    """Let a signal unwind the stack, so that clean-up runs, and turn an error into one message."""
    from jsdl_lrms.testing.sandbox.errors import Refused, SandboxError

    for number in TERMINATING_SIGNALS:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    except Refused as error:
        _fail(str(error), REFUSED)
    except (SandboxError, OSError) as error:
        _fail(str(error), NOT_UP)


def _say(message: str) -> None:
    click.echo(message, err=True)


def _fail(message: str, exit_status: int) -> NoReturn:
    _say(f"Error: {message}")
    sys.exit(exit_status)
