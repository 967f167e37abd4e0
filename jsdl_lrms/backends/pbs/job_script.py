"""PBS's options for a job script. One that was written for PBS asks for its chunks in its own words."""

import re
from collections.abc import Iterator, Sequence

from ...frozen import replace
from ...model.plan import Note, Plan
from ...model.report import Fate
from ..base import Directive
from .chunks import Chunk, select

_OF_THE_SHAPE = re.compile(r"-l (select|place)=([\w.:=+-]*)", re.ASCII)


def chunk_for_each_task(plan: Plan) -> bool:
    """Whether the script leaves its tasks free to lie anywhere, and asks for nothing on each host."""
    tasks, amounts, placement = plan.tasks, plan.amounts, plan.placement
    if not tasks or not tasks.count or tasks.nodes or tasks.per_node or tasks.cpus_per_node:
        return False
    by_host = (amounts.memory_per_node, amounts.gpus_per_node, amounts.total_gpus, amounts.host_resources)
    return plan.site.resource_style == "chunks" and not any((*by_host, placement.exclusive, placement.hosts))


def own_shape(plan: Plan, chunks: Sequence[Chunk], because: tuple[str, ...]) -> Iterator[Directive]:
    """Leaves out what the script left out, so that the site's defaults apply as they do for qsub."""
    stated = {found[1]: found[2] for found in map(_OF_THE_SHAPE.fullmatch, plan.placement.options) if found}
    if (tasks := plan.tasks) and not tasks.count:
        chunks = [
            replace(
                chunk,
                cpus=tasks.cpus_per_node or 0,
                processes=tasks.per_node or 0,
                threads=tasks.threads or 0,
            )
            for chunk in chunks
        ]
    place = stated.get("place", "scatter" if tasks and tasks.nodes and tasks.nodes.least > 1 else "")
    if plan.placement.exclusive and "excl" not in place:
        place = f"{place}:exclhost".lstrip(":")
    if "select" in stated:
        yield Directive("-l", f"select={stated['select']}", ("SchedulerOption",))
    elif place or select(chunks) != "1" or (tasks and tasks.nodes):
        yield Directive("-l", f"select={select(chunks)}", because)
    if place:
        yield Directive("-l", f"place={place}", ("SchedulerOption", "ExclusiveExecution"))


def shape_notes(plan: Plan) -> Iterator[Note]:
    for place, text in enumerate(plan.placement.options if plan.has_own_script else ()):
        if text.startswith("-l select=") and plan.amounts.memory_per_node:
            cause, mend = "its chunks differ, so one memory cannot be set for all", "change it in the script"
            yield Note("SchedulerOption", Fate.REFUSED, cause, mend, str(place))
        elif _OF_THE_SHAPE.fullmatch(text):
            yield Note("SchedulerOption", Fate.SCHEDULER, "PBS places the chunks", of=str(place))


def without_shape_options(plan: Plan) -> Plan:
    """The options that `own_shape` has used are left blank, so that the others keep their places."""
    options = tuple("" if _OF_THE_SHAPE.fullmatch(text) else text for text in plan.placement.options)
    return replace(plan, placement=replace(plan.placement, options=options))


def listed_variables(plan: Plan) -> list[str]:
    """The variables of the script's -v, which a site's hooks may read. qsub garbles any but plain values."""
    variables = plan.command.environment.items() if plan.has_own_script else ()
    listed = (f"{name}={text}" for name, text in variables if not name.startswith("JSDL_"))
    return [each for each in listed if re.fullmatch(r"\w+=[\w./:+@-]+", each, re.ASCII)]
