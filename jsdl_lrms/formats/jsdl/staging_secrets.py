"""Keeps a document's credentials out of whatever is shown of it."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

from lxml import etree

from ...model.staging import redacted

_SECRET = frozenset({"credential", "usernametoken", "password", "inlinedata"})
_STAGING = frozenset({"datastaging", "source", "target", "uri"})


def public_text(xml: etree._Element, *, deep: bool = True) -> Iterator[str]:
    """Like `itertext`. It goes by names alone, so that misplaced and refused elements are covered too."""
    if not (hide := _hiding(xml)):
        yield "***"
        return
    yield hide(xml.text or "")
    for child in xml:
        if deep:
            yield from public_text(child)
        yield hide(child.tail or "")


def own_public_text(xml: etree._Element) -> str:
    """Returns the first part of `public_text`."""
    return hide(xml.text or "") if (hide := _hiding(xml)) else "***"


def _hiding(xml: etree._Element) -> Callable[[str], str] | None:
    """Returns what makes the element's texts fit to show, or None if they are secret."""
    tags: list[Any] = [each.tag for each in (xml, *xml.iterancestors())]
    return _hiding_under(*tags)


@lru_cache(256)
def _hiding_under(*tags: object) -> Callable[[str], str] | None:
    names = {str(tag).rpartition("}")[2].lower() for tag in tags}
    return None if names & _SECRET else redacted if names & _STAGING else str
