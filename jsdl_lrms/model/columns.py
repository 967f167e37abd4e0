"""Finds `{column}` in the texts of a job, and makes the job with other texts in their place."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import fields, is_dataclass
from typing import Any, NamedTuple

from ..frozen import replace
from .findings import Invalid, did_you_mean, shown
from .script import Script

# The fields, keys and positions that lead from a job to one of its texts.
Path = tuple[str | int, ...]
_BRACES = re.compile(r"\{\{(?P<escaped>[^{}]+)\}\}|(?<!\$)\{(?P<name>[^{}]+)\}")
_NAMED = re.compile(r"(?<!\$)\{([^{}]+)\}")


class Mention(NamedTuple):
    column: str
    start: int
    end: int


def texts_in(model: Any, path: Path = ()) -> Iterator[tuple[Path, str]]:
    if isinstance(model, str | os.PathLike):
        yield path, str(model)
    # The braces in a job script are its own.
    elif is_dataclass(model) and not isinstance(model, Script):
        for each in fields(model):
            if each.init:
                yield from texts_in(getattr(model, each.name), (*path, each.name))
    elif isinstance(model, Mapping | tuple):
        for key, part in model.items() if isinstance(model, Mapping) else enumerate(model):
            yield from texts_in(part, (*path, key))


def names_in_braces(model: Any) -> set[str]:
    """All that may be meant as the names of columns."""
    return {found["name"] for _, text in texts_in(model) for found in _BRACES.finditer(text) if found["name"]}


def part_of(model: Any, path: Path) -> Any:
    for key in path:
        model = getattr(model, str(key)) if is_dataclass(model) else model[key]
    return model


def with_parts(model: Any, parts: Mapping[Path, object]) -> Any:
    if () in parts:
        return parts[()]
    inner = defaultdict[Any, dict[Path, object]](dict)
    for path, part in parts.items():
        inner[path[0]][path[1:]] = part
    new = {key: with_parts(part_of(model, (key,)), each) for key, each in inner.items()}
    if isinstance(model, Mapping):
        return {**model, **new}
    if isinstance(model, tuple):
        return [new.get(at, each) for at, each in enumerate(model)]
    return replace(model, **new)


def mentions_in(text: str, columns: Collection[str]) -> tuple[str, list[Mention]]:
    """The text with each `{{name}}` as `{name}`, and where that text names columns.

    `${name}` is left to a shell, and so are braces around anything but a name.
    """
    mentions: list[Mention] = []
    removed = 0

    def visit(found: re.Match[str]) -> str:
        nonlocal removed
        name = found["escaped"] or found["name"]
        if not (name in columns or name.strip().isidentifier()):
            return found[0]
        if found["escaped"]:
            removed += 2
        elif name in columns:
            mentions.append(Mention(name, found.start() - removed, found.end() - removed))
        else:
            hint = did_you_mean(name.strip(), columns) or f"there are {shown(', '.join(columns))}."
            mend = f"{hint} To pass the braces on, write {{{shown(found[0])}}}"
            raise Invalid(f"{shown(found[0])} is not a parameter", mend)
        return f"{{{name}}}"

    return _BRACES.sub(visit, text), mentions


def without_mentions(model: Any) -> Any:
    """The model with each `{name}` doubled, so that a sweep leaves its texts as they are."""

    def doubled(found: re.Match[str]) -> str:
        return f"{{{found[0]}}}" if found[1].strip().isidentifier() else found[0]

    return with_parts(
        model, {path: _NAMED.sub(doubled, text) for path, text in texts_in(model) if "{" in text}
    )
