"""ParallelApplication, the multi-level extension."""

from ...model.findings import Invalid
from ...model.job import Level, Parallel
from ...model.values import RULES
from ...model.vocabulary import APPLICATION_TYPES, PARALLEL
from .nodes import Node
from .ranges import range_value

_CHILDREN = dict.fromkeys(("ApplType", "Levels", "LevelDescription"), PARALLEL)
_LEVEL_CHILDREN = dict.fromkeys(("Parallelism", "Topology"), PARALLEL)


def read_parallel(node: Node) -> Parallel | None:
    node.attribute("name")
    children = node.children(_CHILDREN)
    children.require("ApplType", f"add one of {', '.join(APPLICATION_TYPES)}")
    children.require("Levels", "say how many levels there are")
    kind = children.value("ApplType")
    count = children.value("Levels")
    levels = _levels(children.named("LevelDescription"))
    if kind is None or count is None:
        return None
    if sorted(levels) != list(range(1, count + 1)):
        described = ", ".join(map(str, sorted(levels))) or "none"
        children.named("Levels")[0].refuse(
            f"says {count}, but the LevelDescription elements are of these levels: {described}",
            "describe each level once, counting from 1",
        )
        return None
    return Parallel(type=kind, levels=[levels[number] for number in sorted(levels)])


def _levels(nodes: list[Node]) -> dict[int, Level]:
    levels: dict[int, Level] = {}
    for node in nodes:
        try:
            malleable = node.flag("malleable")
            number = RULES["Levels"](node.attribute("level") or "1")
            if number in levels:
                raise Invalid(f"level {number} is described twice", 'give each its own level="..."')
        except Invalid as invalid:
            node.refuse(invalid.cause, invalid.mend)
            continue
        node.record(f"level {number}{', malleable' if malleable else ''}", of=str(number))
        children = node.children(_LEVEL_CHILDREN)
        levels[number] = Level(
            parallelism=children.value("Parallelism", range_value, str(number)),
            topology=children.value("Topology", of=str(number)) or "unrestricted",
            malleable=malleable,
        )
    return levels
