"""Genesis II's WallclockTime and GPUCountPerNode, which are ranges."""

import math

from ....model.findings import Invalid
from ....model.vocabulary import MAX_COUNT, MAX_SECONDS
from ..nodes import Children, Node
from ..ranges import range_value
from .namespaces import GENESIS

RESOURCES = dict.fromkeys(("WallclockTime", "GPUCountPerNode"), GENESIS)


def read_resources(children: Children) -> None:
    if time := children.only("WallclockTime"):
        time.read_as("WallTime", lambda node: _upper_bound(node, 1, MAX_SECONDS))
    if gpus := children.only("GPUCountPerNode"):
        gpus.read_as("IndividualGPUCount", lambda node: _upper_bound(node, 0, MAX_COUNT))


def _upper_bound(node: Node, least: int, most: int) -> int:
    """The greatest whole value, which is what Genesis II asks for; the least, of a range with no top."""
    allowed = range_value(node)
    ends = [end for interval in allowed.intervals for end in (interval.low, interval.high)]
    near = [math.floor(end) + step for end in ends if math.isfinite(end) for step in (-1, 0, 1)]
    values = [value for value in (*near, least) if value >= least and value in allowed]
    if not values:
        raise Invalid(f"{allowed} holds no whole number of at least {least}")
    value = min(values) if math.inf in ends else max(values)
    if value > most:
        raise Invalid(f"{allowed} is above the limit of {most:,}")
    return value
