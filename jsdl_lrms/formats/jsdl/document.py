"""From bytes to a job."""

from collections.abc import Collection
from pathlib import Path
from typing import TypeVar

from lxml import etree

from ...model.errors import Refused, by_line
from ...model.flow import Flow
from ...model.job import Job
from ...model.sweep import Sweep
from ...model.vocabulary import CORE
from .core import read_definition
from .dialects import standard_namespace
from .flow import is_flow, read_flow
from .nodes import Node, Reading, local_name, namespace_of
from .parsing import MAX_BYTES_WITH_VALUES as MAX_BYTES_WITH_VALUES
from .parsing import parse
from .sweep import read_sweep

Read = TypeVar("Read", bound=Job | Sweep | Flow)


def accepted(job: Read) -> Read:
    if job._source and job._source.faults:
        raise Refused(*by_line(job._source.faults))
    return job


def read_any(
    document: str | bytes, file: str | None, *, strict: bool = False, ignore: Collection[str] = ()
) -> Job | Sweep | Flow:
    """As much as can be read. Its faults travel with it, for the planner to add its own."""
    names = [name.rpartition(":")[2] for name in ([ignore] if isinstance(ignore, str) else ignore)]
    root, far_lines = parse(document, file)
    folder = str(Path(file).absolute().parent) if file else None
    reading = Reading(file, folder, strict, ignored={name.lower() for name in names}, far_lines=far_lines)
    definition = _definition(root, reading)
    if is_flow(definition):
        read: Job | Flow = read_flow(definition)
    elif sweep := read_sweep(definition, ignored=names):
        return sweep
    else:
        read = read_definition(definition)
    reading.point_out_near_misses(names, root)
    return reading.attached_to(read)


def _definition(root: etree._Element, reading: Reading) -> Node:
    found = [
        Node(xml, "JobDefinition", reading)
        for xml in root.iter()
        if local_name(xml.tag).lower() == "jobdefinition"
        and (not namespace_of(xml.tag) or standard_namespace(namespace_of(xml.tag)))
    ]
    if not found:
        top = Node(root, local_name(root.tag), reading)
        raise Refused(top.fault("this is not a JSDL document", f"its root must be a JobDefinition in {CORE}"))
    if len(found) > 1:
        raise Refused(found[1].fault("is the second in this document", "put each job in a file of its own"))
    definition = found[0]
    if definition.xml is not root:
        definition.tolerate(f"is wrapped in {local_name(root.tag)}, which is not read", "unwrap it")
        for inner in (definition.xml, *definition.xml.iterancestors()):
            for xml in (*inner.itersiblings(preceding=True), *inner.itersiblings()):
                Node(xml, local_name(xml.tag), reading).pass_over("JSDL", {}, requirements=False)
    if definition.xml.tag != f"{{{CORE}}}JobDefinition":
        definition.tolerate(f"is written as {definition.xml.tag!s}", f"write JobDefinition, in {CORE}")
    reading.visited.append(definition)
    return definition
