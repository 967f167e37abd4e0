"""The places in a document that a sweep assigns to, and the document with a member's texts in them."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import takewhile

from lxml import etree

from ...model.sweep import Markup, Slot, Use
from .nodes import local_name
from .sweep_match import Found, Xml

_USES = {
    **dict.fromkeys(("argument", "environment", "jobname", "description"), Use.TEXT),
    **dict.fromkeys(("executable", "input", "output", "error", "workingdirectory", "filename"), Use.PATH),
    "uri": Use.URI,
}


class Slots:
    def __init__(self, root: Xml) -> None:
        self._root = root
        self.all: list[Slot] = []
        self._numbers: dict[Found | tuple[str, str], int] = {}

    def of_node(self, found: Found) -> int:
        name = local_name(found.attribute or found.xml.tag)
        path = (found.xml, *takewhile(lambda xml: xml is not self._root, found.xml.iterancestors()))
        place = " ".join([name, *(f"{_name(xml)}[{_position(xml)}]" for xml in path)])
        return self._number(found, Slot(name, found.text, _use(found), place))

    def of_token(self, file: str, token: str, default: str | None) -> int:
        number = self._number((file, token), Slot(token, token, Use.TEXT, f"{token} in {file}", file))
        if default is not None and self.all[number].original == token:
            self.all[number] = replace(self.all[number], original=default)
        return number

    def unswept_paths(self) -> tuple[str, ...]:
        fixed = (found for xml in self._root.iter() if (found := Found(xml)) not in self._numbers)
        paths = (each.text for each in fixed if _USES.get(_name(each.xml)) in (Use.PATH, Use.URI))
        return (*paths, *(slot.file for slot in self.all if slot.file))

    def settled(self) -> tuple[Slot, ...]:
        """What an element's text is used for is not known where its attributes are swept too."""
        unsure = {each.xml for each in self._numbers if isinstance(each, Found) and each.attribute}
        return tuple(
            replace(slot, use=Use.PLAN) if isinstance(at, Found) and at.xml in unsure else slot
            for at, slot in zip(self._numbers, self.all, strict=True)
        )

    def filled(self, texts: Sequence[str]) -> Xml:
        root = deepcopy(self._root)
        copies = dict(zip(self._root.iter(), root.iter(), strict=True))
        for at, slot, text in zip(self._numbers, self.all, texts, strict=True):
            if isinstance(at, Found) and at.attribute:
                copies[at.xml].set(at.attribute, text)
            elif isinstance(at, Found) and text is not slot.original:
                _fill(copies[at.xml], text)
        return root

    def _number(self, at: Found | tuple[str, str], slot: Slot) -> int:
        if at not in self._numbers:
            self._numbers[at] = len(self.all)
            self.all.append(slot)
        return self._numbers[at]


def _fill(xml: Xml, text: str) -> None:
    if not isinstance(text, Markup):
        xml.text, xml[:] = text, []
        return
    value = etree.fromstring(text)
    for each in value.iter():
        each.sourceline = min(xml.sourceline or 0, 65535)  # type: ignore[misc]
    xml.text, xml[:] = value.text, list(value)


def _name(xml: Xml | None) -> str:
    return "" if xml is None else local_name(xml.tag).lower()


def _position(xml: Xml) -> int:
    return sum(each.tag == xml.tag for each in xml.itersiblings(preceding=True))


def _use(found: Found) -> Use:
    xml, name = found.xml, _name(found.xml)
    attributes = {local_name(key).lower(): str(value).strip() for key, value in xml.attrib.items()}
    if found.attribute or len(xml) or attributes.get("name") == "OMP_NUM_THREADS":
        return Use.PLAN
    # A program may be known by its name, and a file from beside the document is sent by its name.
    if name == "executable" or (name == "filename" and _comes_with_the_document(xml)):
        return Use.PLAN
    use = _USES.get(name, Use.PLAN)
    return Use.PATH if use is Use.TEXT and "filesystemname" in attributes else use


def _comes_with_the_document(file_name: Xml) -> bool:
    ends = [*file_name.itersiblings(), *file_name.itersiblings(preceding=True)]
    return any(
        _name(end) in ("source", "target") and ":" not in "".join(map(str, end.itertext())) for end in ends
    )
