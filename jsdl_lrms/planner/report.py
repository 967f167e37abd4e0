"""Joins the reader's elements with the notes on them."""

from collections.abc import Mapping, Sequence

from ..model.errors import Fault
from ..model.plan import Note
from ..model.report import Entry, Fate, Report
from ..model.source import Element, Source

_NOT_REACHED = "not planned, because of the document's faults"
# Where to show a fault about an element that is absent: the innermost section that is there.
_SECTIONS = (
    "POSIXApplication",
    "HPCProfileApplication",
    "SPMDApplication",
    "Application",
    "JobDescription",
    "JobDefinition",
)


def make_report(
    source: Source, summary: str, notes: Sequence[Note], options: Mapping[str, Sequence[str]], strict: bool
) -> Report:
    """`options` are the scheduler's, by the element that led to them."""
    lines = _first_lines(source)
    already_refused = {element.name for element in source.elements if element.refused}
    warnings, faults = list(source.warnings), list(source.faults)
    # A later note can take a warning back, as when a back end enforces what the planner could not check.
    overruled = {(note.element, note.of): note for note in notes}
    for note in notes:
        line = lines.get((note.element, note.of)) or lines.get((note.element, None)) or _section_line(source)
        fault = Fault(element=note.element, file=source.file, line=line, cause=note.detail, mend=note.mend)
        if note.fate is Fate.UNCHECKED and overruled[note.element, note.of] is not note:
            continue
        if note.fate is Fate.REFUSED or (strict and note.fate is Fate.UNCHECKED):
            # What the reader refused is absent from the job, which is no second fault.
            if note.of is not None or note.element not in already_refused:
                faults.append(fault)
        elif note.warn:
            warnings.append(fault)
    fates = _fates(notes, strict)
    entries = tuple(_entry(element, fates, options) for element in source.elements)
    if not faults:
        faults += [
            Fault(element=entry.element, file=source.file, line=entry.line, cause="nothing would honour it")
            for entry in entries
            if entry.detail == _NOT_REACHED
        ]
    return Report(summary=summary, entries=entries, warnings=_by_line(warnings), faults=_by_line(faults))


def _first_lines(source: Source) -> dict[tuple[str | None, str | None], int | None]:
    lines: dict[tuple[str | None, str | None], int | None] = {
        (name, None): line for name, line in source.sections
    }
    for element in reversed(source.elements):
        lines[element.name, None] = lines[element.name, element.of] = element.line
    return lines


def _section_line(source: Source) -> int | None:
    sections = dict(source.sections)
    return next((sections[name] for name in _SECTIONS if name in sections), None)


def _fates(notes: Sequence[Note], strict: bool) -> dict[tuple[str | None, str | None], tuple[int, Fate, str]]:
    """The last word on each element, with its rank. A refusal outranks all that follows."""
    fates: dict[tuple[str | None, str | None], tuple[int, Fate, str]] = {}
    for place, note in enumerate(notes):
        rank = place + (len(notes) if note.fate is Fate.REFUSED else 0)
        fate = Fate.REFUSED if strict and note.fate is Fate.UNCHECKED else note.fate
        key = (note.element, note.of)
        fates[key] = max(fates.get(key, (-1, fate, "")), (rank, fate, note.detail))
    return fates


def _entry(
    element: Element,
    fates: Mapping[tuple[str | None, str | None], tuple[int, Fate, str]],
    options: Mapping[str, Sequence[str]],
) -> Entry:
    if element.refused:
        fate, detail = Fate.REFUSED, element.refused.cause
    elif element.unused:
        fate, detail = Fate.INFORMATIONAL, element.unused
    else:
        keys = ((element.name, None), (element.name, element.of))
        _, fate, detail = max(fates.get(key, (-1, Fate.UNCHECKED, _NOT_REACHED)) for key in keys)
    led_to = () if fate in (Fate.REFUSED, Fate.INFORMATIONAL) else tuple(options.get(element.name, ()))
    return Entry(
        element=element.name, line=element.line, value=element.value, fate=fate, detail=detail, options=led_to
    )


def _by_line(faults: list[Fault]) -> tuple[Fault, ...]:
    return tuple(sorted(dict.fromkeys(faults), key=lambda fault: fault.line or 0))
