"""A parameter sweep. Any member's values are found by arithmetic, so none is kept."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from decimal import Context, Decimal
from enum import Enum, auto
from functools import cached_property
from itertools import accumulate, islice
from typing import Self, overload

from ..frozen import replace
from .columns import Path, mentions_in, part_of, texts_in, with_parts
from .errors import MAX_FAULTS, Fault, Refused
from .findings import Findings, Invalid, Place, shown
from .job import Job
from .job_checks import checked_job, of_type
from .source import Source
from .staging import DataStaging, redacted
from .table import MAX_MEMBERS, Table, too_many

MAX_TEXT = 256 * 2**20
MAX_GROUPS = 10_000
# What a slot counts as at least, so that the limit on text bounds the work too.
_SLOT_COST = 32
# Wide enough for any sum of the numbers that a loop may have.
EXACT = Context(prec=200)


class Markup(str):
    """A Value that holds elements, as XML."""


@dataclass(frozen=True)
class Loop:
    start: Decimal
    step: Decimal
    # Before the exceptions are taken out.
    turns: int
    # For each exception, in order, the number of values before it.
    gaps: tuple[int, ...] = ()

    @classmethod
    def of(cls, numbers: range) -> Loop:
        return cls(Decimal(numbers.start), Decimal(numbers.step), len(numbers))

    def __len__(self) -> int:
        return self.turns - len(self.gaps)

    def __getitem__(self, place: int) -> str:
        return f"{EXACT.fma(place + bisect_right(self.gaps, place), self.step, self.start):f}"


class Use(Enum):
    """What depends on a slot's text."""

    TEXT = auto()
    PATH = auto()
    URI = auto()
    # Perhaps anything, so members that differ in it are planned apart.
    PLAN = auto()


# By the name of an element or a field, in lower case and with no underscore.
_USES = {
    **dict.fromkeys(("argument", "arguments", "environment"), Use.TEXT),
    **dict.fromkeys(("jobname", "description", "jobannotation", "annotations"), Use.TEXT),
    **dict.fromkeys(("executable", "input", "output", "error", "workingdirectory", "filename"), Use.PATH),
    **dict.fromkeys(("uri", "source", "target"), Use.URI),
}


def is_path(name: str) -> bool:
    return _USES.get(_plain(name)) in (Use.PATH, Use.URI)


def is_relative(uri: str) -> bool:
    """Whether it has neither a scheme nor a path from the root, and so may stand for the FileName itself."""
    return ":" not in uri and not uri.lstrip().startswith("/")


def use_of(
    name: str, *, variable: object = None, in_file_system: bool = False, uploaded: bool = False
) -> Use:
    """Of the element or field with this name. `uploaded` says that its file travels with the document."""
    # A program may be known by its name, and a file from beside the document is sent by its name.
    if (
        variable == "OMP_NUM_THREADS"
        or _plain(name) == "executable"
        or (uploaded and _plain(name) == "filename")
    ):
        return Use.PLAN
    use = _USES.get(_plain(name), Use.PLAN)
    return Use.PATH if use is Use.TEXT and in_file_system else use


def _plain(name: str) -> str:
    return name.lower().replace("_", "")


@dataclass(frozen=True)
class Slot:
    """The text of an element or an attribute, or a token in a template file."""

    name: str
    original: str
    use: Use
    # The same in documents that differ only in layout.
    place: str
    # For a token, which is `name`.
    file: str | None = None

    def public(self, text: str) -> str:
        """A text for this slot, less any credential."""
        if self.use is Use.URI:
            return str(DataStaging(file_name="", source=text.strip()).without_credentials().source)
        return "" if self.name.lower() == "password" else text

    def reveals(self, target: Target, value: str) -> bool:
        """Whether this value for a part of the slot may be a credential."""
        if _USES.get(_plain(self.name)) is not Use.URI:
            return self.name.lower() in ("password", "inlinedata")
        before, after = self.original[: target.start], self.original[target.end :]
        return "\0" not in redacted(f"{before}\0{after}") or value not in redacted(before + value + after)


