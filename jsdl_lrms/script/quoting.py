"""Text as shell words. The templates quote every value that is not marked as code."""

import os
import re

from ..model.placeholders import PLACEHOLDER

_PLAIN = re.compile(r"[\w@%+:./-]+", re.ASCII)
_KEYWORDS = frozenset(
    ["do", "done", "then", "else", "elif", "fi", "esac", "in", "if", "for", "while", "case"]
)
# Single quotes would serve for most of these too, but they read like mistakes there.
_NEEDS_ESCAPES = re.compile(r"['\\$`~\u2018\u2019\u201c\u201d]")
_ESCAPES = {"\n": r"\n", "\t": r"\t", "\r": r"\r", "\\": "\\\\", "'": r"\'"}


class Code(str):
    """Shell code of our own, or of the site's."""


def quote(value: object) -> Code:
    """One word on one line, with no character that a terminal or a scheduler would act on."""
    if isinstance(value, Code):
        return value
    parts = PLACEHOLDER.split(str(value))
    if len(parts) == 1:
        return _literal(parts[0])
    # A word that differs between the members of a sweep is looked up as the script runs.
    return Code(
        "".join(
            f'"${{jsdl_values[{part}]}}"' if odd % 2 else part and _literal(part)
            for odd, part in enumerate(parts)
        )
    )


def _literal(text: str) -> Code:
    if _PLAIN.fullmatch(text) and text not in _KEYWORDS:
        return Code(text)
    if text.isprintable() and not _NEEDS_ESCAPES.search(text):
        return Code(f"'{text}'")
    return Code(f"$'{''.join(map(_escaped, text))}'")


def _escaped(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if character.isprintable():
        return character
    return "".join(f"\\x{byte:02x}" for byte in os.fsencode(character))
