"""From bytes to a job."""

import os
from collections.abc import Collection
from pathlib import Path

from lxml import etree

from ..model.errors import Fault, Refused
from ..model.job import Job
from ..model.vocabulary import CORE
from .core import read_definition
from .dialects import standard_namespace
from .nodes import Node, Reading, local_name, namespace_of

MOST_BYTES = 4 * 2**20


def load(path: str | os.PathLike[str], *, strict: bool = False, ignore: Collection[str] = ()) -> Job:
    """Reads a JSDL file, or raises `Refused` with all its faults.

    `strict` refuses deviations that are otherwise warnings. `ignore` names elements to pass over.
    """
    return accepted(read(file_bytes(path), os.fspath(path), strict=strict, ignore=ignore))


def loads(document: str | bytes, *, strict: bool = False, ignore: Collection[str] = ()) -> Job:
    """Reads a JSDL document from memory, as `load` does from a file."""
    return accepted(read(document, "<document>", strict=strict, ignore=ignore))


def accepted(job: Job) -> Job:
    if job._source and job._source.faults:
        raise Refused(*sorted(job._source.faults, key=lambda fault: fault.line or 0))
    return job


def file_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(MOST_BYTES + 1)
    except OSError as error:
        raise Refused(Fault(file=os.fspath(path), cause=f"cannot be read: {error.strerror}")) from None


def read(
    document: str | bytes, file: str | None, *, strict: bool = False, ignore: Collection[str] = ()
) -> Job:
    """As much of the job as can be read. Its faults travel with it, for the planner to add its own."""
    names = [ignore] if isinstance(ignore, str) else ignore
    reading = Reading(file, strict, {name.rpartition(":")[2].lower() for name in names})
    job = read_definition(_definition(_parse(document, file), reading))
    object.__setattr__(job, "_source", reading.finish())
    return job


def _parse(document: str | bytes, file: str | None) -> etree._Element:
    def refused(cause: str, mend: str = "", line: int | None = 1) -> Refused:
        return Refused(Fault(file=file, line=line, cause=cause, mend=mend))

    data = document.encode(errors="surrogatepass") if isinstance(document, str) else document
    if len(data) > MOST_BYTES:
        raise refused(f"the document is larger than the limit of {MOST_BYTES // 2**20} MiB")
    parser = etree.XMLParser(
        encoding="utf-8" if isinstance(document, str) else None,
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise refused(f"this is not well-formed XML: {error.msg}", line=error.lineno or 1) from None
    if root.getroottree().docinfo.doctype:
        raise refused("a DOCTYPE is not allowed", "remove it, and write out any entities")
    return root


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
        definition.tolerate(
            f"is wrapped in {local_name(root.tag)}, of which nothing else is read", "unwrap it"
        )
    if definition.xml.tag != f"{{{CORE}}}JobDefinition":
        definition.tolerate(f"is written as {definition.xml.tag!s}", f"write JobDefinition, in {CORE}")
    reading.visited.append(definition)
    return definition
