"""Which job of a flow each Sweep element sweeps."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy

from lxml import etree

from ...model.findings import Invalid
from .nodes import Node, local_name
from .sweep import remove_sweep
from .sweep_match import SWEEP_TAGS, Finder, Xml, split_substring

_MEND = "put it inside the JobDescription that it sweeps"


def take_sweeps(definition: Node) -> dict[Xml, list[Xml]]:
    """The Sweep elements of each JobDescription. It takes them out of the tree."""
    root, reading = definition.xml, definition.reading
    descriptions = [xml for xml in root if local_name(xml.tag).lower() == "jobdescription"]
    found = [xml for parent in (*descriptions, root) for xml in parent if xml.tag in SWEEP_TAGS]
    if not found or "sweep" in reading.ignored:
        return {}
    finder, sweeps = Finder(root), defaultdict(list)
    for xml in found:
        node, parent = Node(xml, "Sweep", reading), xml.getparent()
        try:
            owner = _owner(node, descriptions, finder) if parent is None or parent is root else parent
        except Invalid as invalid:
            node.refuse(invalid.cause, invalid.mend)
        else:
            _count_from(descriptions.index(owner) + 1, xml)
            sweeps[owner].append(deepcopy(xml))
        remove_sweep(xml)
    return sweeps


def alone(description: Xml, sweeps: Sequence[Xml]) -> Xml:
    """Moves a job and its sweeps into a JobDefinition of their own."""
    definition = next(description.iterancestors())
    root = etree.Element(definition.tag, nsmap=definition.nsmap)
    root.extend([description, *sweeps])
    return root


def _owner(sweep: Node, descriptions: Sequence[Xml], finder: Finder) -> Xml:
    """The only job in which its paths pick something, or else the job before it."""
    owners = set(descriptions)
    for match in _matches(sweep.xml):
        bindings = {each.get("prefix"): each.get("ns") for each in match.itersiblings(preceding=True)}
        prefixes = {key: str(uri) for key, uri in (match.nsmap | bindings).items() if key}
        if found := finder.find(split_substring((match.text or "").strip())[0], prefixes):
            owners &= {xml for each in found for xml in (each.xml, *each.xml.iterancestors())}
    if len(owners) == 1:
        return owners.pop()
    before = next((xml for xml in sweep.xml.itersiblings(preceding=True) if xml in descriptions), None)
    if before is None or before not in owners:
        raise Invalid("could sweep several jobs" if owners else "picks parts of different jobs", _MEND)
    if before is descriptions[-1]:
        sweep.warn("could sweep several jobs, and sweeps the last, which it follows", _MEND)
    return before


def _count_from(position: int, sweep: Xml) -> None:
    """By itself, the job at this position of the flow is the first."""
    for match in _matches(sweep):
        match.text = re.sub(rf"(JobDescription\s*)\[\s*{position}\s*\]", r"\1[1]", match.text or "")


def _matches(sweep: Xml) -> Iterator[Xml]:
    return sweep.iter("{*}Match", "{*}Parameter")