@dataclass(frozen=True, order=True)
class Target:
    """A part of a slot's original text."""

    slot: int
    start: int
    end: int


@dataclass(frozen=True)
class Assignment:
    targets: tuple[Target, ...]
    values: tuple[str, ...] | Loop
    # Under which a member's status shows its value.
    name: str | None = None


@dataclass(frozen=True)
class Steps:
    """One Sweep element: assignments that advance together, and what runs in full at each of their steps."""

    assignments: tuple[Assignment, ...]
    nested: tuple[Steps, ...]

    @cached_property
    def size(self) -> int:
        return (len(self.assignments[0].values) if self.assignments else 1) * (self._starts[-1] or 1)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(each.size for each in self.nested)]

    @property
    def width(self) -> int:
        """No member's values are longer, taken together."""
        own = (len(each.targets) * max(_SLOT_COST, _longest(each.values)) for each in self.assignments)
        return sum(own) + sum(each.width for each in self.nested)

    def assigned(self, member: int) -> list[tuple[Assignment, str]]:
        step, rest = divmod(member, self._starts[-1] or 1)
        found = [(each, each.values[step]) for each in self.assignments]
        if self.nested:
            place = bisect_right(self._starts, rest) - 1
            found += self.nested[place].assigned(rest - self._starts[place])
        return found

    def parameters(self, member: int) -> dict[str, str]:
        return {each.name: value for each, value in self.assigned(member) if each.name is not None}


def _longest(values: tuple[str, ...] | Loop) -> int:
    return max(map(len, (values[0], values[len(values) - 1]) if isinstance(values, Loop) else values))


def check_size(slots: Sequence[Slot], steps: Steps) -> None:
    if steps.size > MAX_MEMBERS:
        raise too_many(steps.size)
    if steps.size * (steps.width + sum(len(slot.original) for slot in slots)) > MAX_TEXT:
        raise Invalid(f"its members' values may pass the limit of {MAX_TEXT >> 20} MiB", "split the sweep")


