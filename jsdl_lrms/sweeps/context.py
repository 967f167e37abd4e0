"""What the templates are told of one array."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..model.plan import Plan
from ..model.sweep import Sweep
from ..script.quoting import Code, quote
from .grouping import Values
from .masking import Masker
from .sharing import in_subfolder, is_staged


@dataclass(frozen=True)
class ArrayContext:
    # The branches of a `case` on the index.
    table: Code
    # What the names of the members' subfolders start with.
    subfolder: str | None
    program: str | None
    # Each file to fill in, where its template is, and its tokens, each followed by its value.
    templates: Sequence[tuple[str, str, Sequence[str]]]
    tokens: Sequence[str]


def template_files(sweep: Sweep) -> list[str]:
    return list(dict.fromkeys(slot.file for slot in sweep._slots if slot.file))


def array_context(
    sweep: Sweep, values: Values, plan: Plan, members: Sequence[int], subfolder: str | None
) -> tuple[Plan, ArrayContext]:
    mask, files = Masker(sweep), template_files(sweep)
    table = "\n".join(
        f"    {index}) jsdl_member={member} jsdl_values=({' '.join(map(quote, values[member]))}) ;;"
        for index, member in enumerate(members)
    )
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
    return plan, ArrayContext(Code(table), subfolder, program, templates, tokens)
