"""Sweep elements (GFD.149, and its draft)."""

import posixpath
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import pairwise

from lxml import etree

from ...frozen import replace
from ...model.findings import Invalid
from ...model.job import Job
from ...model.source import Source
from ...model.sweep import Assignment, Loop, Markup, Steps, Sweep, Target, check_size
from ...model.vocabulary import CORE
from .core import read_definition, written_name
from .nodes import Children, Node, local_name, namespace_of, only
from .sweep_functions import read_function
from .sweep_match import DRAFT, SWEEP, SWEEP_TAGS, Finder, Xml, split_substring
from .sweep_slots import Slots

FILE_SWEEP = "http://schemas.ogf.org/jsdl/2009/03/file-sweep"
_FUNCTIONS = ("Values", "LoopInteger", "LoopDouble", "Loop")
# A token is replaced as a whole, whatever stands in for it where it is not swept.
_WHOLE = 2**31


class DocumentSweep(Sweep):
    """A sweep that was read. Its slots may be anywhere in the XML, so each member is read as a document."""

    def __init__(
        self, root: Node, slots: Slots, steps: Steps, document: str, ignored: Collection[str]
    ) -> None:
        reading = root.reading
        self.name = next(filter(None, map(written_name, root.xml)), None)
        self._slots, self._steps, self._paths = slots.settled(), steps, slots.unswept_paths()
        self._document, self._template = document, slots.template(reading.far_lines)
        self._own, self._reading = reading.finish(), reading.afresh({})
        self._ignored = [name for name in ignored if name.lower() not in reading.heeded]

    @cached_property
    def _source(self) -> Source:
        """Of the Sweep elements, with the first member's faults."""
        # What stands in a swept element before the sweep need not be a value at all.
        unfilled = {slot.name for slot in self._slots} if self._own.faults else ()
        first = (each for each in (self[0]._source or Source()).faults if each.element not in unfilled)
        return replace(self._own, faults=(*self._own.faults, *first))

    def _read(self, texts: Sequence[str]) -> Job:
        root, lines = self._template.filled(self._slots, texts)
        reading = self._reading.afresh(lines)
        reading.visited.append(node := Node(root, "JobDefinition", reading))
        job = read_definition(node, self._names)
        reading.point_out_near_misses(self._ignored, root)
        return reading.attached_to(job)


def read_sweep(root: Node, ignored: Collection[str] = ()) -> Sweep | None:
    """None for a plain document. It takes the Sweep elements out of the tree."""
    definition, reading = root.xml, root.reading
    places = [definition, *(xml for xml in definition if local_name(xml.tag).lower() == "jobdescription")]
    found = [xml for place in places for xml in place if xml.tag in SWEEP_TAGS]
    if not found or "sweep" in reading.ignored:
        return None
    document = etree.tostring(definition, encoding="unicode", with_tail=False)
    nodes = [Node(xml, "Sweep", reading) for xml in found]
    for node in nodes:
        if node.xml.getparent() is not definition:
            node.tolerate("stands inside JobDescription", "put it after that")
    # Each member reads the root for itself.
    reading.visited = [*nodes]
    reader = _Reader(definition)
    steps = Steps((), tuple(reader.steps(node, ()) for node in nodes))
    for xml in found:
        remove_sweep(xml)
    if reading.faults:
        # Reading stops at an element's fault, so an attribute that is unread may well be known.
        reading.visited = []
    else:
        try:
            check_size(reader.slots.all, steps)
        except Invalid as invalid:
            nodes[0].refuse(invalid.cause, invalid.mend)
    document = f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n'
    return DocumentSweep(root, reader.slots, Steps((), ()) if reading.faults else steps, document, ignored)


def remove_sweep(xml: Xml) -> None:
    # To move elements whose namespace is declared above them, lxml takes the square of their number in time.
    for values in list(xml.iter("{*}Values")):
        del values[:]
    next(xml.iterancestors()).remove(xml)


