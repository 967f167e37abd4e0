"""Settings as TOML."""

import re
from collections.abc import Iterator, Mapping

from .profile import Key

_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n"}


def as_toml(settings: Mapping[str, object]) -> str:
    return "".join(f"{line}\n" for line in _table(settings, ()))


def _table(table: Mapping[str, object], key: Key) -> Iterator[str]:
    inner = {name: value for name, value in table.items() if isinstance(value, Mapping)}
    if key and (not inner or len(inner) < len(table)):
        yield from ("", f"[{'.'.join(map(_name, key))}]")
    yield from (f"{_name(name)} = {_value(value)}" for name, value in table.items() if name not in inner)
    for name, value in inner.items():
        yield from _table(value, (*key, name))


def _name(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, str):
        return f'"{"".join(map(_escaped, value))}"'
    return str(value).lower()


def _escaped(character: str) -> str:
    return _ESCAPES.get(character, character if character.isprintable() else f"\\U{ord(character):08x}")
