"""Tells the files on a command line from the arguments of a job script."""

from collections.abc import Sequence
from pathlib import Path

import click

from ..model.errors import refusal
from .terminal import Command

_HEAD = 2**16


class WithArguments(Command):
    """Remembers how many words follow `--`, which click itself forgets."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["after_dashes"] = len(args) - args.index("--") - 1 if "--" in args else 0
        return super().parse_args(ctx, args)


def files_and_arguments(words: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """What follows a job script is its arguments, as with sbatch, unless all of it is jobs too."""
    marked = click.get_current_context().meta.get("after_dashes", 0)
    files, arguments = words[: len(words) - marked] or words[:1], words[max(1, len(words) - marked) :]
    if len(words) == 1 or (files[0] != "-" and _kind(files[0]) not in ("script", "plain script")):
        return words, ()
    jobs = [word for word in files[1:] if _kind(word) in ("script", "document")]
    if jobs and len(jobs) < len(files) - 1:
        mend = "put -- before the script's arguments, or submit each file by itself"
        raise refusal(f"{jobs[0]} may be another job, or an argument of {files[0]}", mend)
    return (files, arguments) if jobs else (files[:1], (*files[1:], *arguments))


def _kind(word: str) -> str | None:
    """A plain script has no directives. A pipe is not looked into, since it can be read only once."""
    from ..formats.job_script.reader import first_directive, is_script, script_text

    try:
        if not Path(word).is_file():
            return None
        with Path(word).open("rb") as file:
            head = file.read(_HEAD)
    except OSError:
        return None
    if is_script(head):
        return "script" if first_directive(script_text(head)) else "plain script"
    return "document" if b"jobdefinition" in head.replace(b"\0", b"").lower() else None
