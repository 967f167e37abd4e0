"""Joins the reader's elements with the notes on them."""

from collections.abc import Iterator, Mapping, Sequence

from ..model.errors import Fault, by_line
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
    # Most notes are on elements that the document lacks.
    of_concern = [note for note in notes if note.warn or note.fate is Fate.REFUSED]
    named = {element.name for element in source.elements} | {note.element for note in of_concern}
    heeded = [note for note in notes if note.element in named and note.fate]
    # Sorting is stable, so later notes prevail, and a refusal over all others.
    ranked = sorted(heeded, key=lambda note: note.fate is Fate.REFUSED)
    last_words = {(note.element, note.of): (rank, note) for rank, note in enumerate(ranked)}
    verdicts = [_verdict(element, last_words) for element in source.elements]
    firsts = _first_elements(source) if of_concern else {}

    def fault(note: Note) -> Fault:
        first = firsts.get((note.element, note.of)) or firsts.get((note.element, None))
        name, line = (first.written or first.name, first.line) if first else (note.element, None)
        line = line or _section_line(source)
        return Fault(element=name, file=source.file, line=line, cause=note.detail, mend=note.mend)

    # What the reader refused is absent from the job, which is no second fault.
    absent = {(element.name, None) for element in source.elements if element.refused}
    refusals = [
        note for note in of_concern if note.fate is Fate.REFUSED and (note.element, note.of) not in absent
    ]
    # A later note takes a doubt back, as when a back end enforces what the planner could not check.
    doubts = [note for _, note in last_words.values() if note.fate is Fate.UNCHECKED and note.warn]
    remarks = [note for note in of_concern if note.warn and note.fate is not Fate.UNCHECKED]
    faults = [*source.faults, *map(fault, refusals + doubts if strict else refusals)]
    warnings = [*source.warnings, *map(fault, remarks if strict else remarks + doubts)]
    faults = faults or [
        Fault(element=element.name, file=source.file, line=element.line, cause="jsdl cannot apply it")
        for element, verdict in zip(source.elements, verdicts, strict=True)
        if verdict is _NOT_REACHED
    ]
    entries = tuple(_entries(source.elements, verdicts, options, strict))
    return Report(summary=summary, entries=entries, warnings=by_line(warnings), faults=by_line(faults))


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
            element=element.written or element.name,
            line=element.line,
            value=element.value,
            fate=fate,
            detail=f"read as {element.name}: {verdict.detail}" if element.written else verdict.detail,
            options=led_to,
        )


def _first_elements(source: Source) -> dict[_Key, Element]:
    firsts: dict[_Key, Element] = {(name, None): Element(name, line, "") for name, line in source.sections}
    for element in reversed(source.elements):
        firsts[element.name, None] = firsts[element.name, element.of] = element
    return firsts


def _section_line(source: Source) -> int | None:
    sections = dict(source.sections)
    return next((sections[name] for name in _SECTIONS if name in sections), None)
