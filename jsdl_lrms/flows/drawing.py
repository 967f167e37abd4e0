"""A flow as a tree, and as Mermaid text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..model.flow_order import Named, Serial, Step, flow_name, parse_order
from .graph import Graph, Node, Role

_Branch = tuple[str, int | None, Sequence["_Branch"]]
_DEEPEST = 60
_WORK = {
    Role.JOB: "{}",
    Role.SPARE: "{} again",
    Role.IN: "stage in for {}",
    Role.OUT: "stage out for {}",
    Role.JOIN: "join",
    Role.JUDGE: "was {} lost?",
    Role.TIMER: "is {} late?",
    Role.CALL: "is {} needed?",
    Role.CHOICE: "may what follows {} run?",
}


def tree(graph: Graph, names: Sequence[str]) -> list[tuple[str, int | None]]:
    """Lines of text, each with the place of the job that it stands for."""
    places = {flow_name(name): place for place, name in enumerate(names)}
    calls, drawn = defaultdict(list), set[int]()
    for call in graph.calls:
        calls[call.caller].append(call)

    def of_job(place: int, word: str = "", depth: int = 0) -> _Branch:
        own = [] if place in drawn or depth > _DEEPEST else calls[place]
        drawn.add(place)
        below = [of_job(each.callee, "or " if each.replaces else "starts ", depth + 1) for each in own]
        return word + flow_name(names[place])[:40], place, below

    def of_step(step: Step) -> _Branch:
        if isinstance(step, Named):
            return of_job(places[step.name])
        return "in order" if isinstance(step, Serial) else "together", None, list(map(of_step, step.steps))

    return list(_lines(of_step(parse_order(graph.order)) if graph.order else of_job(0), "", ""))


def gates(graph: Graph, names: Sequence[str]) -> list[str]:
    """A line for each of the scheduler's jobs that is not one of the flow's."""
    labels = _labels(graph, names)

    def line(node: Node) -> str:
        parents = [labels.get(key, key) for key in node.parents]
        after = f"{len(parents)} jobs" if len(parents) > 3 else ", ".join(f"'{each}'" for each in parents)
        when = f"after {after}" if after else "from the start"
        if node.starts_with:
            when = f"beside '{labels[node.starts_with]}'"
        kind = "gate" if node.is_gate else "spare" if node.role is Role.SPARE else "transfer job"
        return f"{kind} '{labels[node.key]}' {when}{'; it may wait as it runs' if node.watches else ''}"

    return [line(node) for node in graph.nodes if node.role is not Role.JOB]


def mermaid(graph: Graph, names: Sequence[str]) -> str:
    """Solid arrows need success, and dotted ones only an end. Gates are hexagons."""
    labels, lines = _labels(graph, names), ["flowchart TD"]
    for node in graph.nodes:
        text = "".join(
            each if each.isalnum() or each in " ?" else f"#{ord(each)};" for each in labels[node.key]
        )
        lines.append(f'    {node.key}{{{{"{text}"}}}}' if node.is_gate else f'    {node.key}["{text}"]')
    for node in graph.nodes:
        lines += [f"    {key} --> {node.key}" for key in node.needs]
        lines += [f"    {key} -.-> {node.key}" for key in (*node.follows, *node.watches)]
    return "\n".join(lines)


def _labels(graph: Graph, names: Sequence[str]) -> dict[str, str]:
    return {node.key: _WORK[node.role].format(flow_name(names[node.job or 0])) for node in graph.nodes}


def _lines(branch: _Branch, first: str, rest: str) -> Iterator[tuple[str, int | None]]:
    text, place, below = branch
    yield first + text, place
    for number, inner in enumerate(below, 1):
        fork, stem = ("`- ", "   ") if number == len(below) else ("|- ", "|  ")
        yield from _lines(inner, rest + fork, rest + stem)
