"""The public names of `jsdl_lrms`, from their signatures and docstrings."""

import inspect
import re
from dataclasses import fields, is_dataclass
from enum import Enum

import jsdl_lrms

from .text import field_docs, one_line, paragraphs, table


def page():
    public = [getattr(jsdl_lrms, name) for name in jsdl_lrms.__all__]
    functions = [each for each in public if inspect.isfunction(each)]
    classes = [each for each in public if inspect.isclass(each)]
    errors = [each for each in classes if issubclass(each, Exception)]
    return paragraphs(
        "## Functions",
        table(("Function", "What it does"), [(_call(f.__name__, f), inspect.getdoc(f)) for f in functions]),
        "## Errors",
        table(
            ("Error", "Kind of", "Meaning"),
            [(f"`{e.__name__}`", f"`{e.__base__.__name__}`", inspect.getdoc(e)) for e in errors],
        ),
        "## Classes",
        *(_class(each) for each in classes if each not in errors),
    )


def _class(cls):
    is_data = is_dataclass(cls) or issubclass(cls, Enum)
    # A dataclass with no docstring is given its signature as one.
    doc = "" if (cls.__doc__ or "").startswith(f"{cls.__name__}(") else inspect.cleandoc(cls.__doc__ or "")
    # Those for asyncio say that they mirror another class.
    members = [] if cls.__name__.startswith("Async") else _members(cls)
    return paragraphs(
        f"### {cls.__name__}",
        "" if is_data else _call(cls.__name__, cls),
        doc,
        _values(cls) if issubclass(cls, Enum) else "",
        _fields(cls) if is_dataclass(cls) else "",
        members and table(("Member", "What it does"), members),
    )


def _values(cls):
    return f"Members: {', '.join(f'`{each.name}`' for each in cls)}."


def _fields(cls):
    docs, names = field_docs(cls), [field.name for field in fields(cls) if not field.name.startswith("_")]
    listed = f"Fields: {', '.join(f'`{name}`' for name in names)}."
    return names and paragraphs(
        listed, "\n".join(f"- `{name}`: {one_line(doc)}" for name, doc in docs.items())
    )


def _members(cls):
    members = [(name, getattr(cls, name)) for name in vars(cls) if not name.startswith("_")]
    return [
        (_call(name, member) if inspect.isroutine(member) else f"`{name}`", inspect.getdoc(member))
        for name, member in members
        if (inspect.isroutine(member) or isinstance(member, property)) and member.__doc__
    ]


def _call(name, function):
    """How it is called. Only the result keeps its type, since the parameters' would fill the page."""
    signature = inspect.signature(function)
    parameters = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"]
    result = signature.return_annotation
    result = result if isinstance(result, str) else inspect.formatannotation(result)
    arrow = "" if result == "None" else " -> " + re.sub(r"\w+\.", "", result)
    return f"`{name}{inspect.Signature(parameters)}{arrow}`".replace("=Ellipsis", "=...")
