"""AllEvents."""

from collections.abc import Callable, Collection

from ...model.rules import check_event, event_rules, has_too_many
from ...model.temporal import Event
from ...model.vocabulary import TEMPORAL
from .nodes import Children, Node, read_value


def read_events(description: Children, own: str, names: Collection[str]) -> list[Event]:
    """`names` are those of the jobs in the document, `own` among them."""
    nodes = description.inside("AllEvents", {"Event": TEMPORAL}).named("Event")
    if not nodes or has_too_many(nodes):
        return []
    rules, events = event_rules(own, names), []
    for number, node in enumerate(nodes):
        children = node.children(dict.fromkeys(rules, TEMPORAL))
        check_event(node, children.named("MessageEvent"), children.named("EventHandler"))
        events.append(Event(*(_texts(children.named(name), rule, number) for name, rule in rules.items())))
    return events


def _texts(nodes: list[Node], rule: Callable[[str], str], event: int) -> list[str]:
    texts: list[str] = []
    for node in nodes:
        if text := read_value(node, lambda node: rule(node.text()), f"{event}.{len(texts)}"):
            texts.append(text)
    return texts
