"""The documents of a run. Each application adds its number to one file, which nothing else writes."""

from dataclasses import dataclass
from typing import Literal

from jsdl_lrms import Job, Sweep, loads
from tests.compile.sweeps.support import ZERO, assign, shell, sweep, swept, values

Kind = Literal["single", "sweep", "many"]
KINDS: tuple[Kind, ...] = ("single", "sweep", "many")
LEDGER = "ledger"
# So that a sweep, and a call with many documents, each take two arrays.
ARRAY_SIZE, _MEMBERS, _DOCUMENTS = 3, 4, 5


@dataclass
class Document:
    """One submission, and what its caller has been told."""

    numbers: range
    has_key: bool
    id: str | None = None
    in_doubt: bool = False

    @property
    def key(self) -> str | None:
        return f"key-{self.numbers.start}" if self.has_key else None

    @property
    def is_due(self) -> bool:
        """Whether a careful caller would submit it again."""
        return self.id is None and (self.has_key or not self.in_doubt)

    def job(self) -> Job | Sweep:
        code = f'echo "$0" >>{LEDGER}; exit $(($0 % 3))'
        xml = shell(code, identification="<JobName>N</JobName>")
        each = loads(swept(xml, sweep(assign(values(*self.numbers), ZERO, "//JobName"))))
        return each if len(self.numbers) > 1 else each[0]


def exit_code(number: int) -> int:
    return number % 3


def documents(kind: Kind, first: int, *, has_key: bool) -> list[Document]:
    """Those of one call."""
    if kind == "sweep":
        return [Document(range(first, first + _MEMBERS), has_key)]
    return [
        Document(range(n, n + 1), has_key)
        for n in range(first, first + (_DOCUMENTS if kind == "many" else 1))
    ]
