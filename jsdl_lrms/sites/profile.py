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
Key = tuple[str, ...]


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
        statement, start = "", 1
        for number, line in enumerate(self.text.split("\n"), 1):
            statement += f"{line}\n"
            try:
                keys = list(_keys(tomllib.loads(statement)))
            except tomllib.TOMLDecodeError:
                continue
            is_header = statement.lstrip().startswith("[")
            for key in keys:
                lines.setdefault(key if is_header else table + key, start)
            table = keys[-1] if is_header else table
            statement, start = "", number + 1
        return lines


def read_profile(path: Path) -> Profile:
    def refused(cause: str, mend: str, line: int | None = None) -> Refused:
        return Refused(Fault(file=str(path), line=line, cause=cause, mend=mend))

    try:
        text = path.read_text(encoding="utf-8-sig")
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


def _keys(table: Mapping[str, object]) -> Iterator[Key]:
    for name, value in table.items():
        yield (name,)
        if isinstance(value, dict):
            yield from ((name, *key) for key in _keys(value))
