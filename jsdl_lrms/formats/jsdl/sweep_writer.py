"""A sweep as a JobDescription and a Sweep element."""

import re
from collections.abc import Callable, Sequence
from copy import deepcopy

from lxml import etree

from ...frozen import replace
from ...model.columns import part_of, with_parts
from ...model.errors import Fault, Refused
from ...model.job import Job
from ...model.placeholders import PLACEHOLDER, placeholder
from ...model.sweep import Loop, Sweep
from .document import accepted
from .nodes import local_name, namespace_of
from .sweep_match import SWEEP, SWEEP_TAGS, Xml

FUNCTIONS = f"{SWEEP}/functions"
_NOT_XML = re.compile("[\\x00-\\x08\\x0b\\x0c\\x0e-\\x1f\\ufffe\\uffff]")
# An element, and the part of its text that is replaced; None for all that it holds.
_Pick = tuple[Xml, range | None]
_Values = Sequence[str | Xml] | Loop
# Adds a job's JobDescription to a root, and returns it.
Describe = Callable[[Xml, Job], Xml]


def xml_element(parent: Xml, namespace: str, tag: str, text: str | None = None, /, **attributes: str) -> Xml:
    xml = etree.SubElement(parent, f"{{{namespace}}}{tag}", attributes)
    xml.text = text and _writable(tag, text)
    return xml


def add_document(root: Xml, document: str) -> list[str]:
    """Adds a sweep that was read to a flow. Returns the prefixes that its paths may use."""
    definition = etree.fromstring(document.encode())
    description = next(xml for xml in definition if local_name(xml.tag).lower() == "jobdescription")
    prefixes = {key: uri for xml in definition.iter(*SWEEP_TAGS) for key, uri in xml.nsmap.items() if key}
    added = etree.SubElement(root, description.tag, nsmap=prefixes)
    added.extend(map(deepcopy, [*description, *(xml for xml in definition if xml is not description)]))
    return list(prefixes)


def add_sweep(root: Xml, sweep: Sweep, describe: Describe, *, inside: bool) -> None:
    """Adds a sweep that was built in code. A column replaces its `{name}`, by which a reader knows it."""
    columns, converted = sweep._steps.assignments, _converted(sweep)
    # A column that is unused, or only given in other units, replaces an annotation.
    unseen = [each.name for each in columns if all(target.slot in converted for target in each.targets)]
    marked = with_parts(sweep._job, {path: placeholder(slot) for slot, path in enumerate(sweep._fields)})
    marked = replace(marked, annotations=[*marked.annotations, *(f"{{{name}}}" for name in unseen)])
    elements = list((description := describe(root, marked)).iter())
    annotations = dict(
        zip(reversed(unseen), reversed(description.findall("*/{*}JobAnnotation")), strict=False)
    )
    places = {
        int(slot): at for at, xml in enumerate(elements) for slot in PLACEHOLDER.findall(xml.text or "")
    }
    for slot in set(range(len(sweep._slots))) - places.keys():
        cause = f"a parameter in {sweep._slots[slot].place} cannot be written in a document"
        raise Refused(Fault(element="Sweep", cause=cause))

    assignments: list[tuple[list[_Pick], _Values]] = []
    for column in columns:
        targets = [each for each in column.targets if each.slot not in converted]
        picks = [(elements[places[each.slot]], range(each.start, each.end)) for each in targets]
        for target, (xml, _) in zip(targets, picks, strict=True):
            xml.text = _writable(xml.tag, sweep._slots[target.slot].original)
        assignments.append(([*picks] or [(annotations[column.name], None)], column.values))
    for at in dict.fromkeys(places[slot] for slot in converted):
        slots = [slot for slot in converted if places[slot] == at]
        assignments.append(_assigned(elements[at], _forms(sweep, slots, marked, at, describe)))

    parent = xml_element(description if inside else root, SWEEP, "Sweep")
    for picked, values in assignments:
        assignment = xml_element(parent, SWEEP, "Assignment")
        for pick in picked:
            _add_match(xml_element(assignment, SWEEP, "DocumentNode"), pick, description)
        _add_values(assignment, values)


def _writable(tag: object, text: str) -> str:
    if _NOT_XML.search(text):
        raise Refused(Fault(element=local_name(tag), cause="holds a character that XML cannot carry"))
    return text


def _converted(sweep: Sweep) -> list[int]:
    """The slots whose text a document gives in another form, as it gives 4G in bytes."""
    first = sweep[0]
    return [
        slot
        for slot, path in enumerate(sweep._fields)
        if "wrapper" in path[:2]
        or not (isinstance(path[-1], int) or isinstance(part_of(first, path), str | None))
    ]


def _forms(sweep: Sweep, slots: Sequence[int], marked: Job, at: int, describe: Describe) -> list[Xml]:
    """For each member, the element number `at` of its description, which holds these slots."""

    def form(member: int) -> Xml:
        job, paths = accepted(sweep[member]), [sweep._fields[slot] for slot in slots]
        filled = with_parts(marked, {path: part_of(job, path) for path in paths})
        return list(describe(etree.Element("any"), filled).iter())[at]

    known, forms = dict[tuple[str, ...], Xml](), []
    for member in range(len(sweep)):
        texts = sweep._texts(member)
        if (key := tuple(texts[slot] for slot in slots)) not in known:
            known[key] = form(member)
        forms.append(known[key])
    return forms


def _assigned(xml: Xml, forms: Sequence[Xml]) -> tuple[list[_Pick], _Values]:
    """Gives the element its first form. Where all forms are one number in one shape, only that is swept."""
    xml.text, xml[:] = forms[0].text, deepcopy(list(forms[0]))
    shapes = {tuple((each.tag, *each.items()) for each in form.iter()) for form in set(forms)}
    if len(shapes) > 1 or len(next(iter(shapes))) > 2:
        return [(xml, None)], forms
    return [(xml[0] if len(xml) else xml, None)], [
        (form[0] if len(form) else form).text or "" for form in forms
    ]


def _add_match(parent: Xml, pick: _Pick, description: Xml) -> None:
    (xml, part), steps, prefixes = pick, list[str](), dict[str, str]()
    for each in (xml, *xml.iterancestors()):
        prefixes[prefix := each.prefix or "jsdl"] = namespace_of(each.tag)
        before, after = (len([*each.itersiblings(str(each.tag), preceding=way)]) for way in (True, False))
        steps.insert(0, f"{prefix}:{local_name(each.tag)}" + (f"[{before + 1}]" if before or after else ""))
        if len(list(description.iter(str(each.tag)))) == before + 1 + after:
            break
    path = "//" + "/".join(steps)
    if part and len(part) < len(xml.text or ""):
        path = f"substring({path}, {part.start + 1}, {len(part)})"
    for prefix, namespace in prefixes.items():
        xml_element(parent, SWEEP, "NamespaceBinding", ns=namespace, prefix=prefix)
    xml_element(parent, SWEEP, "Match", path)


def _add_values(parent: Xml, values: _Values) -> None:
    if isinstance(values, Loop):
        ends = {"start": values[0], "end": values[len(values) - 1], "step": str(values.step)}
        xml_element(parent, FUNCTIONS, "LoopInteger", **ends)
        return
    function = xml_element(parent, FUNCTIONS, "Values")
    for value in values:
        if isinstance(value, str):
            xml_element(function, FUNCTIONS, "Value", value)
        else:
            xml_element(function, FUNCTIONS, "Value").extend(deepcopy(list(value)))
