"""Collecting the fates of elements."""

from dataclasses import dataclass, field

from ..model.plan import Note
from ..model.report import Fate


@dataclass
class Notes:
    """A note on an element that the document lacks is dropped, unless it is a warning or a refusal."""

    all: list[Note] = field(default_factory=list)

    def add(self, element: str | None, fate: Fate, detail: str, of: str | None = None) -> None:
        self.all.append(Note(element, fate, detail, of=of))

    def warn(
        self, element: str | None, fate: Fate, detail: str, mend: str = "", of: str | None = None
    ) -> None:
        self.all.append(Note(element, fate, detail, mend, of, warn=True))

    def remark(self, element: str | None, detail: str, mend: str = "", of: str | None = None) -> None:
        self.all.append(Note(element, None, detail, mend, of, warn=True))

    def unchecked(self, element: str, detail: str, mend: str = "", of: str | None = None) -> None:
        self.warn(element, Fate.UNCHECKED, detail, mend, of)

    def refuse(self, element: str | None, cause: str, mend: str = "", of: str | None = None) -> None:
        self.all.append(Note(element, Fate.REFUSED, cause, mend, of))


def plural(count: object, noun: str) -> str:
    return f"{count} {noun}" if str(count) == "1" else f"{count} {noun}{'es' if noun.endswith('s') else 's'}"


def size(amount: int) -> str:
    for unit, power in (("TiB", 40), ("GiB", 30), ("MiB", 20), ("KiB", 10)):
        if amount >= 2**power:
            return f"{amount / 2**power:.4g} {unit}"
    return plural(amount, "byte")
