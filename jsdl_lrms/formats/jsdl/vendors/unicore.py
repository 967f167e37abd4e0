"""UNICORE's ResourceRequest: a site's resource, by Name and Value."""

from collections.abc import Callable

from ....model.ranges import Range
from ....model.vocabulary import MAX_SECONDS
from ..nodes import Children, Invalid, Node, did_you_mean, shown
from ..values import boolean, whole, word
from .namespaces import UNICORE

RESOURCES = {"ResourceRequest": UNICORE}
_PARTS = dict.fromkeys(("Name", "Value"), UNICORE)


def _count(node: Node) -> Range:
    return Range.exact(whole(1)(node))


# The names that UNICORE itself defines. A site could add any other, with a meaning of its own.
_MEANINGS: dict[str, tuple[str, Callable[[Node], object]]] = {
    "Queue": ("Queue", word),
    "Project": ("JobProject", word),
    "QoS": ("QoS", word),
    "Reservation": ("Reservation", word),
    "NodeConstraints": ("Constraint", word),
    "Runtime": ("WallTime", whole(1, MAX_SECONDS)),
    "Nodes": ("TotalResourceCount", _count),
    "CPUsPerNode": ("IndividualCPUCount", _count),
    "TotalCPUs": ("TotalCPUCount", _count),
    "GPUsPerNode": ("IndividualGPUCount", whole(0)),
    "Exclusive": ("ExclusiveExecution", boolean),
}
_BY_LOWER_CASE = {name.lower(): meaning for name, meaning in _MEANINGS.items()}


def read_resources(children: Children) -> None:
    for request in children.named("ResourceRequest"):
        try:
            _read_request(request)
        except Invalid as invalid:
            request.refuse(invalid.cause, invalid.mend)


def _read_request(request: Node) -> None:
    parts = request.children(_PARTS)
    name_node, value_node = parts.only("Name"), parts.only("Value")
    if not (name_node and value_node):
        raise Invalid("needs both a Name and a Value")
    name = word(name_node)
    if request.reading.ignores(name):
        request.record(name, unused="ignored, as asked")
    elif meaning := _BY_LOWER_CASE.get(name.lower()):
        request.stands_for(meaning[0], meaning[1](value_node))
    else:
        without = f"to run without it, pass --ignore {shown(name)}"
        hint = did_you_mean(name, _MEANINGS)
        raise Invalid(
            f"asks for {shown(name)}, which has no meaning outside its site",
            f"{hint} Or, {without}" if hint else without,
        )
