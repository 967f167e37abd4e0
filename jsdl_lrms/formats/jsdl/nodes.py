"""Walking a document so that every element is either read or remarked on."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from lxml import etree

from ...model.findings import Findings, Invalid, Place, did_you_mean, nearest, shown
from ...model.source import Element, Source
from ...model.values import ABSENT_IF_EMPTY, RULES, boolean
from ...model.vocabulary import TEMPORAL
from .dialects import standard_namespace
from .staging_secrets import own_public_text, public_text
from .unread import judge

T = TypeVar("T")
# The children that an element may have, in schema order, each with its namespace.
Grammar = Mapping[str, str]
_NAME, _TAIL = attrgetter("name"), attrgetter("tail")


def local_name(tag: object) -> str:
    return str(tag).rpartition("}")[2]


def namespace_of(tag: object) -> str:
    return str(tag).rpartition("}")[0].removeprefix("{")


class Synonym(NamedTuple):
    """A vendor's element, the standard one that it stands for, and its value."""

    node: Node
    element: str
    value: object


@dataclass
class Reading(Findings):
    """The findings of one pass over one document."""

    ignored: Collection[str] = ()
    visited: list[Node] = field(default_factory=list)
    synonyms: list[Synonym] = field(default_factory=list)
    far_lines: Mapping[etree._Element, int | None] = field(default_factory=dict)
    # The names in `ignored` that were met.
    heeded: set[str] = field(default_factory=set)

    def ignores(self, name: str) -> bool:
        if is_ignored := name.lower() in self.ignored:
            self.heeded.add(name.lower())
        return is_ignored

    def afresh(self, lines: Mapping[etree._Element, int | None]) -> Reading:
        """A reading with the same options and no findings yet, whose elements stand on these lines."""
        return Reading(self.file, self.folder, self.strict, ignored=self.ignored, far_lines=lines)

    def point_out_near_misses(self, ignored: Iterable[str], root: etree._Element) -> None:
        """One call may serve many documents, so a name that this one lacks is not wrong in itself."""
        for name in ignored:
            if name.lower() in self.heeded:
                continue
            present = {local_name(xml.tag): xml for xml in reversed(list(root.iter()))}
            near = nearest(name, present)
            if near and near.lower() not in self.ignored:
                cause = f"is not ignored: --ignore names {name}, which this document lacks"
                Node(present[near], near, self).warn(cause, f"did you mean {near}?")

    def attached_to(self, model: T) -> T:
        object.__setattr__(model, "_source", self.finish())
        # Each node refers back to this, so only the garbage collector could free the document.
        self.visited, self.synonyms = [], []
        return model

    def finish(self) -> Source:
        for node in self.visited:
            for attribute in node.unread_attributes() if node._attributes else ():
                # The schema admits any attribute of another namespace.
                remark = node.tolerate if attribute in node.xml.attrib else node.warn
                remark(f"the attribute {attribute} is not known, and has no effect", "remove it")
        return super().finish()


