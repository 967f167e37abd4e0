"""Match: the part of XPath that picks a node. No XPath engine sees it, so it can call nothing."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from lxml import etree

from ...model.findings import Invalid, shown
from .nodes import local_name, namespace_of

SWEEP = "http://schemas.ogf.org/jsdl/2009/03/sweep"
DRAFT = "http://schemas.ogf.org/jsdl/2007/01/jsdl-sweep"
SWEEP_TAGS = (f"{{{SWEEP}}}Sweep", f"{{{DRAFT}}}Sweep")
MAX_VISITS = 500_000
Xml = etree._Element
_NAME = r"(?:(?:[^\W\d][\w.-]*|\*):)?(?:[^\W\d][\w.-]*|\*)"
_STEP = re.compile(rf"\s*(//?)\s*(text\(\)|@?{_NAME})")
_PREDICATE = re.compile(
    rf"""\s*\[\s*(?:(?:position\(\)\s*=\s*)?(?P<place>[0-9]{{1,9}}|last\(\))"""
    rf"""|(?P<of>\.|text\(\)|local-name\(\)|@?{_NAME})\s*=\s*(?P<text>'[^']*'|"[^"]*"))\s*\]"""
)
_SUBSTRING = re.compile(r"(?:fn:)?substring\s*\((.*)\)", re.DOTALL)
_POSITION = re.compile(r"[0-9]{1,9}")
_FORMS = (
    "write a path such as //p:Argument[2] or //p:Environment[@name='N'], or substring(PATH, START, LENGTH)"
)


@dataclass(frozen=True)
class Found:
    xml: Xml
    attribute: str | None = None

    @property
    def text(self) -> str:
        return (self.xml.get(self.attribute) if self.attribute else self.xml.text) or ""


def split_substring(match: str) -> tuple[str, int | None, int | None]:
    """The path, and the start and length that substring() gives."""
    if not (call := _SUBSTRING.fullmatch(match)):
        return match, None, None
    path, numbers = call[1], list[int]()
    while len(numbers) < 2 and _POSITION.fullmatch(last := path.rpartition(",")[2].strip()):
        path, numbers = path.rpartition(",")[0], [int(last), *numbers]
    if not numbers or "," in path.rpartition("]")[2]:
        raise Invalid(f"the start and length in {shown(match)!r} are not whole numbers", _FORMS)
    return path.strip(), numbers[0], numbers[1] if numbers[1:] else None


class Finder:
    """Searches a document outside its Sweep elements. A name with no prefix may be in any namespace."""

    def __init__(self, root: Xml) -> None:
        self._root, self._visits = root, 0
        self._order = {xml: place for place, xml in enumerate(self._walk(root))}

    def find(self, path: str, prefixes: Mapping[str, str]) -> list[Found]:
        text = path if path.startswith("/") else f"/{path}"
        # None is the document itself, whose only child is the root.
        nodes: list[Xml | None] = [None]
        position = 0
        while step := _STEP.match(text, position):
            position, name = step.end(), step[2]
            nodes = self._with_descendants(nodes) if step[1] == "//" else nodes
            if name == "text()" or name.startswith("@"):
                if position < len(text):
                    break
                return [each for xml in nodes if xml is not None for each in _leaves(xml, name, prefixes)]
            families = [self._named(self._children(xml), name, prefixes) for xml in nodes]
            while predicate := _PREDICATE.match(text, position):
                position = predicate.end()
                self._spend(1)
                families = [self._chosen(family, predicate, prefixes) for family in families if family]
            nodes = [*sorted((xml for family in families for xml in family), key=self._order.__getitem__)]
            if position == len(text):
                return [Found(xml) for xml in nodes if xml is not None]
        raise Invalid(f"cannot be read from {shown(text[position:].strip() or text)!r} on", _FORMS)

    def _children(self, xml: Xml | None) -> Iterable[Xml]:
        return [self._root] if xml is None else [each for each in xml if each.tag not in SWEEP_TAGS]

    def _walk(self, xml: Xml) -> Iterator[Xml]:
        yield xml
        for child in self._children(xml):
            yield from self._walk(child)

    def _with_descendants(self, nodes: list[Xml | None]) -> list[Xml | None]:
        found: dict[Xml | None, None] = {}
        for xml in nodes:
            if xml not in found:
                found |= dict.fromkeys([xml, *self._walk(self._root if xml is None else xml)])
        self._spend(len(found))
        return list(found)

    def _named(self, nodes: Iterable[Xml], name: str, prefixes: Mapping[str, str]) -> list[Xml]:
        nodes = list(nodes)
        self._spend(len(nodes) + 1)
        return [xml for xml in nodes if _is_named(xml.tag, name, prefixes)]

    def _chosen(self, family: list[Xml], predicate: re.Match[str], prefixes: Mapping[str, str]) -> list[Xml]:
        self._spend(len(family))
        if predicate["place"] == "last()":
            return family[-1:]
        if predicate["place"]:
            return family[int(predicate["place"]) - 1 : int(predicate["place"])]
        return [
            xml for xml in family if predicate["text"][1:-1] in self._texts(xml, predicate["of"], prefixes)
        ]

    def _texts(self, xml: Xml, of: str, prefixes: Mapping[str, str]) -> list[str]:
        if of == "local-name()":
            return [local_name(xml.tag)]
        if of in (".", "text()") or of.startswith("@"):
            texts = [each.text for each in _leaves(xml, of, prefixes)]
        else:
            texts = [child.text or "" for child in self._named(xml, of, prefixes)]
        self._spend(len(xml.attrib) + sum(map(len, texts)) // 1000)
        return texts

    def _spend(self, visits: int) -> None:
        self._visits += visits
        if self._visits > MAX_VISITS:
            cause = f"the document's searches pass the limit of {MAX_VISITS:,} steps"
            raise Invalid(cause, "write each path from the root, with no //")


def _leaves(xml: Xml, name: str, prefixes: Mapping[str, str]) -> Iterator[Found]:
    if name.startswith("@"):
        yield from (Found(xml, str(key)) for key in xml.attrib if _is_named(key, name[1:], prefixes))
    elif not len(xml):
        yield Found(xml)


def _is_named(tag: object, name: str, prefixes: Mapping[str, str]) -> bool:
    prefix, _, local = name.rpartition(":")
    if prefix not in ("", "*", *prefixes):
        raise Invalid(f"the prefix {shown(prefix)} is not bound", "add a NamespaceBinding for it")
    return local in ("*", local_name(tag)) and prefixes.get(prefix) in (None, namespace_of(tag))
