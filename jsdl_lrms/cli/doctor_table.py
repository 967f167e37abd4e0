"""The doctor's findings as people read them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import click

from ..doctor.node_checks import PREFIX
from ..doctor.records import Baseline, has_changed
from ..frozen import replace
from ..model.host_lists import fold_hosts
from ..plugin_api import Finding
from .tables import aligned, wrapped

_COLOURS = {"ok": "green", "warning": "yellow", "never-started": "magenta", "failed": "red"}
_WIDEST_NAME = 28


def table(findings: Sequence[Finding], baseline: Baseline | None) -> Iterator[str]:
    rows: list[tuple[str, str, str]] = [("CHECK", "OUTCOME", "DETAIL")]
    for finding in _folded(findings):
        asides = "; ".join(filter(None, [finding.note, finding.native_id and f"job {finding.native_id}"]))
        rows.append((finding.check, finding.outcome, finding.detail + (f" ({asides})" if asides else "")))
        rows += [("", "", f"mend: {finding.mend}")] if finding.mend else []
    for line, (_, outcome, _) in zip(aligned(rows), rows, strict=True):
        colour = _COLOURS.get(outcome)
        yield line.replace(f"  {outcome}", f"  {click.style(outcome, colour)}", 1) if colour else line
    counts = Counter(finding.outcome for finding in findings)
    yield "\n" + ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
    if baseline:
        yield from _changes(findings, baseline)


def _folded(findings: Sequence[Finding]) -> Iterator[Finding]:
    """Nodes with the same verdict share a row."""
    alike = defaultdict(list)
    for finding in findings:
        is_node = finding.check.startswith(PREFIX)
        alike[(finding.outcome, finding.detail, finding.note) if is_node else finding.check].append(finding)
    for first, *others in alike.values():
        hosts = fold_hosts(each.check.removeprefix(PREFIX) for each in (first, *others))
        if not others:
            yield first
        elif len(hosts) <= _WIDEST_NAME:
            yield replace(first, check=PREFIX + hosts)
        else:
            yield replace(first, check=f"{1 + len(others)} nodes", detail=f"{hosts}: {first.detail}")


def _changes(findings: Sequence[Finding], baseline: Baseline) -> Iterator[str]:
    rows = []
    for finding in findings:
        if has_changed(finding, baseline):
            before = baseline.get(finding.check)
            was = f"{before.outcome}: {before.detail}" if before else "not checked"
            rows += [(finding.check, "was", was), ("", "now", f"{finding.outcome}: {finding.detail}")]
    yield "\nChanged since the baseline:" if rows else "\nNothing has changed since the baseline."
    yield from aligned(rows)
    checked = {finding.check for finding in findings}
    if left_out := [name for name in baseline if name not in checked]:
        hosts = [name.removeprefix(PREFIX) for name in left_out if name.startswith(PREFIX)]
        names = [PREFIX + fold_hosts(hosts)] if hosts else []
        names += [name for name in left_out if not name.startswith(PREFIX)]
        yield wrapped(f"Not checked this time: {', '.join(names)}")