class Sweep(Sequence[Job]):
    """Many jobs that differ in some values: a sequence of its members, each made when it is asked for.

    `Sweep(job, [{"n": 1}, {"n": 2}])` has a member for each dict, with its value wherever a text of the job
    says `{n}`. `Sweep(job, range(10))` has one for each number, which is `{index}`. `load` gives a sweep for
    a document with a Sweep element.
    """

    name: str | None
    """The job's name before any value is put in. A flow's order knows the sweep by it."""

    _slots: tuple[Slot, ...]
    _steps: Steps
    # The paths in the job that are not swept.
    _paths: tuple[str, ...]
    # The jobs of its flow, which its handlers may name.
    _names: tuple[str, ...] = ()

    def __init__(self, job: Job, parameters: Iterable[Mapping[str, object]] | range | Table) -> None:
        of_type(job, Job, "a sweep")
        if not isinstance(parameters, range | Table):
            parameters = Table.of(parameters)
        self.name, self._given, self._parameters = job.name, job, parameters
        self._table = parameters if isinstance(parameters, Table) else Table({})
        try:
            self._bind(job, _columns(parameters))
            check_size(self._slots, self._steps)
        except Invalid as invalid:
            raise Refused(Fault(element="Sweep", cause=invalid.cause, mend=invalid.mend)) from None

    def __len__(self) -> int:
        return self._steps.size

    @overload
    def __getitem__(self, index: int) -> Job: ...
    @overload
    def __getitem__(self, index: slice) -> list[Job]: ...
    def __getitem__(self, index: int | slice) -> Job | list[Job]:
        """A member that is faulty as a document is refused when it is submitted."""
        if isinstance(index, slice):
            return [self[member] for member in range(len(self))[index]]
        return self._read(self._texts(range(len(self))[index]))

    def __iter__(self) -> Iterator[Job]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<Sweep of {len(self):,} members>"

    def parameters(self, member: int) -> dict[str, str]:
        """A member's values, by name. One that may be a credential is `***`."""
        return self._public.parameters(range(len(self))[member])

    @cached_property
    def _public(self) -> Steps:
        """The steps with the values that may be shown and stored, and no targets."""

        def public(steps: Steps) -> Steps:
            own = (Assignment((), _shown(each, self._slots), each.name) for each in steps.assignments)
            return Steps(tuple(own), tuple(map(public, steps.nested)))

        return public(self._steps)

    @cached_property
    def _source(self) -> Source:
        """Of the sweep itself, with the faults of the first member and of those that are planned apart."""
        first = self[0]._source or Source()
        findings = Findings(first.file, first.folder, faults=list(first.faults))
        place, seen = Place(findings, "Sweep"), set(findings.faults)
        place.record("")
        self._warn_of_unused(place)
        findings.faults[:] = [self._in_member(fault, 0) for fault in findings.faults]
        for member in islice(self._with_new_values(), MAX_GROUPS):
            if len(findings.faults) >= MAX_FAULTS:
                break
            new = [fault for fault in (self[member]._source or Source()).faults if fault not in seen]
            seen.update(new)
            findings.faults += [self._in_member(fault, member) for fault in new]
        return findings.finish()

    def _among(self, names: tuple[str, ...]) -> Self:
        """As a stage of the flow that has these jobs."""
        stage = copy(self)
        stage._names = names
        vars(stage).pop("_source", None)
        return stage

    def _read(self, texts: Sequence[str]) -> Job:
        """The job with these texts in its slots."""
        job = with_parts(self._job, dict(zip(self._fields, texts, strict=True)))
        return checked_job(job, self._given._source, self._names)

    def _bind(self, job: Job, columns: Mapping[str, tuple[str, ...] | Loop]) -> None:
        slots, paths = dict[Path, Slot](), list[str]()
        targets, unescaped = {name: list[Target]() for name in columns}, dict[Path, object]()
        for path, given in texts_in(job):
            text, mentions = mentions_in(given, columns)
            if text != given:
                unescaped[path] = text
            for each in mentions:
                targets[each.column].append(Target(len(slots), each.start, each.end))
            if mentions:
                slots[path] = _slot(job, path, text)
            elif is_path(_field(path)):
                paths.append(text)
        self._job: Job = with_parts(job, unescaped)
        self._fields, self._slots, self._paths = tuple(slots), tuple(slots.values()), tuple(paths)
        self._steps = Steps(
            tuple(Assignment(tuple(targets[name]), columns[name], name) for name in columns), ()
        )

    def _with_new_values(self) -> Iterator[int]:
        """The members that are the first to have a value for a resource, or for the like."""
        planned = [
            each.values
            for each in self._steps.assignments
            if any(self._slots[target.slot].use is Use.PLAN for target in each.targets)
        ]
        seen = {(number, values[0]) for number, values in enumerate(planned)}
        for member in range(len(self) if planned else 0):
            if new := {(number, values[member]) for number, values in enumerate(planned)} - seen:
                seen |= new
                yield member

    def _in_member(self, fault: Fault, member: int) -> Fault:
        if self._table.lines and (member or fault.line is None):
            return replace(fault, file=self._table.file, line=self._table.lines[member])
        return replace(fault, cause=f"in member {member}, {fault.cause}") if member else fault

    def _warn_of_unused(self, place: Place) -> None:
        texts = [text for _, text in texts_in(self._job)]
        for name in self._table.columns or ["index"]:
            if name not in self._job.application.environment and any(
                f"${{{name}}}" in each for each in texts
            ):
                place.warn(f"${{{name}}} is left to a shell", f"for the parameter, write {{{name}}}")
        if self._table.columns and not self._slots:
            first = next(iter(self._table.columns))
            place.warn(
                "no parameter is used, so all members do the same", f"write {{{first}}} where it belongs"
            )

    def _rules(self) -> list[object]:
        """How the members differ, as JSON. The digests of stored keys depend on it."""

        def rules(steps: Steps) -> list[object]:
            own = [
                [
                    [[each.slot, each.start, each.end] for each in assignment.targets],
                    [_listed(assignment.values, self._slots[each.slot], each) for each in assignment.targets],
                ]
                for assignment in steps.assignments
            ]
            return [own, list(map(rules, steps.nested))]

        return [[[slot.place, slot.public(slot.original)] for slot in self._slots], rules(self._steps)]

    def _texts(self, member: int) -> list[str]:
        texts = [slot.original for slot in self._slots]
        assigned = [
            (target, value) for each, value in self._steps.assigned(member) for target in each.targets
        ]
        # From the right, so that each position still refers to the original text.
        for target, value in sorted(assigned, key=lambda each: -each[0].start):
            text = texts[target.slot]
            whole = isinstance(value, Markup)
            texts[target.slot] = value if whole else text[: target.start] + value + text[target.end :]
        return texts


