"""jsdl doctor. The checks are imported late, so that other commands start without them."""

from __future__ import annotations

import json
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..frozen import replace
from ..model.errors import refusal
from ..model.overrides import Overrides
from ..sites import finding as sites
from . import options
from .options import DURATION, Parsed, as_json
from .terminal import NOT_FINISHED, UNKNOWN, Command, plain, tell

if TYPE_CHECKING:
    from ..plugin_api import Finding

_FILE = click.Path(path_type=Path, readable=False)


def _parse_nodes(text: str) -> int | str | tuple[str, ...]:
    from ..model.host_lists import expand_hosts

    if not text.isdecimal():
        return text if text == "all" else tuple(expand_hosts(text))
    if not int(text):
        raise ValueError("a job needs a node: write a count such as 4, a list such as n[1-4], or all")
    return int(text)


@click.command(cls=Command)
@options.backend
@options.site
@click.option("--run", is_flag=True, help="Also submit tiny jobs, and check what they get.")
@click.option(
    "--only", metavar="CHECK", multiple=True, help="Submit the jobs of this check alone; repeatable."
)
@click.option("--queue", "queues", metavar="NAME", multiple=True, help="A queue to check; repeatable.")
@click.option("--account", metavar="NAME", help="The jobs' account.")
@click.option("--qos", metavar="NAME", help="The jobs' quality of service.")
@click.option("--reservation", metavar="NAME", help="The jobs' reservation.")
@click.option(
    "--nodes",
    type=Parsed("nodes", _parse_nodes),
    metavar="all|HOSTLIST|N",
    help="Give a verdict for each node, or each of a list such as n[1-4]. "
    "A number only says how many nodes the parallel jobs span.  [default: 2]",
)
@click.option("--module", "modules", metavar="NAME", multiple=True, help="Load it in the jobs; repeatable.")
@click.option(
    "--timeout", type=DURATION, default="5m", show_default=True, help="How long a job may wait to start."
)
@click.option("--junit", type=_FILE, metavar="FILE", help="Also write the results there, as JUnit XML.")
@click.option(
    "--baseline", type=_FILE, metavar="FILE", help="Show what changed since this --junit or --json."
)
@click.option(
    "--fail-on",
    type=click.Choice(["warning", "change"]),
    multiple=True,
    help="Also exit with 1 for a warning, or for a change since the baseline; repeatable.",
)
@as_json
def doctor(
    backend: str | None,
    site: str | None,
    run: bool,
    only: Sequence[str],
    queues: Sequence[str],
    junit: Path | None,
    baseline: Path | None,
    fail_on: Sequence[str],
    as_json: bool,
    **given: Any,
) -> None:
    """Check a site, and say how to mend what is wrong. Without --run, nothing is submitted.

    Exits with 1 if a check failed, and else with 3 if a job never started.
    """
    from ..doctor import records
    from ..doctor.examination import CHECKS_WITH_JOBS, examine
    from ..doctor.node_checks import EACH_NODE
    from ..doctor.site import Choices
    from ..testing.interruption import heeding_termination
    from .doctor_table import table

    # A wrong call is refused before any job is paid for.
    choices = Choices(queues=list(dict.fromkeys(queues)) or [None], **given)
    if unknown := [name for name in only if name not in CHECKS_WITH_JOBS]:
        known = ", ".join(CHECKS_WITH_JOBS)
        raise refusal(f"no check with jobs is called {unknown[0]!r}", f"use one of {known}")
    if EACH_NODE in only and not choices.checks_each_node:
        raise refusal(f"{EACH_NODE} needs nodes to check", "give --nodes all, or a list of them")
    if "change" in fail_on and not baseline:
        raise refusal("--fail-on change has nothing to compare with", "give a --baseline")
    for queue in choices.queues:
        Overrides(queue=queue, account=choices.account)
    sites.files_of(sites.chosen(site))
    before = records.read_baseline(baseline) if baseline else None
    if junit:
        # If this run is interrupted, an earlier one's results must not pass for its own.
        is_baseline = baseline and junit.exists() and junit.samefile(baseline)
        _write(junit, b"", "ab" if is_baseline else "wb")

    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, _interrupted)
    wanted = only or (CHECKS_WITH_JOBS if run else ())
    with heeding_termination(_interrupted):
        findings = list(map(_printable, examine(site, backend, choices, wanted, _progress, _tell_leftovers)))

    click.echo("\033[K", nl=False, err=True)
    if junit:
        _write(junit, records.as_junit(findings), "wb")
    lines = (
        (json.dumps(records.as_dict(each, before)) for each in findings)
        if as_json
        else table(findings, before)
    )
    click.echo("\n".join(lines))
    seen: set[str] = {finding.outcome for finding in findings}
    if before and any(records.has_changed(finding, before) for finding in findings):
        seen.add("change")
    sys.exit(NOT_FINISHED if seen & {"failed", *fail_on} else UNKNOWN if "never-started" in seen else 0)


def _interrupted(number: int, _: object = None) -> None:
    tell("jsdl: interrupted; clearing up")
    sys.exit(128 + number)


def _progress(text: str) -> None:
    if sys.stderr.isatty():
        click.echo(f"\033[K{text}\r", nl=False, err=True)


def _tell_leftovers(text: str) -> None:
    """An interrupted run prints no table."""
    tell(f"jsdl: {text}")


def _printable(finding: Finding) -> Finding:
    texts: dict[str, Any] = {
        name: plain(getattr(finding, name)) for name in ("check", "detail", "mend", "note")
    }
    return replace(finding, **texts)


def _write(path: Path, data: bytes, mode: str) -> None:
    try:
        with path.open(mode) as file:
            file.write(data)
    except OSError as error:
        raise refusal(f"{path} cannot be written: {error.strerror}", "choose another place") from None
