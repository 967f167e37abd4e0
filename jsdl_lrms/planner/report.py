"""Joins the reader's elements with the notes on them."""

from collections.abc import Iterator, Mapping, Sequence

from ..model.errors import Fault
from ..model.plan import Note
from ..model.report import Entry, Fate, Report
from ..model.source import Element, Source

_Key = tuple[str | None, str | None]
_NOT_REACHED = Note(None, Fate.UNCHECKED, "not planned, because of the document's faults")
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
    # Sorting is stable, so later notes prevail, and a refusal over all others.
    ranked = sorted((note for note in notes if note.fate), key=lambda note: note.fate is Fate.REFUSED)
    last_words = {(note.element, note.of): (rank, note) for rank, note in enumerate(ranked)}
    verdicts = [_verdict(element, last_words) for element in source.elements]
    lines = _first_lines(source)

    def fault(note: Note) -> Fault:
        line = lines.get((note.element, note.of)) or lines.get((note.element, None)) or _section_line(source)
        return Fault(element=note.element, file=source.file, line=line, cause=note.detail, mend=note.mend)

    # What the reader refused is absent from the job, which is no second fault.
    absent = {(element.name, None) for element in source.elements if element.refused}
    refusals = [note for note in notes if note.fate is Fate.REFUSED and (note.element, note.of) not in absent]
    # A later note takes a doubt back, as when a back end enforces what the planner could not check.
    doubts = [note for _, note in last_words.values() if note.fate is Fate.UNCHECKED and note.warn]
    remarks = [note for note in notes if note.warn and note.fate is not Fate.UNCHECKED]
    faults = [*source.faults, *map(fault, refusals + doubts if strict else refusals)]
    warnings = [*source.warnings, *map(fault, remarks if strict else remarks + doubts)]
    faults = faults or [
        Fault(element=element.name, file=source.file, line=element.line, cause="nothing would honour it")
        for element, verdict in zip(source.elements, verdicts, strict=True)
        if verdict is _NOT_REACHED
    ]
    entries = tuple(_entries(source.elements, verdicts, options, strict))
    return Report(summary=summary, entries=entries, warnings=_by_line(warnings), faults=_by_line(faults))


def _verdict(element: Element, last_words: Mapping[_Key, tuple[int, Note]]) -> Note:
    if element.refused:
        return Note(element.name, Fate.REFUSED, element.refused.cause)
    if element.unused:
        return Note(element.name, Fate.INFORMATIONAL, element.unused)
    found = [
        last_words[key] for key in ((element.name, None), (element.name, element.of)) if key in last_words
    ]
    return max(found, key=lambda ranked: ranked[0])[1] if found else _NOT_REACHED


def _entries(
    elements: Sequence[Element], verdicts: Sequence[Note], options: Mapping[str, Sequence[str]], strict: bool
) -> Iterator[Entry]:
    unshown = dict(options)
    for element, verdict in zip(elements, verdicts, strict=True):
        doubted = verdict.fate is Fate.UNCHECKED and verdict is not _NOT_REACHED
        fate = Fate.REFUSED if strict and doubted else verdict.fate or Fate.UNCHECKED
        led_to = () if fate in (Fate.REFUSED, Fate.INFORMATIONAL) else tuple(unshown.pop(element.name, ()))
        yield Entry(
            element=element.name,
            line=element.line,
            value=element.value,
            fate=fate,
            detail=verdict.detail,
            options=led_to,
        )


def _first_lines(source: Source) -> dict[_Key, int | None]:
    lines: dict[_Key, int | None] = {(name, None): line for name, line in source.sections}
    for element in reversed(source.elements):
        lines[element.name, None] = lines[element.name, element.of] = element.line
    return lines


def _section_line(source: Source) -> int | None:
    sections = dict(source.sections)
    return next((sections[name] for name in _SECTIONS if name in sections), None)


def _by_line(faults: list[Fault]) -> tuple[Fault, ...]:
    return tuple(sorted(dict.fromkeys(faults), key=lambda fault: fault.line or 0))
