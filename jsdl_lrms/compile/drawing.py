"""A flow as a tree, and as Mermaid text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..model.flow_order import Named, Serial, Step, flow_name, parse_order
from ..model.graph import TRANSFERS, Node, Outline, Role

_Branch = tuple[str, int | None, Sequence["_Branch"]]
_DEEPEST = 60
_WORK = {
    Role.MAIN: "{}",
    Role.RETRY: "{} again",
    Role.STAGE_IN: "stage in for {}",
    Role.STAGE_OUT: "stage out for {}",
    Role.JOIN: "join",
    Role.HANDLER: "is {} to run again?",
    Role.TIMER: "is {} late?",
    Role.START: "is {} needed?",
    Role.CHOICE: "may what follows {} run?",
}


def tree(outline: Outline) -> list[tuple[str, int | None]]:
    """Returns lines of text, each with the place of the stage that it stands for."""
    places = {flow_name(name): place for place, name in enumerate(outline.names)}
    calls, drawn = defaultdict(list), set[int]()
    for call in outline.calls:
        calls[call.caller].append(call)

    def of_stage(place: int, word: str = "", depth: int = 0) -> _Branch:
        own = [] if place in drawn or depth > _DEEPEST else calls[place]
        drawn.add(place)
        below = [of_stage(each.callee, "or " if each.replaces else "starts ", depth + 1) for each in own]
        return word + flow_name(outline.names[place])[:40], place, below

    def of_step(step: Step, word: str = "") -> _Branch:
        if isinstance(step, Named):
            return of_stage(places[step.name], word)
        if isinstance(step, Serial):
            words = ["", *("in any case " if mark == ";;" else "" for mark in step.marks)]
            return f"{word}in order", None, list(map(of_step, step.steps, words))
        return f"{word}together", None, list(map(of_step, step.steps))

    return list(_lines(of_step(parse_order(outline.order)) if outline.order else of_stage(0), "", ""))


def extra_jobs(nodes: Sequence[Node], names: Sequence[str]) -> list[str]:
    """Returns a line for each of the scheduler's jobs that is not one of the user's."""
    labels = _labels(nodes, names)

    def line(node: Node) -> str:
        # A failure handler needs the one before it only as its retry does.
        keys = node.follows if node.role is Role.HANDLER else node.parents
        parents = [labels.get(key, key) for key in keys]
        after = f"{len(parents)} jobs" if len(parents) > 3 else ", ".join(f"'{each}'" for each in parents)
        when = f"after {after}" if after else "from the start"
        if node.starts_with:
            when = f"beside '{labels[node.starts_with]}'"
        waits = "; it may wait as it runs" if node.watches else ""
        return f"{kind_of(node)} '{labels[node.key]}' {when}{waits}"

    return [line(node) for node in nodes if node.role is not Role.MAIN]


def kind_of(node: Node) -> str:
    return "control job" if node.is_control else "transfer job" if node.role in TRANSFERS else "retry job"


def mermaid(nodes: Sequence[Node], names: Sequence[str]) -> list[str]:
    """Returns the graph's lines. Solid arrows need success, dotted ones an end. Control jobs are hexagons."""
    labels, lines = _labels(nodes, names), ["flowchart TD"]
    for node in nodes:
        text = "".join(
            each if each.isalnum() or each in " ?" else f"#{ord(each)};" for each in labels[node.key]
        )
        lines.append(f'    {node.key}{{{{"{text}"}}}}' if node.is_control else f'    {node.key}["{text}"]')
    for node in nodes:
        lines += [f"    {key} --> {node.key}" for key in node.needs]
        lines += [f"    {key} -.-> {node.key}" for key in (*node.follows, *node.watches)]
    return lines


def _labels(nodes: Sequence[Node], names: Sequence[str]) -> dict[str, str]:
    return {node.key: _WORK[node.role].format(flow_name(names[node.stage])) for node in nodes}


def _lines(branch: _Branch, first: str, rest: str) -> Iterator[tuple[str, int | None]]:
    text, place, below = branch
    yield first + text, place
    for number, inner in enumerate(below, 1):
        fork, stem = ("`- ", "   ") if number == len(below) else ("|- ", "|  ")
        yield from _lines(inner, rest + fork, rest + stem)
