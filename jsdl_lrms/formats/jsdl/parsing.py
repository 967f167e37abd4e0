"""From bytes to a tree, within limits."""

import re
import threading
from array import array
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any
from xml.parsers import expat

from lxml import etree

from ...model.errors import Fault, Refused

MAX_BYTES = 4 * 2**20
MAX_ELEMENTS = 100_000
# A sweep's Value elements are counted apart, and each lets the document be larger, so that a table fits.
MAX_VALUES = 500_000
BYTES_FOR_A_VALUE = 256
MAX_BYTES_WITH_VALUES = 32 * 2**20
MAX_DEPTH = 64
MAX_ATTRIBUTES = 64
MAX_NAMESPACES = 256
LONGEST_NAME = 200
_VALUE = "/functions}Value"
_SMALL_BYTES = 8192
# In any other encoding than UTF-8, markup need not look like itself.
_PLAIN_START = re.compile(
    rb"""(?:<\?xml version=.1\.0.(?: encoding=.(?i:utf-8).)? ?\?>\s*)?<[A-Za-z!][^\0]"""
)
_LONG_NAMESPACE = re.compile(rb"""xmlns[^=]*=\s*(["'])(?:(?!\1).){%d}""" % (LONGEST_NAME + 1), re.DOTALL)
# libxml2 keeps an element's line in 16 bits, and guesses later ones from the text nearby.
_FIRST_GUESSED_LINE = 65_535


def parse(document: str | bytes, file: str | None) -> tuple[etree._Element, dict[etree._Element, int]]:
    """The root, and the lines of the elements whose `sourceline` cannot be trusted."""
    data = document.encode(errors="surrogatepass") if isinstance(document, str) else document
    encoding = "utf-8" if isinstance(document, str) else None
    if not _is_too_small_to_exceed(data):
        check_limits(data, file, encoding)
    with _refusing(file):
        root = etree.fromstring(data, _parsers(encoding, threading.get_ident())[2])
    return root, _far_lines(data, encoding, root)


def check_limits(data: bytes, file: str | None = None, encoding: str | None = None) -> None:
    """Raises `Refused` for a document that would cost too much to read. It builds no tree."""
    guard, first_pass, _ = _parsers(encoding, threading.get_ident())
    with _refusing(file):
        if len(data) > MAX_BYTES:
            # An estimate is enough, since the first pass limits all that takes more memory than its text.
            room = min(MAX_BYTES + data.count(b"Value>") // 2 * BYTES_FOR_A_VALUE, MAX_BYTES_WITH_VALUES)
            _at_most(len(data), room, f"the document is larger than the limit of {room >> 20} MiB")
        guard.reset()
        etree.fromstring(data, first_pass)


def _is_too_small_to_exceed(data: bytes) -> bool:
    """Whether a few counts show that it is within every limit, as most documents are."""
    return (
        len(data) <= _SMALL_BYTES
        and _PLAIN_START.match(data) is not None
        and b"<!D" not in data
        and data.count(b"<") <= 2 * MAX_DEPTH
        and data.count(b"=") <= MAX_ATTRIBUTES
        and max(map(len, data.split())) <= LONGEST_NAME
        and not _LONG_NAMESPACE.search(data)
    )


@contextmanager
def _refusing(file: str | None) -> Iterator[None]:
    try:
        yield
    except _Excess as excess:
        raise Refused(
            Fault(file=file, line=1 if file else None, cause=excess.args[0], mend=excess.args[1])
        ) from None
    except etree.XMLSyntaxError as error:
        cause = f"this is not well-formed XML: {error.msg}"
        raise Refused(Fault(file=file, line=error.lineno or 1, cause=cause)) from None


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
        self._elements = self._values = self._depth = self._namespaces = 0

    def doctype(self, *_: object) -> None:
        raise _Excess("a DOCTYPE is not allowed", "remove it, and write out any entities")

    def start_ns(self, prefix: str, namespace: str) -> None:
        self._namespaces += 1
        _at_most(self._namespaces, MAX_NAMESPACES, "more namespaces are declared at once than {}")
        _at_most(len(namespace), LONGEST_NAME, "a namespace has more characters than {}")

    def end_ns(self, prefix: str) -> None:
        self._namespaces -= 1

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        is_value = tag.endswith(_VALUE)
        self._elements += not is_value
        self._values += is_value + len(attributes)
        self._depth += 1
        if len(tag) <= LONGEST_NAME and self._elements <= MAX_DEPTH and not (attributes or is_value):
            return
        _at_most(self._elements, MAX_ELEMENTS, "the document has more elements than {}", "split the job")
        _at_most(self._depth, MAX_DEPTH, "elements are nested deeper than {}")
        _at_most(len(attributes), MAX_ATTRIBUTES, "an element has more attributes than {}")
        _at_most(self._values, MAX_VALUES, "the document has more Values and attributes than {}", "split it")
        for name in (tag, *attributes):
            _at_most(len(name.rpartition("}")[2]), LONGEST_NAME, "a name has more characters than {}")

    def end(self, tag: str) -> None:
        self._depth -= 1

    def close(self) -> None:
        pass


def _far_lines(data: bytes, encoding: str | None, root: etree._Element) -> dict[etree._Element, int]:
    if data.count(b"\n") + 1 < _FIRST_GUESSED_LINE:
        return {}
    lines, counter = array("I"), expat.ParserCreate(encoding)
    counter.StartElementHandler = lambda *_: lines.append(counter.CurrentLineNumber)
    # In the encodings that only libxml2 knows, its guesses stand.
    with suppress(expat.ExpatError, ValueError, LookupError):
        counter.Parse(data, True)
    far = ((xml, line) for xml, line in zip(root.iter(), lines, strict=False) if line >= _FIRST_GUESSED_LINE)
    return {xml: line for xml, line in far if not str(xml.tag).endswith(_VALUE)}