class Node(Place):
    """An element, under the name that the standard gives it."""

    def __init__(self, xml: etree._Element, name: str, reading: Reading) -> None:
        self.findings = self.reading = reading
        self.name, self.line, self.written = name, reading.far_lines.get(xml, xml.sourceline), None
        self.xml, self._attributes = xml, dict(xml.items())

    def record_as(self, element: str, value: object = None, of: str | None = None) -> None:
        """Records a vendor's element, which shares the fate of the standard one."""
        text = self._content() if value is None else shown(str(value))
        written = None if element == self.name else self.name
        self.reading.elements.append(Element(element, self.line, text, of, written=written))

    def stands_for(self, element: str, value: object) -> None:
        self.reading.synonyms.append(Synonym(self, element, value))

    def read_as(self, element: str, parse: Callable[[Node], object] | None = None) -> None:
        try:
            self.stands_for(element, parse(self) if parse else self.value(element))
        except Invalid as invalid:
            self.refuse(invalid.cause, invalid.mend)

    def attribute(self, name: str, *also_standard: str) -> str | None:
        for key in self._attributes:
            if (spelling := local_name(key)).lower() == name.lower():
                if spelling not in (name, *also_standard):
                    self.tolerate(f"the attribute {spelling} is in the wrong letter case", f"write {name}")
                return self._attributes.pop(key).strip()
        return None

    def flag(self, attribute: str, *also_standard: str) -> bool:
        if (text := self.attribute(attribute, *also_standard)) is None:
            return False
        self.check_spelling(text, value := boolean(text))
        return value

    def unread_attributes(self) -> list[str]:
        return [local_name(key) for key in self._attributes if not key.endswith("chemaLocation")]

    def text(self) -> str:
        if len(self.xml):
            raise Invalid(
                f"holds the element {local_name(self.xml[0].tag)} where text belongs",
                "write < as &lt;, or put the text in a CDATA section",
            )
        return self.xml.text or ""

    def value(self, element: str | None = None) -> Any:
        """Its text, by the model's rule for it, or for the element that it stands for."""
        value = RULES[element or self.name](text := self.text())
        self.check_spelling(text.strip(), value)
        return value

    def loose_text(self, inner: Iterable[etree._Element] = ()) -> str:
        """The text around its children, which a caller that has listed them gives as `inner`."""
        return "".join(filter(None, (self.xml.text, *map(_TAIL, inner or self.xml)))).strip()

    def children(
        self, grammar: Grammar, *, requirements: bool = True, sequence: Sequence[str] | None = None
    ) -> Children:
        """Sorts the children by name. `requirements` says that an unknown one could matter to the job.

        Those in `sequence`, by default those of the first one's namespace, must come first and in order.
        """
        self.reading.sections.setdefault(self.name, self.line)
        inner = self.xml[:]
        if self.loose_text(inner):
            text = "".join(public_text(self.xml, deep=False)).strip()
            remark = self.refuse if requirements else self.warn
            remark(f"holds the stray text {shown(text)!r}", "remove it, or put it in an element")
        found: list[Node] = []
        placed: list[Node] = []
        for xml in inner:
            if node := self._known_child(xml, grammar):
                found.append(node)
                placed.append(node)
            elif (other := Node(xml, local_name(xml.tag), self.reading)).pass_over(
                self.name, grammar, requirements
            ):
                placed.append(other)
        self.reading.visited += found
        if len(placed) > 1:
            _check_order(placed, _of_first_namespace(grammar) if sequence is None else sequence)
        return Children(self, found).without_empty(ABSENT_IF_EMPTY)

    def _known_child(self, xml: etree._Element, grammar: Grammar) -> Node | None:
        braced, _, spelling = str(xml.tag).rpartition("}")
        namespace = braced[1:]
        name = spelling if spelling in grammar else {n.lower(): n for n in grammar}.get(spelling.lower())
        if name is None or (self.reading.ignored and self.reading.ignores(name)):
            return None
        # The temporal extension was published with no namespace.
        if grammar[name] == TEMPORAL:
            namespace = TEMPORAL
        if namespace and namespace != grammar[name] and not standard_namespace(namespace):
            return None
        node = Node(xml, name, self.reading)
        if spelling != name:
            node.tolerate(f"is spelled {spelling}", f"write {name}")
        if namespace != grammar[name]:
            node.tolerate(f"is in {namespace or 'no namespace'}", f"put it in {grammar[name]}")
        return node

    def pass_over(self, parent: str, grammar: Grammar, requirements: bool) -> bool:
        """Accounts for an element that is not read, and says whether that drew a warning.

        Its content is never shown, since it may be a credential.
        """
        if self.reading.ignores(self.name):
            self.record("", unused="ignored, as asked")
            return False
        cause, refused = judge(self.xml, parent, requirements)
        if not refused:
            self.warn(cause)
            self.record("", unused=cause)
            return True
        mend = f"to run without it, pass --ignore {self.name}"
        if hint := did_you_mean(self.name, grammar.keys() - {self.name}):
            mend = f"{hint} Or, {mend}"
        self.reading.add_fault(fault := self.fault(cause, mend))
        self.reading.elements.append(Element(self.name, self.line, "", refused=fault))
        return False

    def _content(self) -> str:
        """Only its own text: an element inside it may hold a credential."""
        return shown(" ".join(own_public_text(self.xml).split()))