def _columns(parameters: range | Table) -> Mapping[str, tuple[str, ...] | Loop]:
    if isinstance(parameters, range) and parameters[MAX_MEMBERS:]:
        raise too_many(abs((parameters[-1] - parameters[0]) // parameters.step) + 1)
    columns = {"index": Loop.of(parameters)} if isinstance(parameters, range) else parameters.columns
    if not any(map(len, columns.values())):
        raise Invalid("has no members", "give it at least one, with a parameter")
    if (odd := next((name for name in columns if not name or {"{", "}"} & {*name}), None)) is not None:
        raise Invalid(f"{shown(odd)!r} cannot be the name of a parameter", "give it one with no braces")
    return columns


def _field(path: Path) -> str:
    """The name of the field that holds the text at this path."""
    if path[:2] == ("application", "environment") or (path[0] == "application" and path[-1] == "path"):
        return str(path[1])
    return "JobName" if path == ("name",) else next(key for key in reversed(path) if isinstance(key, str))


def _slot(job: Job, path: Path, text: str) -> Slot:
    name = _field(path)
    variable = path[2] if name == "environment" else None
    staged = part_of(job, path[:2]) if path[0] == "data_staging" else DataStaging(file_name="")
    uploaded = any(end is not None and is_relative(str(end)) for end in (staged.source, staged.target))
    in_file_system = len(path) > 3 and path[-1] == "path"
    use = use_of(name, variable=variable, in_file_system=in_file_system, uploaded=uploaded)
    return Slot(name, text, Use.PLAN if path[-1] == "file_system" else use, ".".join(map(str, path)))


def _shown(assignment: Assignment, slots: Sequence[Slot]) -> tuple[str, ...] | Loop:
    values = assignment.values
    if assignment.name is None:
        return Loop.of(range(len(values)))
    if isinstance(values, Loop):
        return values
    risky = [(slots[each.slot], each) for each in assignment.targets if slots[each.slot].use is not Use.TEXT]

    def public(number: int, value: str) -> str:
        if isinstance(value, Markup):
            return f"#{number}"
        return "***" if any(slot.reveals(target, value) for slot, target in risky) else value

    return tuple([public(*each) for each in enumerate(values, 1)]) if risky else values


def _listed(values: tuple[str, ...] | Loop, slot: Slot, target: Target) -> object:
    if isinstance(values, Loop):
        return {
            "start": str(values.start),
            "step": str(values.step),
            "turns": values.turns,
            "gaps": values.gaps,
        }
    if slot.use is Use.URI:
        # Only in its place can a part of a URI be known for a password.
        return [
            slot.public(slot.original[: target.start] + each + slot.original[target.end :]) for each in values
        ]
    return list(map(slot.public, values))
