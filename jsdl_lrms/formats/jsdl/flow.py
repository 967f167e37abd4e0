"""ApplicationJob, and the JobDescriptions beside it."""

from collections.abc import Collection

from ...model.checks import by_name, check_flow, has_too_many_jobs
from ...model.flow import Flow
from ...model.job import Job
from ...model.sweep import Sweep
from ...model.vocabulary import CORE, TEMPORAL
from .core import DESCRIPTION, read_description, written_name
from .nodes import Node, local_name, read_value
from .sweep import read_sweep
from .sweep_match import Xml
from .sweep_stages import alone, take_sweeps

_DEFINITION = {"ApplicationJob": TEMPORAL, "JobDescription": CORE}
_APPLICATION = dict.fromkeys(("ApplicationIdentification", "JobsFlow"), TEMPORAL)
_ANNOTATIONS = ("ApplicationAnnotation", "JobAnnotation")
_IDENTIFICATION = dict.fromkeys(
    ("ApplicationName", *_ANNOTATIONS, "ApplicationProject", "Description"), TEMPORAL
)


def is_flow(definition: Node) -> bool:
    return any(
        local_name(xml.tag).lower() == "applicationjob" and not definition.reading.ignores("ApplicationJob")
        for xml in definition.xml
    )


def read_flow(node: Node) -> Flow:
    """The ledger of `node` gets what is outside the JobDescriptions, and the faults of all."""
    node.attribute("id")
    sweeps = take_sweeps(node)
    definition = node.children(_DEFINITION, requirements=False, sequence=())
    definition.require("JobDescription", "describe each job in one")
    application = definition.inside("ApplicationJob", _APPLICATION)
    application.require("JobsFlow", "give the order of the jobs in one, such as a ; (b || c)")
    about = application.inside("ApplicationIdentification", _IDENTIFICATION, requirements=False, sequence=())
    descriptions = definition.named("JobDescription")
    if has_too_many_jobs(descriptions):
        return Flow(jobs=(), order="")
    numbers = by_name(descriptions, [written_name(each.xml) for each in descriptions])
    named = {name: descriptions[number] for name, number in numbers.items()}
    jobs = {name: _job(each, sweeps.get(each.xml, []), named) for name, each in named.items()}
    order = application.only("JobsFlow")
    if order and len(order.xml):
        read_value(order, Node.text)
    check_flow(order or node, _text(order), named, jobs)
    about.remarks("ApplicationName", "Description", *_ANNOTATIONS)
    name, description = about.only("ApplicationName"), about.named("Description")
    return Flow(
        jobs=list(jobs.values()),
        order=_text(order).strip(),
        name=_text(name).strip() or None,
        description="\n".join(_text(each).strip() for each in description) or None,
        annotations=[_text(each).strip() for each in about.named(*_ANNOTATIONS)],
        projects=about.values("ApplicationProject"),
    )


def _text(node: Node | None) -> str:
    return "".join(map(str, node.xml.itertext())) if node else ""


def _job(description: Node, sweeps: list[Xml], names: Collection[str]) -> Job | Sweep:
    whole = description.reading
    reading = whole.afresh(whole.far_lines)
    reading.heeded = whole.heeded
    if sweeps and (sweep := read_sweep(Node(alone(description.xml, sweeps), "JobDefinition", reading))):
        return sweep._among(tuple(names))
    node = Node(description.xml, description.name, reading)
    return reading.attached_to(read_description(node.children(DESCRIPTION, requirements=False), [], names))
