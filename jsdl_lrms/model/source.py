"""What the reader remembers of a document, so that the report can account for every element."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..frozen import Frozen
from .errors import Fault


class Element(Frozen):
    name: str
    line: int | None
    value: str
    # Tells repeated elements apart: a variable's name, a file system's, a level's number.
    of: str | None = None
    # Why the element has no effect, where the reader knows that already.
    unused: str | None = None
    refused: Fault | None = None
    # The element's own name, where it is a vendor's that was read as `name`.
    written: str | None = None
    # Whether it is unused only because this scheduler cannot say it.
    is_left_out: bool = False


@dataclass(frozen=True)
class Source:
    file: str | None = None
    elements: tuple[Element, ...] = ()
    warnings: tuple[Fault, ...] = ()
    faults: tuple[Fault, ...] = ()
    # The line of each enclosing element, where a fault about something absent is shown.
    sections: tuple[tuple[str, int | None], ...] = ()
    # The absolute folder of the file, as it was when it was read.
    folder: str | None = None
    # For a job script: reads it again for the scheduler, the site and the overrides that it is planned with.
    reread: Callable[..., Any] | None = field(default=None, compare=False)
