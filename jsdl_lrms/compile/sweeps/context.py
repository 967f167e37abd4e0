"""What the templates are told of one array."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from ...model.plan import Plan
from ...model.sweep import Sweep
from ...model.workers import ROWS_IN_FILE, Workers
from ...script.quoting import Code, quote
from .masking import Masker
from .sharing import in_subfolder, is_staged

# Slurm takes no script above 4 MiB, and keeps each in memory.
_MAX_TABLE_BYTES = 2**20


@dataclass(frozen=True)
class ArrayContext:
    # The branches of a `case` on the index.
    table: Code
    size: int
    # What the names of the members' subfolders start with.
    subfolder: str | None = None
    program: str | None = None
    # Each file to fill in, where its template is, and its tokens, each followed by its value.
    templates: Sequence[tuple[str, str, Sequence[str]]] = ()
    tokens: Sequence[str] = ()
    # Their script has no table, and reads `row_files` in its place.
    workers: Workers | None = None


def table(rows: Iterable[tuple[int, Sequence[str]]], indices: Sequence[int] | None = None) -> Code:
    """From each member's number and values. Whatever its index at the scheduler, its folder counts from 0."""
    return Code(
        "\n".join(
            f"    {f'{indices[index]}) jsdl_index={index}' if indices else f'{index})'} "
            f"{_row(member, values)} ;;"
            for index, (member, values) in enumerate(rows)
        )
    )


def row_files(rows: Iterable[tuple[int, Sequence[str]]]) -> Iterator[str]:
    """As `table`, for workers. A row is one line."""
    lines = (f"{_row(*each)}\n" for each in rows)
    while text := "".join(islice(lines, ROWS_IN_FILE)):
        yield text


def _row(member: int, values: Sequence[str]) -> str:
    return f"jsdl_member={member} jsdl_values=({' '.join(map(quote, values))})"


def in_arrays(rows: Iterable[Sequence[str]], limit: int) -> Iterator[slice]:
    """Splits members with these values into what the scheduler takes at once."""
    start = end = size = 0
    for values in rows:
        # Quoted, a character that cannot be printed takes up to sixteen.
        own = 48 + sum(4 + len(each.encode()) * (2 if each.isprintable() else 4) for each in values)
        if end - start == limit or (end > start and size + own > _MAX_TABLE_BYTES):
            yield slice(start, end)
            start, size = end, 0
        end, size = end + 1, size + own
    if end:
        yield slice(start, end)


def template_files(sweep: Sweep) -> list[str]:
    return list(dict.fromkeys(slot.file for slot in sweep._slots if slot.file))


def array_context(
    sweep: Sweep, rows: Code, plan: Plan, members: Sequence[int], subfolder: str | None
) -> tuple[Plan, ArrayContext]:
    mask, files = Masker(sweep), template_files(sweep)
    # Longest first, since one token may be a part of another.
    slots = sorted(zip(sweep._slots, mask(members[0])[0], strict=True), key=lambda each: -len(each[0].name))
    templates = [
        (
            file,
            f"./{file}" if is_staged(plan, file) else f"../{file}",
            [word for slot, text in slots if slot.file == file for word in (slot.name, text)],
        )
        for file in files
    ]
    plan, program = in_subfolder(plan, files) if subfolder else (plan, None)
    tokens = list(dict.fromkeys(slot.name for slot in sweep._slots if slot.file))
    return plan, ArrayContext(rows, len(members), subfolder, program, templates, tokens)
