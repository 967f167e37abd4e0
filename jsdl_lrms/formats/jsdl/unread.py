"""What to say of an element that no part of the reader takes."""

from typing import NamedTuple

from lxml import etree

from .dialects import REQUIREMENTS, standard_namespace
from .vendors.jsaga import repeats_nothing
from .vendors.namespaces import VENDORS
from .vendors.remarks import why_harmless


class Verdict(NamedTuple):
    cause: str
    refused: bool


def judge(xml: etree._Element, parent: str, requirements: bool) -> Verdict:
    """`requirements` says that any unknown child of this parent could matter to the job."""
    namespace, name = _split(xml)
    within = (_split(each)[1] for each in xml.iter() if not repeats_nothing(each))
    required = next((each for each in within if each.lower() in REQUIREMENTS), None)
    if not required and (why := why_harmless(namespace, name, xml.text or "")):
        return Verdict(f"has no effect: {why}", refused=False)
    what = _what_it_is(namespace, parent)
    if not (requirements or required):
        return Verdict(f"{what}, and has no effect", refused=False)
    holds = "" if required in (None, name) else f" holds {required}, which"
    return Verdict(f"{what}, and{holds} may be a requirement", refused=True)


def _what_it_is(namespace: str, parent: str) -> str:
    if namespace in VENDORS:
        return f"is an element of {VENDORS[namespace]} that is not read here"
    if namespace and not standard_namespace(namespace):
        return f"is in the unknown namespace {namespace}"
    return f"is not an element of {parent}"


def _split(xml: etree._Element) -> tuple[str, str]:
    namespace, _, name = str(xml.tag).rpartition("}")
    return namespace.removeprefix("{"), name
