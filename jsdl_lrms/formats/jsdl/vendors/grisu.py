"""Grisu's Module, which it wrote among the POSIX elements, and the totals that it put under Application."""

from ....model.vocabulary import CORE, POSIX, RESOURCE_RANGES
from ..nodes import Children

PROCESS = {"Module": POSIX}
APPLICATION = dict.fromkeys((name for name in RESOURCE_RANGES if name.startswith("Total")), CORE)


def read_modules(children: Children) -> None:
    for node in children.without_empty(PROCESS).named("Module"):
        node.tolerate("is not a POSIX element, and is read as ours", "write lrms:Module, under Resources")
        node.read_as("Module")
