"""The part of a sweep or a flow that is to run again."""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise

from ..frozen import replace
from ..model.errors import refusal
from ..model.flow import Flow
from ..model.flow_order import Mark, Named, Serial, Step, flow_name, names_in, parse_order
from ..model.job import Job
from ..model.rules import rules_of
from ..model.sweep import Sweep
from .request import Selection, SubmitRequest


def selected(request: SubmitRequest, chosen: Mapping[int, Sequence[int]]) -> SubmitRequest:
    """Returns the request for only these stages, by their places, and of a sweep only these members."""
    job, before = request.job, request.selection
    if not isinstance(job, Flow):
        return replace(request, selection=Selection(members=(tuple(chosen[0]),)))
    names = [flow_name(each.name or "") for each in job.jobs]
    order, places = parse_order(job.order), {name: place for place, name in enumerate(names)}
    wanted = [names[place] for place in sorted(chosen)]
    # The jobs that their handlers start come along, and stay out of the order.
    started: set[str] = set()
    for name in (waiting := list(wanted)):
        for other in _named_by(job.jobs[places[name]], "start", "replace") - started:
            started.add(other)
            waiting.append(other)
    kept = {*wanted, *started}
    for name in kept:
        if missing := _named_by(job.jobs[places[name]], "terminate", "complete", "restart") - kept:
            cause = f"a handler of {name!r} acts on {min(missing)!r}, which would not run again"
            raise refusal(cause, "resubmit the whole flow")
    in_order = {each.name for each in names_in(order)}
    alone = [_quoted(name) for name in wanted if name not in in_order and name not in started]
    text = " || ".join(filter(None, [_order_of(order, kept), *alone]))
    own = sorted(map(places.__getitem__, kept))
    selection = Selection(
        numbers=tuple(map(before.number_of, own)),
        members=tuple(tuple(chosen.get(place, ())) if names[place] not in started else () for place in own),
    )
    flow = replace(job, jobs=[job.jobs[place] for place in own], order=text)
    return replace(request, job=flow, selection=selection)


def _named_by(stage: Job | Sweep, *verbs: str) -> set[str]:
    rules = rules_of(stage[0] if isinstance(stage, Sweep) else stage)
    return {each.job for rule in rules for each in rule.handlers if each.job and each.verb in verbs}


def _order_of(step: Step, kept: Collection[str]) -> str:
    """The text of JobsFlow with only these jobs; empty if it has none of them."""
    if isinstance(step, Named):
        return _quoted(step.name) if step.name in kept else ""
    parts = [(at, text) for at, each in enumerate(step.steps) if (text := _order_of(each, kept))]
    if len(parts) < 2:
        return parts[0][1] if parts else ""
    whole = parts[0][1]
    for (before, _), (at, text) in pairwise(parts):
        whole += f" {_mark(step.marks[before:at]) if isinstance(step, Serial) else '||'} {text}"
    return f"({whole})"


def _mark(marks: Sequence[Mark]) -> Mark:
    """Between two jobs, of all that stood between them."""
    return ";;" if ";;" in marks else ";"


def _quoted(name: str) -> str:
    return name if '"' in name else f'"{name}"'
