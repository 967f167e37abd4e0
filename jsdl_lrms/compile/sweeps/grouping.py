"""Sorts a sweep's members into groups that differ only in data."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...model.errors import Fault, Refused
from ...model.sweep import Sweep
from .masking import Masker, traits

MAX_GROUPS = 10_000


@dataclass(frozen=True)
class Group:
    # With stand-ins.
    texts: Sequence[str]
    members: "array[int]" = field(default_factory=lambda: array("I"))
    # Members to check as documents of their own: the first, and the first to have each trait the most.
    samples: dict[object, int] = field(default_factory=dict)
    degrees: dict[object, int] = field(default_factory=dict)


class Values:
    """What the stand-ins are for each member, packed. XML cannot hold the NUL that parts them."""

    def __init__(self) -> None:
        self._packed, self._ends = bytearray(), array("Q", [0])

    def append(self, values: Sequence[str]) -> None:
        self._packed += "\0".join([*values, ""]).encode()
        self._ends.append(len(self._packed))

    def __getitem__(self, member: int) -> list[str]:
        return self._packed[self._ends[member] : self._ends[member + 1]].decode().split("\0")[:-1]


def sweep_fault(sweep: Sweep, cause: str, mend: str = "") -> Fault:
    line = dict(sweep._source.sections).get("Sweep")
    return Fault(element="Sweep", file=sweep._source.file, line=line, cause=cause, mend=mend)


def group_members(sweep: Sweep) -> tuple[list[Group], Values]:
    mask, groups, table = Masker(sweep), dict[tuple[str, ...], Group](), Values()
    for member in range(len(sweep)):
        texts, values = mask(member)
        if (group := groups.get(texts)) is None:
            if len(groups) == MAX_GROUPS:
                cause = f"its members need more than the limit of {MAX_GROUPS:,} different scripts"
                raise Refused(sweep_fault(sweep, cause, "sweep fewer resources, or split the sweep"))
            group = groups[texts] = Group(texts, samples={None: member})
        group.members.append(member)
        table.append(values)
        for trait, degree in traits(values):
            if degree > group.degrees.get(trait, 0):
                group.samples[trait], group.degrees[trait] = member, degree
    return list(groups.values()), table


def extremes(groups: Sequence[Group]) -> list[int]:
    """Returns the members that have the least and the greatest of each text, as whole numbers sort."""
    members = set()
    for texts in zip(*(group.texts for group in groups), strict=True):
        ranked = [(len(text), text, group.members[0]) for text, group in zip(texts, groups, strict=True)]
        members |= {min(ranked)[-1], max(ranked)[-1]} if len(set(texts)) > 1 else set()
    return sorted(members)
