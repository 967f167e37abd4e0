"""Range values."""

import math
from decimal import Decimal

from ...model.findings import Invalid
from ...model.ranges import Interval, Range, spell
from ...model.values import check_parts, check_range, number
from ...model.vocabulary import CORE
from .nodes import Node

_PARTS = dict.fromkeys(("UpperBoundedRange", "LowerBoundedRange", "Exact", "Range"), CORE)
_BOUNDS = dict.fromkeys(("LowerBound", "UpperBound"), CORE)


def range_value(node: Node) -> Range:
    check_parts(len(node.xml))
    if not len(node.xml):
        return _bare_number(node)
    parts = node.children(_PARTS)
    intervals = [*map(_exact, parts.named("Exact")), *map(_between, parts.named("Range"))]
    intervals += _half_open(node, parts.only("LowerBoundedRange"), parts.only("UpperBoundedRange"))
    _refuse_attributes(node)
    return check_range(Range(tuple(intervals)))


def _bare_number(node: Node) -> Range:
    if not node.text().strip():
        raise Invalid("is empty, and so allows no value", "give it an Exact, a Range or a bound")
    value = _number(node)
    node.tolerate("holds a bare number", f"write <Exact>{spell(value)}</Exact>")
    return Range.exact(value)


def _exact(node: Node) -> Interval:
    epsilon = number(text) if (text := node.attribute("epsilon")) else 0.0
    value = _number(node)
    if not (math.isfinite(value) and 0 <= epsilon < math.inf):
        raise Invalid("an Exact value must be finite, and its epsilon finite and not negative")
    if not epsilon:
        return Interval(value, value)
    # In decimal, so that 8.3 give or take 0.3 includes 8.
    middle, margin = Decimal(repr(value)), Decimal(repr(epsilon))
    return Interval(float(middle - margin), float(middle + margin))


def _between(node: Node) -> Interval:
    bounds = node.children(_BOUNDS)
    lower, upper = bounds.only("LowerBound"), bounds.only("UpperBound")
    if not (lower and upper):
        raise Invalid("a Range needs both a LowerBound and an UpperBound")
    (low, low_exclusive), (high, high_exclusive) = _bound(lower), _bound(upper)
    return Interval(low, high, low_exclusive, high_exclusive)


def _half_open(node: Node, lower: Node | None, upper: Node | None) -> list[Interval]:
    low, low_exclusive = _bound(lower) if lower else (-math.inf, False)
    high, high_exclusive = _bound(upper) if upper else (math.inf, False)
    if low > high:
        return [Interval(low, math.inf, low_exclusive), Interval(-math.inf, high, False, high_exclusive)]
    if lower and upper:
        node.tolerate(
            f"is read as {spell(low)} to {spell(high)}, though the standard lets this pair allow any value",
            "write a Range",
        )
    return [Interval(low, high, low_exclusive, high_exclusive)] if lower or upper else []


def _bound(node: Node) -> tuple[float, bool]:
    exclusive = node.flag("exclusiveBound")
    return _number(node), exclusive


def _number(node: Node) -> float:
    _refuse_attributes(node)
    return number(node.text())


def _refuse_attributes(node: Node) -> None:
    # Read without its unit, a size would be wrong by orders of magnitude.
    for attribute in node.unread_attributes():
        if "unit" in attribute.lower():
            raise Invalid(f"JSDL has no {attribute} attribute", "give sizes in bytes and times in seconds")
