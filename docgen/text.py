"""Docstrings, and the Markdown that they are put in."""

import ast
import inspect
from itertools import pairwise


def one_line(text):
    return " ".join((text or "").split())


def table(heading, rows):
    def line(cells):
        return "| " + " | ".join(one_line(cell).replace("|", r"\|") for cell in cells) + " |"

    return "\n".join([line(heading), "|---" * len(heading) + "|", *map(line, rows)])


def paragraphs(*parts):
    return "\n\n".join(filter(None, parts))


def field_docs(cls):
    """The string under each field of a class and its bases, by name. Python itself discards them."""
    ours = [base for base in reversed(cls.__mro__) if base.__module__.startswith("jsdl_lrms")]
    return {
        ast.unparse(field.target): text.value.value
        for base in ours
        for field, text in pairwise(ast.parse(inspect.getsource(base)).body[0].body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }
