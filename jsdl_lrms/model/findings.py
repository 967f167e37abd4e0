"""What is noted while a job is checked: each element, with the warnings and faults at their places."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches

from .errors import MAX_FAULTS, Fault, Refused, by_line
from .source import Element, Source

_SHOWN_CHARACTERS = 200


class Invalid(ValueError):
    """Raised by the check of one value. Its caller adds the place."""

    def __init__(self, cause: str, mend: str = "") -> None:
        super().__init__(cause)
        self.cause, self.mend = cause, mend


def nearest(word: str, known: Iterable[str]) -> str | None:
    spellings = {name.lower(): name for name in known}
    near = get_close_matches(word.lower()[:80], spellings, n=1, cutoff=0.75)
    return spellings[near[0]] if near else None


def did_you_mean(word: str, known: Iterable[str]) -> str:
    return f"did you mean {near}?" if (near := nearest(word, known)) else ""


def shown(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}..."


@dataclass
class Findings:
    """A `Source` in the making."""

    file: str | None = None
    folder: str | None = None
    strict: bool = False
    elements: list[Element] = field(default_factory=list)
    warnings: list[Fault] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    sections: dict[str, int | None] = field(default_factory=dict)

    def add_fault(self, fault: Fault) -> None:
        if len(self.faults) >= MAX_FAULTS:
            cause = f"reading stopped here, after {MAX_FAULTS} faults"
            raise Refused(*by_line(self.faults), Fault(file=fault.file, line=fault.line, cause=cause))
        self.faults.append(fault)

    def all_accepted_from(self, start: int) -> bool:
        """Whether no element from this one on is refused. If one is, those beside it leave the report."""
        latest = self.elements[start:]
        if not any(each.refused for each in latest):
            return True
        self.elements[start:] = [each for each in latest if each.refused or each.unused]
        return False

    def finish(self) -> Source:
        return Source(
            self.file,
            tuple(sorted(self.elements, key=lambda element: element.line or 0)),
            tuple(self.warnings),
            tuple(self.faults),
            tuple(self.sections.items()),
            self.folder,
        )


class Place:
    """Where an element stands. `written` is the user's name for it, where that is another."""

    def __init__(
        self, findings: Findings, name: str, line: int | None = None, written: str | None = None
    ) -> None:
        self.findings, self.name, self.line, self.written = findings, name, line, written

    def fault(self, cause: str, mend: str = "") -> Fault:
        element = self.written or self.name
        return Fault(element=element, file=self.findings.file, line=self.line, cause=cause, mend=mend)

    def warn(self, cause: str, mend: str = "") -> None:
        self.findings.warnings.append(self.fault(cause, mend))

    def tolerate(self, cause: str, mend: str) -> None:
        """Notes a deviation whose meaning is plain."""
        if self.findings.strict:
            self.findings.add_fault(self.fault(cause, mend))
        else:
            self.warn(cause, mend)

    def check_spelling(self, text: str, value: object) -> None:
        """Notes a choice, or a true or false, that `text` gives in another letter case."""
        spelling = str(value).lower() if isinstance(value, bool) else value
        if isinstance(spelling, str) and text != spelling and text.lower() == spelling.lower():
            self.tolerate(f"{text} is in the wrong letter case", f"write {spelling}")

    def refuse(self, cause: str, mend: str = "", of: str | None = None) -> None:
        self.findings.add_fault(fault := self.fault(cause, mend))
        self.findings.elements.append(
            Element(self.name, self.line, self._content(), of, None, fault, self.written)
        )

    def record(self, value: object = None, of: str | None = None, unused: str | None = None) -> None:
        text = self._content() if value is None else shown(str(value))
        self.findings.elements.append(Element(self.name, self.line, text, of, unused, None, self.written))

    def record_as_absent(self) -> None:
        self.tolerate("is empty, and is read as absent", "remove it")
        self.record("", unused="empty, and read as absent")

    def _content(self) -> str:
        """The element's text, as a report shows it."""
        return ""
