"""jsdl explain."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import click

from ..client.client import Client
from ..model.errors import Refused
from ..model.report import Entry, Report
from . import completion, options
from .statuses import aligned
from .terminal import Command, plain, warn

_VALUE_WIDTH = 28


@click.command(cls=Command)
@click.argument("file", shell_complete=completion.files)
@options.planning
@click.option("--check", is_flag=True, help="Also ask the scheduler whether the job could ever run.")
@options.as_json
def explain(
    file: str,
    backend: str | None,
    site: str | None,
    ignore: Sequence[str],
    check: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Show each element of a document, its line, and what would become of it. Submits nothing."""
    with Client(backend, site=site) as client:
        job = client._prepare(
            options.read_job(file, settings["strict"], ignore), offline=not check, **settings
        )
        report, answer = job.report(), None
        if check and not report.faults:
            try:
                answer = job.check()
            except Refused as refused:
                report = replace(report, faults=options.in_file(refused, file).faults)
    if as_json:
        click.echo(json.dumps(asdict(report) | ({"check": answer} if check else {})))
    else:
        click.echo(_text(report) + (f"\n\nChecked with the scheduler: {plain(answer)}" if answer else ""))
    for warning in report.warnings:
        warn(warning)
    if report.faults:
        raise Refused(*report.faults)


def _text(report: Report) -> str:
    rows = [("LINE", "ELEMENT", "VALUE", "FATE", "HOW"), *map(_row, report.entries)]
    return "\n".join([plain(report.summary), "", *aligned(rows)])


def _row(entry: Entry) -> tuple[object, ...]:
    value = entry.value if len(entry.value) <= _VALUE_WIDTH else f"...{entry.value[3 - _VALUE_WIDTH :]}"
    how = f"{entry.detail} [{' '.join(entry.options)}]" if entry.options else entry.detail
    return entry.line or "", entry.element, value, entry.fate, how
