"""From TOML's tables to a `Site`, led by the types of its fields."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import MISSING, fields, is_dataclass
from difflib import get_close_matches
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from ..model.site import Site
from . import rules
from .profile import Key
from .rules import Invalid, shown

Problem = tuple[Key, Invalid]


def build_site(settings: Mapping[str, object]) -> tuple[Site, list[Problem]]:
    """The site is of no use if there are problems."""
    builder = _Builder()
    return builder.value(Site, dict(settings), (), ""), builder.problems


def hint(name: str, known: Collection[str]) -> str:
    near = get_close_matches(name.lower(), known, n=1, cutoff=0.7)
    return f"did you mean {near[0]}?" if near else f"use one of {', '.join(known)}"


class _Builder:
    def __init__(self) -> None:
        self.problems: list[Problem] = []

    def value(self, kind: Any, value: object, key: Key, setting: str) -> Any:
        """`setting` is the innermost field that holds the value, and names its rules."""
        try:
            return self._converted(kind, value, key, setting)
        except Invalid as invalid:
            self.problems.append((key, invalid))
            return None

    def _converted(self, kind: Any, value: object, key: Key, setting: str) -> object:
        origin, parts = get_origin(kind), get_args(kind)
        if origin in (Union, UnionType):
            kinds = [part for part in parts if part is not NoneType]
            fitting = (part for part in kinds if is_dataclass(part) == isinstance(value, dict))
            return self._converted(next(fitting, kinds[0]), value, key, setting)
        if is_dataclass(kind):
            return self._record(kind, _table(value, key), key)
        if origin is Mapping:
            return self._entries(parts[1], _table(value, key), key, setting)
        if origin in (Sequence, tuple):
            if not isinstance(value, list):
                raise Invalid(f"{shown(value)} is not a list", 'write ["one", "another"]')
            return tuple(self.value(parts[0], item, key, setting) for item in value)
        if origin is Literal:
            if value not in parts:
                raise Invalid(f"{shown(value)} is not a choice", hint(str(value), parts))
            return value
        if kind is bool:
            if not isinstance(value, bool):
                raise Invalid(f"{shown(value)} is not true or false", "write one of them, with no quotes")
            return value
        return {int: rules.number, str: rules.text}[kind](setting, value)

    def _record(self, kind: Any, table: Mapping[str, object], key: Key) -> object:
        kinds, values = get_type_hints(kind), dict[str, object]()
        for name, value in table.items():
            if name in kinds:
                values[name] = self.value(kinds[name], value, (*key, name), name)
            else:
                self.problems.append(((*key, name), Invalid("there is no such setting", _mend(name, kinds))))
        for field in fields(kind):
            if field.name not in values and field.default is MISSING and field.default_factory is MISSING:
                raise Invalid(f"{field.name} is missing", "add it")
        return kind(**values)

    def _entries(self, kind: Any, table: Mapping[str, object], key: Key, setting: str) -> object:
        for name in table:
            try:
                rules.entry_name(setting, name)
            except Invalid as invalid:
                self.problems.append(((*key, name), invalid))
        return {name: self.value(kind, value, (*key, name), setting) for name, value in table.items()}


def _table(value: object, key: Key) -> Mapping[str, object]:
    if not isinstance(value, dict):
        raise Invalid(f"{shown(value)} is not a table", f"write its settings under [{'.'.join(key)}]")
    return value


def _mend(name: str, known: Collection[str]) -> str:
    # In TOML, whatever follows a header belongs to that table.
    if name in ("format", *get_type_hints(Site)):
        return "move it above the first [table]"
    homes = [
        table
        for table, kind in get_type_hints(Site).items()
        if is_dataclass(kind) and name in get_type_hints(kind)
    ]
    if not homes:
        return hint(name, known)
    if "max_wall_time" in known:
        return "it belongs under [queues.NAME.nodes]" if homes == ["nodes"] else hint(name, known)
    return f"it belongs under [{homes[0]}]"