def _of_first_namespace(grammar: Grammar) -> list[str]:
    first = next(iter(grammar.values()))
    return [name for name, namespace in grammar.items() if namespace == first]


def _check_order(nodes: list[Node], sequence: Sequence[str]) -> None:
    ranks = [sequence.index(name) if name in sequence else len(sequence) for name in map(_NAME, nodes)]
    for place in range(1, len(nodes)):
        if ranks[place] < ranks[place - 1]:
            nodes[place].tolerate("is out of order", f"put it before {nodes[place - 1].name}")
            return


class Children:
    """The known children of one element."""

    def __init__(self, parent: Node, nodes: list[Node]) -> None:
        self.parent, self.nodes = parent, nodes
        # Most of what a reader asks for is absent, so that is told without a search.
        self._names = set(map(_NAME, nodes))

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def has_any(self, names: Iterable[str]) -> bool:
        return not self._names.isdisjoint(names)

    def named(self, *names: str) -> list[Node]:
        return [] if self._names.isdisjoint(names) else [node for node in self.nodes if node.name in names]

    def only(self, name: str) -> Node | None:
        return only([node for node in self.nodes if node.name == name]) if name in self._names else None

    def inside(
        self, name: str, grammar: Grammar, *, requirements: bool = True, sequence: Sequence[str] | None = None
    ) -> Children:
        """The children of the child of this name; none if it is absent."""
        if name not in self._names or not (node := self.only(name)):
            return Children(self.parent, []) if self.nodes else self
        return node.children(grammar, requirements=requirements, sequence=sequence)

    def without_empty(self, names: Collection[str]) -> Children:
        """Those of these names that say nothing, as templates leave them, count as absent."""
        if self._names.isdisjoint(names):
            return self
        kept = []
        for node in self.nodes:
            attributes = {local_name(key) for key in node.xml.attrib} - {"nil"}
            if node.name not in names or attributes or len(node.xml) or node.loose_text():
                kept.append(node)
                continue
            node.attribute("nil")
            node.record_as_absent()
        return Children(self.parent, kept)

    def require(self, name: str, mend: str) -> None:
        if name not in self:
            self.parent.refuse(f"has no {name}", mend)

    def value(self, name: str, parse: Callable[[Node], Any] = Node.value, of: str | None = None) -> Any:
        return read_value(node, parse, of) if name in self._names and (node := self.only(name)) else None

    def fields(self, fields: Mapping[str, str], parse: Callable[[Node], Any] = Node.value) -> dict[str, Any]:
        """Reads those of these elements that are there. Each value goes under its element's field."""
        if self._names.isdisjoint(fields):
            return {}
        return {fields[name]: self.value(name, parse) for name in fields if name in self._names}

    def values(self, name: str, parse: Callable[[Node], Any] = Node.value) -> list[Any]:
        """Reads each element of this name. The report knows them by their places in the result."""
        values: list[Any] = []
        for node in self.named(name) if name in self._names else ():
            if (value := read_value(node, parse, str(len(values)))) is not None:
                values.append(value)
        return values

    def remarks(self, *names: str) -> None:
        """Accounts for elements that are only for people to read."""
        for node in self.named(*names):
            node.record(unused="for people to read")


def only(nodes: list[Node]) -> Node | None:
    for extra in nodes[1:]:
        first = f"the {nodes[0].name} of line {nodes[0].line}"
        extra.refuse(f"stands beside {first}, and only one may appear", "remove one")
    return nodes[0] if nodes else None


def read_value(node: Node, parse: Callable[[Node], T], of: str | None = None) -> T | None:
    try:
        value = parse(node)
    except Invalid as invalid:
        node.refuse(invalid.cause, invalid.mend, of)
        return None
    node.record(value if len(node.xml) else None, of)
    return value
