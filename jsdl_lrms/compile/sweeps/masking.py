"""Parts a member's texts into what its plan may depend on, and values that are only data.

In a path only plain words become data, equal words alike, and none that an unswept path has.
So what the planner can tell of a path, such as where it leads or what it equals, holds for a whole group.
"""

import re
from collections.abc import Collection, Iterator, Sequence

from ...model.placeholders import placeholder
from ...model.sweep import Markup, Sweep, Use

_WORD = re.compile(r"(?<![\w.+%${-])\w[\w.+-]*", re.ASCII)
# The path of a URI that is used only when the job runs.
_URI_PATH = re.compile(
    r"\s*(?:(?!(?i:inline|data):)[A-Za-z][\w+.-]*://[^/?#]*|file:(?!//)|(?!//))(/[^?#@]*)(?![^?#])"
)
_SPECIAL_FILES = ("dev", "null", "tcp", "udp")
_VARIABLE = re.compile(r"\$\{?[A-Za-z_]|^~(/|$)")
_LONG = 2**15


class Masker:
    def __init__(self, sweep: Sweep) -> None:
        self._sweep, self._uses = sweep, [slot.use for slot in sweep._slots]
        self._kept = {*_SPECIAL_FILES, *(word for path in sweep._paths for word in _WORD.findall(path))}

    def __call__(self, member: int) -> tuple[tuple[str, ...], list[str]]:
        return masked(self._sweep._texts(member), self._uses, self._kept)


def masked(
    texts: Sequence[str], uses: Sequence[Use], kept: Collection[str] = _SPECIAL_FILES
) -> tuple[tuple[str, ...], list[str]]:
    """The texts with stand-ins, and the values that those stand for."""
    values: list[str] = []
    slots = list(zip(texts, uses, strict=True))
    words: dict[str, str] = {
        word: word for text, use in slots if use is Use.PLAN for word in _WORD.findall(text)
    }

    def hidden(text: str) -> str:
        values.append(text)
        return placeholder(len(values) - 1)

    def word(found: re.Match[str]) -> str:
        if found[0] not in words:
            words[found[0]] = found[0] if found[0] in kept else hidden(found[0])
        return words[found[0]]

    def mask(text: str, use: Use) -> str:
        if use is Use.PLAN or isinstance(text, Markup):
            return text
        if use is Use.TEXT:
            return hidden(text)
        if use is Use.PATH:
            return _WORD.sub(word, text)
        path = _URI_PATH.match(text)
        return text[: path.start(1)] + _WORD.sub(word, path[1]) + text[path.end(1) :] if path else text

    return tuple([mask(text, use) for text, use in slots]), values


def traits(values: Sequence[str]) -> Iterator[tuple[object, int]]:
    """What a reader or a planner may remark on in text that it otherwise only passes on, and its degree."""
    total = 0
    for place, text in enumerate(values):
        total += (size := len(text.encode()))
        if not text.strip():
            yield (place, "blank" if text else "empty"), 1
        if _VARIABLE.search(text):
            yield (place, "variable"), 1
        if size > _LONG:
            yield (place, "long"), size
    yield "total", total
