"""The documents of a run. Each application adds its number to one file, which nothing else writes."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from jsdl_lrms import Application, DataStaging, Flow, Job, Sweep

Kind = Literal["single", "flow", "transfers", "sweep", "many"]
KINDS: tuple[Kind, ...] = get_args(Kind)
LEDGER, RESULTS = Path("ledger"), Path("results")
# So that a sweep, and a call with many documents, each take two arrays.
ARRAY_SIZE = 3
_JOBS = {"single": 1, "flow": 3, "transfers": 1, "sweep": 4, "many": 5}
# Nodes have no network, so transfer jobs stage `far:` files. A result is a number, and is added to one file.
STAGING = """network = false
transfer_queue = "main"
schemes.far.fetch = ["sh", "-c", 'echo "${{1#far:}}" >"$0"', "{{file}}", "{{uri}}"]
schemes.far.send = ["sh", "-c", 'cat "$0" >>{results}', "{{file}}", "{{uri}}"]
"""


@dataclass
class Document:
    """One submission, and what its caller has been told."""

    numbers: range
    has_key: bool
    id: str | None = None
    in_doubt: bool = False
    kind: Kind = "single"

    @property
    def key(self) -> str | None:
        return f"key-{self.numbers.start}" if self.has_key else None

    @property
    def is_due(self) -> bool:
        """Whether a careful caller would submit it again."""
        return self.id is None and (self.has_key or not self.in_doubt)

    def job(self) -> Job | Sweep | Flow:
        first = self.numbers.start
        if self.kind == "sweep":
            return Sweep(_job("{n}"), [{"n": number} for number in self.numbers])
        if self.kind == "flow":
            return Flow(jobs=list(map(_job, self.numbers)), order="{} ; ({} || {})".format(*self.numbers))
        if self.kind == "transfers":
            staged = DataStaging(file_name=f"data-{first}", source=f"far:{first}", target=f"far:{first}")
            return replace(_job(first), data_staging=[staged])
        return _job(first)


def _job(number: object) -> Job:
    code = f'echo "$0" >>{LEDGER.absolute()}; exit $(($0 % 3))'
    return Job(
        name=str(number), application=Application(executable="sh", arguments=["-c", code, str(number)])
    )


def exit_code(number: int) -> int:
    return number % 3


def documents(kind: Kind, unused: int, *, has_key: bool) -> list[Document]:
    """Those of one call, with numbers from `unused` on. A job that another follows exits 0."""
    first = unused + -unused % 3 if kind in ("flow", "transfers") else unused
    numbers = range(first, first + _JOBS[kind])
    if kind == "many":
        return [Document(range(n, n + 1), has_key) for n in numbers]
    return [Document(numbers, has_key, kind=kind)]
