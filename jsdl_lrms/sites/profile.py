"""One profile file: its settings, and the line of each."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..model.errors import Fault, Refused

FORMAT = 1
MAX_BYTES = 2**20
# tomllib's memory grows with the square of a key's parts.
MAX_KEY_PARTS = 16
Key = tuple[str, ...]
# Strings and comments, each taken whole, and the marks between them.
_TOKEN = re.compile(
    r'"""(?:\\.|[^\\"]|"(?!""))*+"{0,5}|"(?:\\.|[^"\\\n])*+"?'
    r"|'''.*?(?:'{3,5}|\Z)|'[^'\n]*'?|#[^\n]*|[][{}\n.,=]",
    re.DOTALL,
)


@dataclass(frozen=True)
class Profile:
    path: Path
    text: str
    settings: Mapping[str, Any]

    @cached_property
    def lines(self) -> dict[Key, int]:
        """Where each key first stands. tomllib keeps no places, so each statement is parsed by itself."""
        lines: dict[Key, int] = {}
        table: Key = ()
        for start, statement in _statements(self.text):
            keys = list(_keys(tomllib.loads(statement)))
            is_header = statement.lstrip().startswith("[")
            for key in keys:
                lines.setdefault(key if is_header else table + key, start)
            table = keys[-1] if is_header else table
        return lines


def read_profile(path: Path) -> Profile:
    def refused(cause: str, mend: str, line: int | None = None) -> Refused:
        return Refused(Fault(file=str(path), line=line, cause=cause, mend=mend))

    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise refused("the site profile is larger than the limit of 1 MiB", "check the path")
        if line := _line_of_long_key(text):
            raise refused(f"a key has more parts than the limit of {MAX_KEY_PARTS}", "shorten it", line)
        settings = tomllib.loads(text)
    except OSError as error:
        raise refused(f"the site profile cannot be read: {error.strerror}", "check the path") from None
    except UnicodeDecodeError:
        raise refused("the site profile is not UTF-8 text", "save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        place = re.search(r"\(at line (\d+)", str(error))
        mend = 'write name = value, with text, times and sizes in quotes, as in "2h"'
        raise refused(f"this is not TOML: {error}", mend, int(place[1]) if place else None) from None

    version = settings.pop("format", FORMAT)
    profile = Profile(path, text, settings)
    if type(version) is not int or version < 1:
        raise refused(f"there is no format {version!r}", f"write format = {FORMAT}", profile.lines["format",])
    if version > FORMAT:
        cause = f"the profile has format {version}, and this release reads up to {FORMAT}"
        raise refused(cause, "upgrade jsdl-lrms", profile.lines["format",])
    return profile


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Each statement of well-formed TOML, with its first line."""
    text, start, line, depth = f"{text}\n", 0, 1, 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if token[0] == "\n" and not depth:
            yield line, (statement := text[start : token.end()])
            start, line = token.end(), line + statement.count("\n")


def _line_of_long_key(text: str) -> int | None:
    dots = 0
    for token in _TOKEN.finditer(text):
        if token[0][0] not in "\"'":
            dots = dots + 1 if token[0] == "." else 0
        if dots == MAX_KEY_PARTS:
            return text.count("\n", 0, token.start()) + 1
    return None


def _keys(table: Mapping[str, object]) -> Iterator[Key]:
    for name, value in table.items():
        yield (name,)
        if isinstance(value, dict):
            yield from ((name, *key) for key in _keys(value))
