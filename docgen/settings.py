"""The settings of a site profile, from the fields of `Site`."""

import inspect
import json
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, fields, is_dataclass
from typing import Literal, get_args, get_origin, get_type_hints

from jsdl_lrms.model.site import Site
from jsdl_lrms.sites.rules import SIZES, TIMES

from .text import field_docs, paragraphs, table

KINDS = {str: "text", int: "number", bool: "`true` or `false`", Sequence: "list", Mapping: "table"}


def page():
    hints = get_type_hints(Site)
    tables = {name: record for name, hint in hints.items() if (record := _record_in(hint))}
    sections = [
        paragraphs(
            f"## `[{name}{'.NAME' if get_origin(hints[name]) is Mapping else ''}]`",
            inspect.getdoc(record),
            _settings(record),
        )
        for name, record in tables.items()
    ]
    return paragraphs("## Top level", _settings(Site, leave_out=tables), *sections)


def _record_in(hint):
    return hint if is_dataclass(hint) else next(filter(None, map(_record_in, get_args(hint))), None)


def _settings(record, leave_out=()):
    hints, docs = get_type_hints(record), field_docs(record)
    shown = [field for field in fields(record) if field.name not in leave_out]
    assert not (bare := [field.name for field in shown if field.name not in docs]), f"no docstring: {bare}"
    return table(
        ("Setting", "Value", "Default", "Meaning"),
        [(f"`{f.name}`", _kind(f.name, hints[f.name]), _default(f), docs[f.name]) for f in shown],
    )


def _kind(name, hint):
    if name in TIMES | SIZES:
        return "time" if name in TIMES else "size"
    if is_dataclass(hint):
        return "table"
    if get_origin(hint) is Literal:
        return ", ".join(f"`{choice}`" for choice in get_args(hint))
    return KINDS.get(get_origin(hint) or hint) or _kind(name, get_args(hint)[0])


def _default(field):
    if field.default is field.default_factory is MISSING:
        return "required"
    is_plain = isinstance(field.default, int | str) and field.default != ""
    return f"`{json.dumps(field.default)}`" if is_plain else ""
