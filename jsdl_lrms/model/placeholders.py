"""Words that take the place of members' values while a group is planned."""

import os
import re
from collections.abc import Sequence

# Drawn afresh in each process, so that no document holds it. It is never written anywhere.
_STEM = f"v{os.urandom(8).hex()}n"
PLACEHOLDER = re.compile(rf"{_STEM}(\d+)v")


def placeholder(place: int) -> str:
    return f"{_STEM}{place}v"


def restored(text: str, values: Sequence[str]) -> str:
    return PLACEHOLDER.sub(lambda found: values[int(found[1])], text)
