"""Whose a submission is, and what it is labelled."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass

from ..model.errors import refusal

_MAX_LABELS, _LONGEST_TEXT = 64, 256


@dataclass(frozen=True)
class Scope:
    """A client's, which its submissions then bear. The empty one sees every submission."""

    owner: str | None = None
    # Sorted by name.
    labels: tuple[tuple[str, str], ...] = ()

    def narrowed(self, owner: str | None, labels: Mapping[str, str]) -> Scope:
        for text in (*([] if owner is None else [owner]), *labels, *labels.values()):
            if not isinstance(text, str):
                raise TypeError(f"an owner or a label is a str, not {type(text).__name__}")
            if not 0 < len(text) <= _LONGEST_TEXT:
                raise refusal(
                    f"an owner or a label has from 1 to {_LONGEST_TEXT} characters, not {len(text)}"
                )
        joined = {**dict(self.labels), **labels}
        if len(joined) > _MAX_LABELS:
            raise refusal(f"there are {len(joined)} labels", f"give at most {_MAX_LABELS}")
        narrower = Scope(owner or self.owner, tuple(sorted(joined.items())))
        if not self.sees(narrower):
            raise refusal("a scoped client cannot change its owner or labels", "scope the first client anew")
        return narrower

    def sees(self, other: Scope) -> bool:
        return self.owner in (None, other.owner) and set(self.labels) <= set(other.labels)

    def key_name(self, key: str) -> str:
        """The name of a key's file. It differs between scopes, since no text's encoding has the byte 255."""
        prefix = b"" if self == EVERYTHING else json.dumps([self.owner, self.labels]).encode() + b"\xff"
        return hashlib.sha256(prefix + key.encode(errors="surrogatepass")).hexdigest()


EVERYTHING = Scope()
