"""ApplicationJob, and the JobDescriptions beside it."""

from collections.abc import Iterator, Mapping

from ...model.errors import Refused
from ...model.flow import Flow
from ...model.flow_order import Malformed, flow_name, names_in, parse_order
from ...model.job import Job
from ...model.rules import rules_of
from ...model.vocabulary import CORE, TEMPORAL
from .core import DESCRIPTION, read_description
from .nodes import Node, Reading, did_you_mean, local_name, shown
from .values import word

MAX_JOBS = 5000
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
    for xml in [*node.xml, *(inner for each in node.xml for inner in each)]:
        if local_name(xml.tag) == "Sweep" and not node.reading.ignores("Sweep"):
            mend = "submit the sweep alone, and what follows it with --after"
            raise Refused(Node(xml, "Sweep", node.reading).fault("cannot be part of a flow", mend))
    definition = node.children(_DEFINITION, requirements=False, sequence=())
    definition.require("JobDescription", "describe each job in one")
    application = definition.inside("ApplicationJob", _APPLICATION)
    application.require("JobsFlow", "give the order of the jobs in one, such as a ; (b || c)")
    about = application.inside("ApplicationIdentification", _IDENTIFICATION, requirements=False, sequence=())
    descriptions = definition.named("JobDescription")
    if len(descriptions) > MAX_JOBS:
        descriptions[MAX_JOBS].refuse(f"is past the limit of {MAX_JOBS:,} in a flow", "use --after")
        return Flow(jobs=(), order="")
    named = _by_name(descriptions)
    jobs = {name: _job(description, named) for name, description in named.items()}
    order = application.only("JobsFlow")
    if order and not node.reading.faults:
        _check_order(order, named, jobs)
    for job in jobs.values():
        for fault in job._source.faults if job._source else ():
            node.reading.add_fault(fault)
    about.remarks("ApplicationName", "Description", *_ANNOTATIONS)
    name, description = about.only("ApplicationName"), about.named("Description")
    return Flow(
        jobs=list(jobs.values()),
        order=_text(order).strip(),
        name=_text(name).strip() or None,
        description="\n".join(_text(each).strip() for each in description) or None,
        annotations=[_text(each).strip() for each in about.named(*_ANNOTATIONS)],
        projects=about.without_empty("ApplicationProject").values("ApplicationProject", word),
    )


def _text(node: Node | None) -> str:
    return "".join(map(str, node.xml.itertext())) if node else ""


def _by_name(descriptions: list[Node]) -> dict[str, Node]:
    named: dict[str, Node] = {}
    for node in descriptions:
        found = (xml for section in node.xml for xml in section if local_name(xml.tag).lower() == "jobname")
        name = next((flow_name(xml.text or "") for xml in found), "")
        if not name:
            node.refuse("has no JobName, so the flow cannot name it", "add one, under JobIdentification")
        elif first := named.get(name):
            where = f"that of line {first.line}" if first.line else "another"
            node.refuse(f"has the JobName {shown(name)!r}, like {where}", "give each job its own")
        else:
            named[name] = node
    return named


def _job(description: Node, named: Mapping[str, Node]) -> Job:
    whole = description.reading
    reading = Reading(whole.file, whole.strict, whole.ignored, far_lines=whole.far_lines, heeded=whole.heeded)
    node = Node(description.xml, description.name, reading)
    job = read_description(node.children(DESCRIPTION, requirements=False), [], named)
    object.__setattr__(job, "_source", reading.finish())
    return job


def _check_order(node: Node, named: Mapping[str, Node], jobs: Mapping[str, Job]) -> None:
    if len(node.xml):
        node.refuse(f"holds the element {local_name(node.xml[0].tag)} where text belongs")
        return
    text = node.text()
    try:
        steps = list(names_in(parse_order(text)))
    except Malformed as error:
        _refuse_at(node, error)
        return
    flowing: set[str] = set()
    for step in steps:
        if step.name not in jobs:
            cause = f"no JobDescription has the JobName {shown(step.name)!r}"
            _refuse_at(node, Malformed(cause, did_you_mean(step.name, jobs), step.at))
        flowing.add(step.name)
    if not node.reading.faults:
        node.record()
        _check_use(flowing, named, jobs)


def _check_use(flowing: set[str], named: Mapping[str, Node], jobs: Mapping[str, Job]) -> None:
    reached, waiting = set(flowing), sorted(flowing)
    for name in waiting:
        for other in _started_by(jobs[name]):
            if other in flowing:
                cause = f"a handler of {shown(name)!r} starts {shown(other)!r}, which JobsFlow runs as well"
                named[name].refuse(cause, "take that job out of JobsFlow")
            elif other not in reached:
                reached.add(other)
                waiting.append(other)
    if not any(job._source and job._source.faults for job in jobs.values()):
        for name in named.keys() - reached:
            cause = f"{shown(name)!r} would never run: JobsFlow does not name it, and no handler starts it"
            named[name].refuse(cause, "name it in JobsFlow, or remove it")


def _started_by(job: Job) -> Iterator[str]:
    handlers = (handler for rule in rules_of(job) for handler in rule.handlers)
    return (handler.job for handler in handlers if handler.job and handler.verb in ("start", "replace"))


def _refuse_at(node: Node, error: Malformed) -> None:
    text = node.text()
    before = text[: error.at]
    place = Node(node.xml, node.name, node.reading)
    place.line = node.line and node.line + before.count("\n")
    place.refuse(f"at character {len(before.lstrip()) + 1}, {error.cause}", error.mend)
