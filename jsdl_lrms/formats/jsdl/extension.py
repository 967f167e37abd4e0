"""The elements of urn:jsdl-lrms:1, under Resources and, for Script, under Application."""

import base64
from typing import Any

from ...model.findings import Invalid
from ...model.ranges import spell
from ...model.script import Script, check_script
from ...model.values import RULES
from ...model.vocabulary import EXTENSION_LISTS, EXTENSION_VALUES, LRMS
from .nodes import Children, Node
from .ranges import range_value

EXTENSION_CHILDREN = dict.fromkeys((*EXTENSION_VALUES, *EXTENSION_LISTS), LRMS)
_NUMBERS = (
    *("WallTime", "IndividualGPUCount", "GPUsPerProcess", "TotalGPUCount", "ThreadsPerCore"),
    *("MemoryPerCPU", "MemoryPerGPU"),
)


def read_extension(children: Children) -> dict[str, Any]:
    """The fields of `Resources` that these elements set."""
    values = children.fields(EXTENSION_VALUES, _value)
    lists = {field: children.values(name) for name, field in EXTENSION_LISTS.items() if name in children}
    return {field: value for field, value in (values | lists).items() if value is not None}


def _value(node: Node) -> object:
    """A number may also be written like its neighbours, as an Exact."""
    if not (len(node.xml) and node.name in _NUMBERS):
        return node.value()
    first, *others = range_value(node).intervals
    if others or not first.is_point:
        raise Invalid("takes one number, not a range")
    node.tolerate("is written as a range", "write the number alone")
    return RULES[node.name](spell(first.low))


def read_script(children: Children) -> Script | None:
    if not (node := children.only("Script")):
        return None
    scheduler, shell, array, encoding = map(node.attribute, ("scheduler", "shell", "array", "encoding"))
    try:
        text = _decoded(node.text()) if encoding else node.text()
        script = check_script(Script(text=text, scheduler=scheduler or "", shell=shell, array=array))
    except Invalid as invalid:
        node.refuse(invalid.cause, invalid.mend)
        return None
    node.record(script.interpreter[0])
    return script


def _decoded(text: str) -> str:
    try:
        return base64.b64decode("".join(text.split()), validate=True).decode(errors="surrogateescape")
    except ValueError:
        raise Invalid("has an encoding, and is not in base64") from None
