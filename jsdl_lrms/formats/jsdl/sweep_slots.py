"""The places in a document that a sweep assigns to, and the document with a member's texts in them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from lxml import etree

from ...frozen import replace
from ...model.sweep import Markup, Slot, Target, Use, is_path, is_relative, use_of
from ...model.vocabulary import RANGES
from .nodes import local_name
from .sweep_match import Found, Xml


@dataclass(frozen=True)
class Template:
    """A document less its Sweep elements."""

    xml: bytes
    # Of each element, in document order.
    lines: tuple[int | None, ...]
    # For each slot, the number of its element and any attribute; None for a token in a file.
    places: tuple[tuple[int, str | None] | None, ...]

    def filled(self, slots: Sequence[Slot], texts: Sequence[str]) -> tuple[Xml, dict[Xml, int | None]]:
        """The root with these texts in the slots, and the line of each element."""
        elements = list(etree.fromstring(self.xml).iter())
        lines = dict(zip(elements, self.lines, strict=True))
        for place, slot, text in zip(self.places, slots, texts, strict=True):
            if place is None or text is slot.original:
                continue
            xml, attribute = elements[place[0]], place[1]
            if attribute:
                xml.set(attribute, text)
            elif isinstance(text, Markup):
                value = etree.fromstring(text)
                xml.text, xml[:] = value.text, list(value)
                lines |= dict.fromkeys(xml.iter(), lines[xml])
            else:
                xml.text, xml[:] = text, []
        return elements[0], lines


class Slots:
    def __init__(self, root: Xml) -> None:
        self._root = root
        self.all: list[Slot] = []
        self._numbers: dict[Found | tuple[str, str], int] = {}
        self._places: list[Found | tuple[str, str]] = []
        self._labels: dict[Target, str] = {}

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
        paths = (each.text for each in fixed if is_path(_name(each.xml)) and not len(each.xml))
        return (*paths, *(slot.file for slot in self.all if slot.file))

    def settled(self) -> tuple[Slot, ...]:
        """What an element's text is used for is not known where its attributes are swept too."""
        unsure = {each.xml for each in self._numbers if isinstance(each, Found) and each.attribute}
        return tuple(
            replace(slot, use=Use.PLAN) if isinstance(at, Found) and at.xml in unsure else slot
            for at, slot in zip(self._numbers, self.all, strict=True)
        )

    def template(self, far_lines: Mapping[Xml, int | None]) -> Template:
        numbers = {xml: number for number, xml in enumerate(self._root.iter())}
        return Template(
            etree.tostring(self._root, encoding="utf-8", with_tail=False),
            tuple(far_lines.get(xml, xml.sourceline) for xml in numbers),
            tuple((numbers[at.xml], at.attribute) if isinstance(at, Found) else None for at in self._places),
        )

    def column(self, target: Target) -> str | None:
        """The name, where the text that is replaced is `{name}`."""
        slot = self.all[target.slot]
        text = slot.name if slot.file else slot.original[target.start : target.end]
        return found[1] if (found := re.fullmatch(r"\{([^{}]+)\}", text)) else None

    def label(self, target: Target) -> str:
        """A name for the values of a text that gives them none. No other text has the same."""
        if target not in self._labels:
            at = self._places[target.slot]
            label = _label(at) if isinstance(at, Found) else at[1]
            is_taken = label in self._labels.values()
            self._labels[target] = f"{label} ({len(self._labels) + 1})" if is_taken else label
        return self._labels[target]

    def _number(self, at: Found | tuple[str, str], slot: Slot) -> int:
        if at not in self._numbers:
            self._numbers[at] = len(self.all)
            self.all.append(slot)
            self._places.append(at)
        return self._numbers[at]


def _label(found: Found) -> str:
    if found.attribute:
        return local_name(found.attribute)
    ranges = (xml for xml in found.xml.iterancestors() if local_name(xml.tag) in RANGES)
    xml = next(ranges, found.xml)
    name = local_name(xml.tag)
    return f"{name}[{_position(xml) + 1}]" if name == "Argument" else xml.get("name") or name


def _name(xml: Xml | None) -> str:
    return "" if xml is None else local_name(xml.tag).lower()


def _position(xml: Xml) -> int:
    return sum(each.tag == xml.tag for each in xml.itersiblings(preceding=True))


def _use(found: Found) -> Use:
    xml, name = found.xml, _name(found.xml)
    attributes = {local_name(key).lower(): str(value).strip() for key, value in xml.attrib.items()}
    if found.attribute or len(xml) or name in ("source", "target"):
        return Use.PLAN
    return use_of(
        name,
        variable=attributes.get("name"),
        in_file_system="filesystemname" in attributes,
        uploaded=name == "filename" and _comes_with_the_document(xml),
    )


def _comes_with_the_document(file_name: Xml) -> bool:
    ends = [*file_name.itersiblings(), *file_name.itersiblings(preceding=True)]
    return any(
        _name(end) in ("source", "target") and is_relative("".join(map(str, end.itertext()))) for end in ends
    )
