"""jsdl explain."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import click

from ..client.client import Client
from ..frozen import replace
from ..model.errors import Refused, refusal
from ..model.report import Entry, Report
from . import completion, options
from .tables import aligned, wrapped
from .terminal import Command, plain, warn

_VALUE_WIDTH = 28


@click.command(cls=Command)
@click.argument("file", shell_complete=completion.files)
@click.argument("arguments", metavar="[-- ARGUMENT...]", nargs=-1)
@options.planning
@click.option("--check", is_flag=True, help="Also ask the scheduler whether the job could ever run.")
@click.option("--mermaid", is_flag=True, help="Print only the graph of a flow, as Mermaid text.")
@options.as_json
def explain(
    file: str,
    arguments: Sequence[str],
    backend: str | None,
    site: str | None,
    ignore: Sequence[str],
    check: bool,
    mermaid: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Show what would become of each element or directive of a file. Nothing is submitted."""
    with Client(backend, site=site) as client:
        job = client.prepare(
            options.read_job(file, settings["strict"], ignore, arguments), offline=not check, **settings
        )
        report, answer = job.report(), None
        if check and not report.faults:
            try:
                answer = job.check()
            except Refused as refused:
                report = replace(report, faults=options.in_file(refused, file).faults)
        drawing = job.drawing(mermaid=mermaid) if not report.faults else []
    if mermaid and not (drawing or report.faults):
        raise refusal(f"{file} is not a flow, so there is no graph to draw", "leave out --mermaid")
    if as_json:
        more = ({"check": answer} if check else {}) | ({"flow": "\n".join(drawing)} if drawing else {})
        click.echo(json.dumps(asdict(report) | more))
    elif mermaid:
        click.echo("\n".join(drawing), nl=bool(drawing))
    else:
        click.echo(
            _text(report, drawing) + (f"\n\nChecked with the scheduler: {plain(answer)}" if answer else "")
        )
    for warning in report.warnings:
        warn(warning)
    if report.faults:
        raise Refused(*report.faults)


def _text(report: Report, drawing: Sequence[str]) -> str:
    rows = [("LINE", "ELEMENT", "VALUE", "FATE", "HOW"), *map(_row, report.entries)]
    return "\n".join(
        [wrapped(report.summary), "", *map(plain, [*drawing, ""] if drawing else ()), *aligned(rows)]
    )


def _row(entry: Entry) -> tuple[object, ...]:
    value = entry.value if len(entry.value) <= _VALUE_WIDTH else f"...{entry.value[3 - _VALUE_WIDTH :]}"
    how = f"{entry.detail} [{' '.join(entry.options)}]" if entry.options else entry.detail
    return entry.line or "", entry.element, value, entry.fate, how
