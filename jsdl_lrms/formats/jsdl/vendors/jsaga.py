"""JSAGA's collections, which repeat the job inside them."""

from lxml import etree

from .namespaces import JSAGA

_PARAMETRIC = f"{{{JSAGA}}}Parametric"


def repeats_nothing(xml: etree._Element) -> bool:
    """Whether this is the Parametric of a collection of one job, which has no `@{INDEX}` to fill in."""
    if xml.tag != _PARAMETRIC or xml.get("count") != "1":
        return False
    root = xml.getroottree().getroot()
    return next(root.iter(_PARAMETRIC)) is xml and not any("@{" in text for text in root.itertext())
