"""Keeps a document's credentials out of whatever is shown of it."""

from collections.abc import Iterator
from functools import lru_cache

from lxml import etree

from ...model.staging import redacted

_SECRET = frozenset({"credential", "usernametoken", "password", "inlinedata"})
_STAGING = frozenset({"datastaging", "source", "target", "uri"})


def public_text(xml: etree._Element, *, deep: bool = True) -> Iterator[str]:
    """Like `itertext`. It goes by names alone, so that misplaced and refused elements are covered too."""
    names = {_name(str(each.tag)) for each in (xml, *xml.iterancestors())}
    if names & _SECRET:
        yield "***"
        return
    hide = redacted if names & _STAGING else str
    yield hide(xml.text or "")
    for child in xml:
        if deep:
            yield from public_text(child)
        yield hide(child.tail or "")


@lru_cache(256)
def _name(tag: str) -> str:
    return tag.rpartition("}")[2].lower()
