"""The times of the temporal extension, which stand under Resources."""

import math
import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from ...model.temporal import ExecutionIncrementStep, ExecutionTimes
from ...model.vocabulary import EXECUTION_STEPS, EXECUTION_TIMES, MAX_SECONDS, TEMPORAL, TIMES
from .nodes import Children, Invalid, Node, local_name, shown
from .ranges import range_value
from .values import parse_whole, trimmed, whole

TIME_CHILDREN = dict.fromkeys((*TIMES, "ExecutionTimes", "ExecutionIncrementStep"), TEMPORAL)
_PAPERS_SPELLING = "LowerBoundExecutioTime"
_seconds = whole(0, MAX_SECONDS)


def read_times(children: Children) -> dict[str, Any]:
    """The fields of `Resources` that these elements set."""
    parsers: dict[str, Callable[[Node], object]] = {"Deadline": _deadline}
    times = {field: children.value(name, parsers.get(name, _seconds)) for name, field in TIMES.items()}
    three = _all_of(children.only("ExecutionTimes"), EXECUTION_TIMES)
    steps = _all_of(children.only("ExecutionIncrementStep"), EXECUTION_STEPS)
    return times | {
        "execution_times": three and ExecutionTimes(**three),
        "execution_increment_step": steps and ExecutionIncrementStep(**steps),
    }


def _all_of(node: Node | None, fields: Mapping[str, str]) -> dict[str, Any] | None:
    if node is None:
        return None
    for xml in node.xml:
        if local_name(xml.tag).lower() == _PAPERS_SPELLING.lower():
            xml.tag = f"{{{TEMPORAL}}}LowerBoundExecutionTime"
    children = node.children(dict.fromkeys(fields, TEMPORAL))
    for name in fields:
        children.require(name, "add it, in seconds")
    values = {
        field: children.value(name, _step if name == "IncrementStep" else _seconds)
        for name, field in fields.items()
    }
    return None if None in values.values() else values


def _deadline(node: Node) -> int | datetime:
    if not re.match(r"\d{4}-\d\d-|\d{8}T", text := trimmed(node)):
        return _seconds(node)
    mend = "write seconds from submission, or a time such as 2030-06-01T18:00:00+02:00"
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise Invalid(f"{shown(text)!r} is not an ISO 8601 time", mend) from None
    if moment.utcoffset() is None:
        raise Invalid(f"{text} has no offset from UTC, so it is another time on each machine", mend)
    if not 1970 < moment.year < 9999:
        raise Invalid(f"the year {moment.year} is out of range", mend)
    return moment


def _step(node: Node) -> int:
    """Of a range, the least whole second."""
    if not len(node.xml):
        return whole(1, MAX_SECONDS)(node)
    allowed = range_value(node)
    firsts = (max(1, math.ceil(min(max(each.low, 0), MAX_SECONDS))) for each in allowed.intervals)
    steps = [step for first in firsts for step in (first, first + 1) if step in allowed]
    if not steps:
        raise Invalid("allows no whole number of seconds", "allow a step of at least 1")
    return parse_whole(str(min(steps)), 1, MAX_SECONDS)
