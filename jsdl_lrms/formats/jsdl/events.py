"""AllEvents."""

from collections.abc import Callable, Collection
from functools import partial

from ...model.flow_order import Malformed, flow_name
from ...model.rules import event_name, parse_condition, parse_handler
from ...model.temporal import Event
from ...model.vocabulary import TEMPORAL
from .nodes import Children, Invalid, Node, did_you_mean, read_value, shown
from .values import label

MAX_EVENTS = 100
_EVENT = dict.fromkeys(("MessageEvent", "Condition", "EventHandler"), TEMPORAL)
_HANDLERS = "terminate, complete, restart, start JOB, signal NAME, reduce time N, extend time N, or a JOB"


def read_events(description: Children, own: str, names: Collection[str]) -> list[Event]:
    """`names` are those of the jobs in the document, `own` among them."""
    nodes = description.inside("AllEvents", {"Event": TEMPORAL}).named("Event")
    if len(nodes) > MAX_EVENTS:
        nodes[MAX_EVENTS].refuse(f"is past the limit of {MAX_EVENTS} for one job")
        return []
    handler = partial(_handler, own=own, names=names)
    parsers: tuple[Callable[[str], object], ...] = (_message, parse_condition, handler)
    events = []
    for number, node in enumerate(nodes):
        children = node.children(_EVENT)
        children.require("MessageEvent", "say which event it is for")
        children.require("EventHandler", "say what to do")
        messages, conditions, handlers = (
            _texts(children.named(name), parse, number) for name, parse in zip(_EVENT, parsers, strict=True)
        )
        events.append(Event(messages=messages, conditions=conditions, handlers=handlers))
    return events


def _texts(nodes: list[Node], check: Callable[[str], object], event: int) -> list[str]:
    def parse(node: Node) -> str:
        text = flow_name(label(node))
        if not text.isprintable():
            raise Invalid(f"{shown(text)!r} holds an invisible character", "remove that")
        if not text:
            raise Invalid("is empty", "give it a value, or remove it")
        try:
            check(text)
        except Malformed as error:
            raise Invalid(shown(error.cause), error.mend) from None
        return text

    texts: list[str] = []
    for node in nodes:
        if text := read_value(node, parse, f"{event}.{len(texts)}"):
            texts.append(text)
    return texts


def _message(text: str) -> None:
    if not event_name(text):
        raise Invalid("names no event", "write one such as process failure")


def _handler(text: str, own: str, names: Collection[str]) -> None:
    if text in names and not _is_bare(text):
        raise Invalid(
            f"{shown(text)!r} is both a handler and a job's name", 'for the job, add "double quotes"'
        )
    handler = parse_handler(text)
    if handler.job is not None and handler.job not in names:
        verbs = ("terminate", "complete", "restart") if handler.verb == "replace" else ()
        cause = "is neither a handler nor the name of a job" if verbs else "is not the name of a job"
        hint = did_you_mean(handler.job, (*names, *verbs)) or f"the handlers are {_HANDLERS}"
        raise Invalid(f"{shown(handler.job)!r} {cause} in this document", hint)
    if handler.job == own and handler.verb in ("start", "replace"):
        raise Invalid("would start the job that has it", "write restart")


def _is_bare(text: str) -> bool:
    try:
        return parse_handler(text).verb == "replace"
    except Malformed:
        return False
