"""ARC's QueueName, alone or in a CandidateTarget."""

from ....model.findings import Invalid
from ..nodes import Children, Node
from .namespaces import ARC

_QUEUE = {"QueueName": ARC}
RESOURCES = _QUEUE | {"CandidateTarget": ARC}


def read_resources(children: Children) -> None:
    targets = children.inside("CandidateTarget", _QUEUE)
    for node in children.named("QueueName") + targets.named("QueueName"):
        node.read_as("Queue", _queue)


def _queue(node: Node) -> object:
    if (relation := node.attribute("require") or "eq") not in ("eq", "=", "=="):
        raise Invalid(
            "excludes a queue, which no scheduler here can do"
            if relation in ("ne", "!=")
            else 'has a require that is not "eq"',
            "name the queue to use",
        )
    return node.value("Queue")
