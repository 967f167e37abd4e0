"""From bytes to a tree, within limits."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any
from xml.parsers import expat

from lxml import etree

from ...model.errors import Fault, Refused

MAX_BYTES = 4 * 2**20
MAX_ELEMENTS = 100_000
MAX_DEPTH = 64
MAX_ATTRIBUTES = 64
MAX_NAMESPACES = 256
LONGEST_NAME = 200
# libxml2 keeps an element's line in 16 bits, and guesses later ones from the text nearby.
_FIRST_GUESSED_LINE = 65_535


def parse(document: str | bytes, file: str | None) -> tuple[etree._Element, dict[etree._Element, int]]:
    """The root, and the lines of the elements whose `sourceline` cannot be trusted."""
    data = document.encode(errors="surrogatepass") if isinstance(document, str) else document
    encoding = "utf-8" if isinstance(document, str) else None
    guard, first_pass, second_pass = _parsers(encoding, threading.get_ident())
    try:
        _at_most(len(data), MAX_BYTES, "the document is larger than the limit of 4 MiB")
        guard.reset()
        etree.fromstring(data, first_pass)
        root = etree.fromstring(data, second_pass)
    except _Excess as excess:
        raise Refused(Fault(file=file, line=1, cause=excess.args[0], mend=excess.args[1])) from None
    except etree.XMLSyntaxError as error:
        cause = f"this is not well-formed XML: {error.msg}"
        raise Refused(Fault(file=file, line=error.lineno or 1, cause=cause)) from None
    return root, _far_lines(data, encoding, root)


@lru_cache(16)
def _parsers(encoding: str | None, _thread: int) -> tuple[Any, Any, Any]:
    """To make them takes longer than to read a usual document. Each thread has its own."""
    guard: Any = _Guard()
    options: dict[str, Any] = {"encoding": encoding, "resolve_entities": False, "no_network": True}
    second_pass = etree.XMLParser(remove_comments=True, remove_pis=True, **options)
    return guard, etree.XMLParser(target=guard, **options), second_pass


class _Excess(Exception):
    """A cause and its mend."""


def _at_most(amount: int, limit: int, cause: str, mend: str = "") -> None:
    if amount > limit:
        raise _Excess(cause.format(f"the limit of {limit:,}"), mend)


class _Guard:
    """Hears a first pass, which builds no tree, and stops it at the first thing that would cost too much."""

    def reset(self) -> None:
        self._elements = self._depth = self._namespaces = 0

    def doctype(self, *_: object) -> None:
        raise _Excess("a DOCTYPE is not allowed", "remove it, and write out any entities")

    def start_ns(self, prefix: str, namespace: str) -> None:
        self._namespaces += 1
        _at_most(self._namespaces, MAX_NAMESPACES, "more namespaces are declared at once than {}")
        _at_most(len(namespace), LONGEST_NAME, "a namespace has more characters than {}")

    def end_ns(self, prefix: str) -> None:
        self._namespaces -= 1

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._elements += 1
        self._depth += 1
        if not attributes and len(tag) <= LONGEST_NAME and self._elements <= MAX_DEPTH:
            return
        _at_most(self._elements, MAX_ELEMENTS, "the document has more elements than {}", "split the job")
        _at_most(self._depth, MAX_DEPTH, "elements are nested deeper than {}")
        _at_most(len(attributes), MAX_ATTRIBUTES, "an element has more attributes than {}")
        for name in (tag, *attributes):
            _at_most(len(name.rpartition("}")[2]), LONGEST_NAME, "a name has more characters than {}")

    def end(self, tag: str) -> None:
        self._depth -= 1

    def close(self) -> None:
        pass


def _far_lines(data: bytes, encoding: str | None, root: etree._Element) -> dict[etree._Element, int]:
    if data.count(b"\n") + 1 < _FIRST_GUESSED_LINE:
        return {}
    lines, counter = list[int](), expat.ParserCreate(encoding)
    counter.StartElementHandler = lambda *_: lines.append(counter.CurrentLineNumber)
    # In the encodings that only libxml2 knows, its guesses stand.
    with suppress(expat.ExpatError, ValueError, LookupError):
        counter.Parse(data, True)
    return {xml: line for xml, line in zip(root.iter(), lines, strict=False) if line >= _FIRST_GUESSED_LINE}
