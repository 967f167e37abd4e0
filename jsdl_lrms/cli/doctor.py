"""jsdl doctor. The checks are imported late, so that other commands start without them."""

from __future__ import annotations

import json
import signal
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..model.errors import refusal
from ..model.overrides import Overrides
from ..sites import finding as sites
from . import options
from .options import DURATION, Parsed, as_json
from .statuses import aligned
from .terminal import NOT_FINISHED, UNKNOWN, Command, plain, tell

if TYPE_CHECKING:
    from ..doctor.findings import Finding
    from ..doctor.records import Baseline

_FILE = click.Path(path_type=Path, readable=False)
_COLOURS = {"ok": "green", "warning": "yellow", "never-started": "magenta", "failed": "red"}


def _parse_nodes(text: str) -> int | tuple[str, ...]:
    if text.isdecimal() and int(text):
        return int(text)
    names = tuple(name.strip() for name in text.split(","))
    if text.isdecimal() or text.startswith("-") or "[" in text or not all(names):
        raise ValueError(f"{text!r} is neither a count nor names: write 4, or n1,n2")
    return names


@click.command(cls=Command)
@options.backend
@options.site
@click.option("--run", is_flag=True, help="Also submit tiny jobs, and check what they get.")
@click.option(
    "--only", metavar="CHECK", multiple=True, help="Submit the jobs of this check alone; repeatable."
)
@click.option("--queue", metavar="NAME", help="The jobs' queue.")
@click.option("--account", metavar="NAME", help="The jobs' account.")
@click.option("--reservation", metavar="NAME", help="The jobs' reservation.")
@click.option(
    "--nodes",
    type=Parsed("nodes", _parse_nodes),
    metavar="N|NAME,...",
    help="How many nodes the parallel jobs span, or which.  [default: 2]",
)
@click.option("--module", "modules", metavar="NAME", multiple=True, help="Load it in the jobs; repeatable.")
@click.option(
    "--timeout", type=DURATION, default="5m", show_default=True, help="How long a job may wait to start."
)
@click.option("--junit", type=_FILE, metavar="FILE", help="Also write the results there, as JUnit XML.")
@click.option(
    "--baseline", type=_FILE, metavar="FILE", help="Show what changed since this --junit or --json."
)
@as_json
def doctor(
    backend: str | None,
    site: str | None,
    run: bool,
    only: Sequence[str],
    junit: Path | None,
    baseline: Path | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Check a site, and say how to mend what is wrong. Without --run, nothing is submitted.

    Exits with 1 if a check failed, and else with 3 if a job never started.
    """
    from ..doctor import records
    from ..doctor.examination import JOB_CHECKS, examine
    from ..doctor.findings import Outcome
    from ..doctor.patient import Choices
    from ..testing.interruption import heeding_termination

    # A wrong call is refused before any job is paid for.
    if unknown := [name for name in only if name not in JOB_CHECKS]:
        raise refusal(f"no check with jobs is called {unknown[0]!r}", f"use one of {', '.join(JOB_CHECKS)}")
    Overrides(queue=choices["queue"], account=choices["account"])
    sites.files_of(sites.chosen(site))
    before = records.read_baseline(baseline) if baseline else None
    if junit:
        # If this run is interrupted, an earlier one's results must not pass for its own.
        is_baseline = baseline and junit.exists() and junit.samefile(baseline)
        _write(junit, b"", "ab" if is_baseline else "wb")

    job_checks = [name for name in JOB_CHECKS if name in only or (run and not only)]
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, _interrupted)
    with heeding_termination(_interrupted):
        findings = list(map(_printable, examine(site, backend, Choices(**choices), job_checks, _progress)))

    click.echo("\033[K", nl=False, err=True)
    if junit:
        _write(junit, records.as_junit(findings), "wb")
    click.echo("\n".join(_json(findings, before) if as_json else _table(findings, before)))
    outcomes = {finding.outcome for finding in findings}
    sys.exit(
        NOT_FINISHED if Outcome.FAILED in outcomes else UNKNOWN if Outcome.NEVER_STARTED in outcomes else 0
    )


def _interrupted(number: int, _: object = None) -> None:
    tell("jsdl: interrupted; clearing up")
    sys.exit(128 + number)


def _progress(finding: Finding) -> None:
    if finding.check == "clean-up" and finding.mend:
        # An interrupted run prints no table.
        tell(f"jsdl: {finding.detail}")
    elif sys.stderr.isatty():
        click.echo(f"\033[K{finding.check}: {finding.outcome}\r", nl=False, err=True)


def _printable(finding: Finding) -> Finding:
    return replace(finding, detail=plain(finding.detail), mend=plain(finding.mend))


def _write(path: Path, data: bytes, mode: str) -> None:
    try:
        with path.open(mode) as file:
            file.write(data)
    except OSError as error:
        raise refusal(f"{path} cannot be written: {error.strerror}", "choose another place") from None


def _json(findings: Sequence[Finding], baseline: Baseline | None) -> Iterator[str]:
    from ..doctor.records import as_dict, has_changed

    for finding in findings:
        change = {"changed": has_changed(finding, baseline)} if baseline else {}
        yield json.dumps(as_dict(finding) | change)


def _table(findings: Sequence[Finding], baseline: Baseline | None) -> Iterator[str]:
    rows: list[tuple[str, str, str]] = [("CHECK", "OUTCOME", "DETAIL")]
    for finding in findings:
        job = f" (job {finding.native_id})" if finding.native_id else ""
        rows.append((finding.check, finding.outcome, finding.detail + job))
        rows += [("", "", f"mend: {finding.mend}")] if finding.mend else []
    for line, (_, outcome, _) in zip(aligned(rows), rows, strict=True):
        colour = _COLOURS.get(outcome)
        yield line.replace(f"  {outcome}", f"  {click.style(outcome, colour)}", 1) if colour else line
    counts = Counter(finding.outcome for finding in findings)
    yield "\n" + ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
    if baseline:
        yield from _changes(findings, baseline)


def _changes(findings: Sequence[Finding], baseline: Baseline) -> Iterator[str]:
    from ..doctor.records import has_changed

    rows = []
    for finding in findings:
        if has_changed(finding, baseline):
            before = baseline.get(finding.check)
            was = f"{before.outcome}: {before.detail}" if before else "not checked"
            rows += [(finding.check, "was", was), ("", "now", f"{finding.outcome}: {finding.detail}")]
    yield "\nChanged since the baseline:" if rows else "\nNothing has changed since the baseline."
    yield from aligned(rows)
    if left_out := [name for name in baseline if name not in {finding.check for finding in findings}]:
        yield plain(f"Not checked this time: {', '.join(left_out)}")
