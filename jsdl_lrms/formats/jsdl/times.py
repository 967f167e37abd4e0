"""The times of the temporal extension, which stand under Resources."""

import math
from collections.abc import Mapping
from typing import Any

from ...model.findings import Invalid
from ...model.temporal import ExecutionIncrementStep, ExecutionTimes
from ...model.values import RULES
from ...model.vocabulary import EXECUTION_STEPS, EXECUTION_TIMES, MAX_SECONDS, TEMPORAL, TIMES
from .nodes import Children, Node, local_name
from .ranges import range_value

TIME_CHILDREN = dict.fromkeys((*TIMES, "ExecutionTimes", "ExecutionIncrementStep"), TEMPORAL)
_PAPERS_SPELLING = "LowerBoundExecutioTime"


def read_times(children: Children) -> dict[str, Any]:
    """The fields of `Resources` that these elements set."""
    times = children.fields(TIMES)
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
        field: children.value(name, _step if name == "IncrementStep" else Node.value)
        for name, field in fields.items()
    }
    return None if None in values.values() else values


def _step(node: Node) -> object:
    """Of a range, the least whole second."""
    if not len(node.xml):
        return node.value()
    allowed = range_value(node)
    firsts = (max(1, math.ceil(min(max(each.low, 0), MAX_SECONDS))) for each in allowed.intervals)
    steps = [step for first in firsts for step in (first, first + 1) if step in allowed]
    if not steps:
        raise Invalid("allows no whole number of seconds", "allow a step of at least 1")
    return RULES[node.name](str(min(steps)))
