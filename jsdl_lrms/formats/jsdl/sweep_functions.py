"""Values, LoopInteger and LoopDouble."""

import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction

from lxml import etree

from ...model.findings import Invalid, shown
from ...model.sweep import Loop, Markup
from ...model.table import MAX_MEMBERS, too_many
from .nodes import Node, namespace_of

_INTEGER = re.compile(r"[+-]?\d{1,40}", re.ASCII)
_DECIMAL = re.compile(r"[+-]?(\d{1,40}(\.\d{0,40})?|\.\d{1,40})([eE][+-]?0?[0-3]?\d)?", re.ASCII)


def read_function(node: Node) -> tuple[str, ...] | Loop:
    values = _values(node) if node.name == "Values" else _loop(node)
    if not len(values):
        raise Invalid("gives no values", "give it at least one, or remove the Sweep")
    # A Value is not shown, since it may hold a credential.
    span = f", from {values[0]} to {values[len(values) - 1]}" if isinstance(values, Loop) else ""
    node.record(f"{len(values):,} values{span}")
    return values


def _values(node: Node) -> tuple[str, ...]:
    namespace = namespace_of(node.xml.tag)
    elements: Iterable[etree._Element] = node.xml
    # A table has so many that they are looked at one by one only if there is something to remark on.
    tag = f"{{{namespace}}}Value"
    if node.loose_text() or any(xml.tag != tag or xml.items() for xml in elements):
        elements = [each.xml for each in node.children({"Value": namespace}).nodes]
    return tuple(
        Markup(etree.tostring(xml, encoding="unicode", with_tail=False)) if len(xml) else xml.text or ""
        for xml in elements
    )


def _loop(node: Node) -> Loop:
    whole = node.name != "LoopDouble"
    start, end = (_number(node.attribute(name), name, whole) for name in ("start", "end"))
    step = _number(node.attribute("step") or ("1" if whole else None), "step", whole)
    exceptions = node.children({"Exception": namespace_of(node.xml.tag)}).nodes
    if not step:
        raise Invalid("has a step of 0, and would never end", "give it another step")

    def turn(number: Decimal) -> Fraction:
        return (Fraction(number) - Fraction(start)) / Fraction(step)

    if turn(end) < 0:
        raise Invalid(f"never gets from {start} to {end} in steps of {step}", "change the sign of the step")
    turns, skipped = int(turn(end)) + 1, set[int]()
    for each in exceptions:
        # The draft has the number in an attribute.
        place = turn(_number(each.attribute("value") or each.text().strip(), "Exception", whole))
        if place.denominator == 1 and 0 <= place < turns:
            skipped.add(int(place))
        else:
            each.warn("is not one of the loop's values, and has no effect", "remove it")
    if turns - len(skipped) > MAX_MEMBERS:
        raise too_many(turns - len(skipped))
    return Loop(start, step, turns, tuple(place - before for before, place in enumerate(sorted(skipped))))


def _number(text: str | None, what: str, whole: bool) -> Decimal:
    if text is None:
        raise Invalid(f"has no {what}", f'add {what}="..."')
    if not (_INTEGER if whole else _DECIMAL).fullmatch(text):
        kind = "a whole number" if whole else "a number"
        raise Invalid(
            f"its {what}, {shown(text)!r}, is not {kind} of at most 40 digits", "write plain digits"
        )
    return Decimal(text)
