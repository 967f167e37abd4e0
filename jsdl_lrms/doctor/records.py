"""A run as a file, in JUnit's XML or as JSON lines, and what changed since such a file was written."""

import json
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lxml import etree

from ..plugin_api import Finding, Outcome, refusal

# JUnit has no warnings: such a case passes.
_ELEMENTS = {Outcome.FAILED: "failure", Outcome.NEVER_STARTED: "error", Outcome.SKIPPED: "skipped"}
_PROPERTIES = ("outcome", "detail", "mend", "note", "native_id")
_MAX_BYTES = 2**26
Baseline = Mapping[str, Finding]


def as_dict(finding: Finding, baseline: Baseline | None) -> dict[str, object]:
    fields = {name: getattr(finding, name) for name in ("check", *_PROPERTIES)}
    change = {"changed": has_changed(finding, baseline)} if baseline else {}
    return fields | {"seconds": round(finding.seconds, 2)} | change


def as_junit(findings: Sequence[Finding]) -> bytes:
    counts = Counter(finding.outcome for finding in findings)
    suites = etree.Element("testsuites")
    suite = etree.SubElement(
        suites,
        "testsuite",
        name="jsdl doctor",
        tests=str(len(findings)),
        failures=str(counts[Outcome.FAILED]),
        errors=str(counts[Outcome.NEVER_STARTED]),
        skipped=str(counts[Outcome.SKIPPED]),
    )
    for finding in findings:
        case = etree.SubElement(suite, "testcase", classname="jsdl.doctor", name=finding.check)
        case.set("time", f"{finding.seconds:.2f}")
        properties = etree.SubElement(case, "properties")
        for name in _PROPERTIES:
            if value := getattr(finding, name):
                etree.SubElement(properties, "property", name=name, value=str(value))
        if element := _ELEMENTS.get(finding.outcome):
            etree.SubElement(
                case, element, type=str(finding.outcome), message=finding.detail
            ).text = finding.mend
        etree.SubElement(case, "system-out").text = f"{finding.outcome}: {finding.detail}"
    return etree.tostring(suites, xml_declaration=True, encoding="UTF-8", pretty_print=True)


def read_baseline(path: Path) -> Baseline:
    mend = "give a file that `jsdl doctor` wrote with --junit or --json"
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES).removeprefix(BOM_UTF8).strip()
        rows = (
            _junit_rows(data) if data.startswith(b"<") else [json.loads(line) for line in data.splitlines()]
        )
        findings = [
            Finding(Outcome(row["outcome"]), str(row["detail"]), check=str(row["check"])) for row in rows
        ]
    except OSError as error:
        raise refusal(f"the baseline {path} cannot be read: {error.strerror}", mend) from None
    except (etree.XMLSyntaxError, KeyError, RecursionError, TypeError, ValueError):
        findings = []
    if not findings:
        raise refusal(f"the baseline {path} is no record of a run", mend)
    return {finding.check: finding for finding in findings}


def has_changed(finding: Finding, baseline: Baseline) -> bool:
    before = baseline.get(finding.check)
    return before is None or (before.outcome, before.detail) != (finding.outcome, finding.detail)


def _junit_rows(data: bytes) -> list[Any]:
    root = etree.fromstring(data, etree.XMLParser(resolve_entities=False))
    return [
        {"check": case.get("name"), **{each.get("name"): each.get("value") for each in case.iter("property")}}
        for case in root.iter("testcase")
    ]
