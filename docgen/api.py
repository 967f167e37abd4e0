"""Public classes and functions, from their signatures and docstrings."""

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


def testing():
    from jsdl_lrms.testing import FakeCluster, FakeJob, Preset, Sandbox, Scratch
    from jsdl_lrms.testing.containers import Containers

    return paragraphs(*map(_class, (FakeCluster, FakeJob, Scratch, Sandbox, Preset, Containers)))


def plugins():
    from jsdl_lrms.plugin_api import Backend, Capabilities

    required = ", ".join(f"`{name}`" for name in sorted(Backend.__abstractmethods__))
    return paragraphs(f"A back end must have the methods {required}.", _class(Backend), _class(Capabilities))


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
        _fields(cls),
        members and table(("Member", "What it does"), members),
    )


def _values(cls):
    return f"Members: {', '.join(f'`{each.name}`' for each in cls)}."


def _fields(cls):
    docs = field_docs(cls)
    names = [each.name for each in fields(cls) if each.name[0] != "_"] if is_dataclass(cls) else docs
    listed = set(names) - set(docs) and f"Fields: {', '.join(f'`{name}`' for name in names)}."
    return paragraphs(listed, "\n".join(f"- `{name}`: {one_line(doc)}" for name, doc in docs.items()))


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
    call = f"`{name}{inspect.Signature(parameters)}{arrow}`".replace("=Ellipsis", "=...")
    return re.sub(r"<\w+\.\w+: (.*?)>", r"\1", call)
