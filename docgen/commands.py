"""The commands and their options, from what `--help` prints."""

import inspect

import click

from jsdl_lrms.cli.main import SECTIONS, jsdl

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
    order = [command.name for commands in SECTIONS.values() for command in commands]
    leaves.sort(key=lambda context: order.index(context.command_path.split()[1]))
    summaries = [(_link(each.command_path), each.command.get_short_help_str(200)) for each in leaves]
    options = {each.command_path: _options(each) for each in leaves}
    return paragraphs(table(("Command", "What it does"), summaries), *(_section(c, options) for c in leaves))


def _link(path):
    return f"[`{path}`](#{path.replace(' ', '-')})"


def _options(context):
    records = [
        each.get_help_record(context) for each in context.command.params if isinstance(each, click.Option)
    ]
    return [(f"`{names}`", meaning) for names, meaning in filter(None, records)]


def _section(context, options):
    command, own = context.command, options[context.command_path]
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    # A long list of options is given once, under the command that has the fewest besides.
    lenders = [path for path, others in options.items() if len(others) > 5 and set(others) < set(own)]
    lender = max(lenders, key=lambda path: len(options[path]), default=None)
    rest = [option for option in own if option not in options.get(lender, ())]
    return paragraphs(
        f"## {context.command_path}",
        f"`{usage}`",
        inspect.cleandoc(command.help).replace("\b\n", ""),
        lender and f"It takes the options of {_link(lender)}, and these:",
        rest and table(("Option", "Meaning"), rest),
    )
