"""UNICORE's ResourceRequest: a site's resource, by Name and Value."""

from ....model.findings import Invalid, did_you_mean, shown
from ....model.ranges import Range
from ....model.values import whole, word
from ....model.vocabulary import RESOURCE_RANGES
from ..nodes import Children, Node
from .namespaces import UNICORE

RESOURCES = {"ResourceRequest": UNICORE}
_PARTS = dict.fromkeys(("Name", "Value"), UNICORE)
# The names that UNICORE itself defines. A site could add any other, with a meaning of its own.
_MEANINGS = {
    "Queue": "Queue",
    "Project": "JobProject",
    "QoS": "QoS",
    "Reservation": "Reservation",
    "NodeConstraints": "Constraint",
    "Runtime": "WallTime",
    "Nodes": "TotalResourceCount",
    "CPUsPerNode": "IndividualCPUCount",
    "TotalCPUs": "TotalCPUCount",
    "GPUsPerNode": "IndividualGPUCount",
    "Exclusive": "ExclusiveExecution",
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
    name = word(name_node.text())
    if request.reading.ignores(name):
        request.record(name, unused="ignored, as asked")
    elif (element := _BY_LOWER_CASE.get(name.lower(), "")) in RESOURCE_RANGES:
        request.stands_for(element, Range.exact(whole(1)(value_node.text())))
    elif element:
        request.stands_for(element, value_node.value(element))
    else:
        without = f"to run without it, pass --ignore {shown(name)}"
        hint = did_you_mean(name, _MEANINGS)
        raise Invalid(
            f"asks for {shown(name)}, which has no meaning outside its site",
            f"{hint} Or, {without}" if hint else without,
        )
