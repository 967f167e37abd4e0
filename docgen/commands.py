"""The commands and their options, from what `--help` prints."""

import inspect

import click

from jsdl_lrms.cli.main import jsdl

from .text import paragraphs, table


def contexts(context=None):
    """A context for `jsdl`, and for each command below it."""
    context = context or click.Context(jsdl, info_name="jsdl")
    yield context
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            yield from contexts(click.Context(group.get_command(context, name), context, name))


def page():
    leaves = [context for context in contexts() if not isinstance(context.command, click.Group)]
    summaries = [
        (
            f"[`{each.command_path}`](#{each.command_path.replace(' ', '-')})",
            each.command.get_short_help_str(200),
        )
        for each in leaves
    ]
    return paragraphs(table(("Command", "What it does"), summaries), *map(_section, leaves))


def _section(context):
    command = context.command
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    records = [each.get_help_record(context) for each in command.params if isinstance(each, click.Option)]
    options = [(f"`{names}`", meaning) for names, meaning in filter(None, records)]
    return paragraphs(
        f"## {context.command_path}",
        f"`{usage}`",
        inspect.cleandoc(command.help).replace("\b\n", ""),
        options and table(("Option", "Meaning"), options),
    )