class _Reader:
    def __init__(self, definition: Xml) -> None:
        self.slots, self._finder = Slots(definition), Finder(definition)
        self._declared = definition.nsmap

    def steps(self, node: Node, outer: Sequence[Target]) -> Steps:
        namespace = namespace_of(node.xml.tag)
        children = node.children({"Assignment": namespace, "Sweep": namespace})
        children.require("Assignment", "add one")
        node.record("")
        assignments, taken = list[Assignment](), list(outer)
        for child in children.named("Assignment"):
            if not (assignment := self._assignment(child, namespace)):
                continue
            if assignments and (own := len(assignment.values)) != (first := len(assignments[0].values)):
                cause = f"has {own:,} values, but the first Assignment of its Sweep has {first:,}"
                child.refuse(cause, "make them equally long, or nest a Sweep to get every combination")
            taken = sorted([*taken, *assignment.targets], key=lambda each: (each.slot, each.start))
            if twice := next((b for a, b in pairwise(taken) if _overlap(a, b)), None):
                name = self.slots.all[twice.slot].name
                child.refuse(f"assigns to a part of {name} that is assigned already", "remove one of the two")
                taken = list(outer)
            assignments.append(assignment)
        # Beside a column, values with no name are that column's in other units.
        if not any(each.name for each in assignments):
            assignments = [
                replace(each, name=self.slots.label(each.targets[0])) if each.targets else each
                for each in assignments
            ]
        return Steps(tuple(assignments), tuple(self.steps(each, taken) for each in children.named("Sweep")))

    def _assignment(self, node: Node, namespace: str) -> Assignment | None:
        own = {"Parameter": DRAFT} if namespace == DRAFT else {"DocumentNode": SWEEP, "FileSweep": FILE_SWEEP}
        children = node.children(own | dict.fromkeys(_FUNCTIONS, f"{namespace}/functions"), sequence=())
        parameters, function = children.named(*own), only(children.named(*_FUNCTIONS))
        if not (parameters and function):
            node.refuse("lacks a part", "give it a DocumentNode or FileSweep, and Values or a loop")
            return None
        try:
            values = read_function(function)
        except Invalid as invalid:
            function.refuse(invalid.cause, invalid.mend)
            return None
        markup = not isinstance(values, Loop) and any(isinstance(value, Markup) for value in values)
        targets = [target for each in parameters for target in self._targets(each, markup)]
        return Assignment(tuple(targets), values, next(filter(None, map(self.slots.column, targets)), None))

    def _targets(self, node: Node, markup: bool) -> list[Target]:
        try:
            if node.name == "FileSweep":
                return self._tokens(node, markup)
            if node.name == "Parameter":
                declared = {**self._declared, **node.xml.nsmap}
                return [self._matched(node, {key: uri for key, uri in declared.items() if key}, markup)]
            children = node.children({"NamespaceBinding": SWEEP, "Match": SWEEP})
            bindings = children.named("NamespaceBinding")
            prefixes = {each.attribute("prefix") or "": each.attribute("ns") or "" for each in bindings}
            if "" in prefixes or not (match := children.only("Match")):
                raise Invalid("lacks a part", "give it a Match, and each NamespaceBinding an ns and a prefix")
            node = match
            return [self._matched(match, prefixes, markup)]
        except Invalid as invalid:
            node.refuse(invalid.cause, invalid.mend)
            return []

    def _matched(self, node: Node, prefixes: dict[str, str], markup: bool) -> Target:
        path, start, length = split_substring(node.text().strip())
        found = self._finder.find(path, prefixes)
        if not found:
            raise Invalid("picks nothing in the document", "check its names, positions and NamespaceBinding")
        if len(found) > 1:
            node.tolerate(f"picks {len(found)} nodes, and only the first is swept", "add a position, as [1]")
        first, size = found[0], len(found[0].text)
        if markup and (start is not None or first.attribute):
            raise Invalid("picks text, but a Value holds elements", "pick a whole element")
        if len(first.xml) and not (first.attribute or markup):
            cause = f"picks {local_name(first.xml.tag)}, which holds elements, not text"
            raise Invalid(cause, "pick the element inside it")
        if start is not None and not 1 <= start <= size:
            raise Invalid(f"starts at character {start} of a text of {size}", "positions count from 1")
        begin = (start or 1) - 1
        node.record()
        return Target(self.slots.of_node(first), begin, size if length is None else min(size, begin + length))

    def _tokens(self, node: Node, markup: bool) -> list[Target]:
        children = node.children({"TemplateFile": FILE_SWEEP, "FileToken": FILE_SWEEP})
        grammar = {"FileName": CORE, "FilesystemName": CORE}
        files = [_template(each.children(grammar)) for each in children.named("TemplateFile")]
        tokens = {each.attribute("value") or "": _default(each) for each in children.named("FileToken")}
        if not (files and tokens) or "" in tokens:
            raise Invalid("lacks a part", "give it a TemplateFile, and each FileToken a value")
        if markup:
            raise Invalid("takes text, but a Value holds elements", "put the Value in a CDATA section")
        node.record(f"{', '.join(tokens)} in {', '.join(files)}")
        return [
            Target(self.slots.of_token(file, token, default), 0, _WHOLE)
            for file in files
            for token, default in tokens.items()
        ]


def _default(token: Node) -> str | None:
    return token.xml.get("assignDefault") if token.attribute("assignDefault") is not None else None


def _template(children: Children) -> str:
    name = children.only("FileName")
    path = posixpath.normpath(name.value()) if name else "."
    if "FilesystemName" in children or path.split("/")[0] in ("", ".", ".."):
        cause = "a TemplateFile must have a FileName inside the working directory, and no FilesystemName"
        raise Invalid(cause, "each member fills in a copy of its own there: stage the file in")
    return path


def _overlap(left: Target, right: Target) -> bool:
    return left.slot == right.slot and (right.start < left.end or right.start == left.start)
