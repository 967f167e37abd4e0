"""Collects what a script's directives ask for, as elements of the model and rows of the report."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ...frozen import replace
from ...model.errors import Fault, Refused
from ...model.findings import Invalid, shown
from ...model.job import InFileSystem
from ...model.overrides import Overrides
from ...model.site import Site
from ...model.source import Element
from .directives import Directive

Handler = Callable[["Draft", Directive], None]

_MAX_ROWS = 25_000
_PLACEHOLDER = re.compile(
    r"<[^<>]+>|(?<!\$)\{\{?[^{}]*\}\}?|(?:^|(?<=[=:]))\[[^\]\[]*\]|%\(\w+\)s|@\w+@|^\.\.\.$"
)
_VARIABLE = re.compile(r"\$(?:\{\w+\}|\w+)|^~(?=/)")
# The options of a call that outrank a directive, as those of sbatch and qsub do.
_OVERRIDES = {"JobProject": "account", "Queue": "queue", "WallTime": "wall_time"}
# Text in which `$NAME` does no harm, though nothing expands it.
_LABELS = ("JobName", "MailTo", "Output", "Error")


@dataclass(frozen=True, kw_only=True)
class Target:
    """Where a script is to run. Without a scheduler, it is read for any, and keeps its own one's options."""

    scheduler: str | None = None
    site: Site = field(default_factory=Site)
    overrides: Overrides = field(default_factory=Overrides)
    now: datetime = field(default_factory=lambda: datetime.now().astimezone())


class Draft:
    """A job in the making. `values` and `lists` are by element name."""

    def __init__(self, text: str, file: str | None, title: str, *, is_own: bool, target: Target) -> None:
        self.text, self.file, self.title, self.is_own, self.target = text, file, title, is_own, target
        self.values: dict[str, Any] = {}
        self.lists: dict[str, list[Any]] = defaultdict(list)
        self.environment: dict[str, str] = {}
        self.appends = False
        self.shell: str | None = None
        self.array: Directive | None = None
        self.rows: list[Element] = []
        self.warnings: list[Fault] = []
        self.faults: list[Fault] = []

    @property
    def keeps_options(self) -> bool:
        """Whether the options that only the script's own scheduler has can be passed on."""
        return self.is_own or self.target.scheduler is None

    @contextmanager
    def reading(self, directive: Directive) -> Iterator[None]:
        """Turns an `Invalid` into a fault at the directive's line."""
        try:
            yield
        except Invalid as invalid:
            self.refuse(directive, invalid.cause, invalid.mend)

    def latest(
        self, directives: Iterable[Directive], ignored: Collection[str], additive: Collection[str] = ()
    ) -> list[Directive]:
        """The directives that count: of a repeated option the last, unless it is `additive`."""
        kept: dict[object, Directive] = {}
        for place, each in enumerate(directives):
            if not {_bare(each.name), _bare(each.written)}.isdisjoint(map(_bare, ignored)):
                self.unused(each, "ignored, as the call asks")
                continue
            key = place if each.name in additive else each.name
            if earlier := kept.pop(key, None):
                self.unused(earlier, f"line {each.line} replaces it")
            kept[key] = each
        return list(kept.values())

    def set(self, directive: Directive, element: str, parse: Callable[[str], object] = str) -> None:
        """Gives an element the directive's value, as `parse` reads it."""
        setting = _OVERRIDES.get(element)
        is_placeholder = _PLACEHOLDER.search(directive.text) or _VARIABLE.search(directive.text)
        if setting and is_placeholder and getattr(self.target.overrides, setting):
            self.unused(directive, "the call fills it in")
        else:
            self.state(directive, element, parse(self.filled(directive, element)))

    def state(self, directive: Directive, element: str, value: object) -> None:
        self.values[element] = value
        self.row(directive, element)

    def add(self, directive: Directive, element: str, *values: object) -> None:
        """Appends to an element that may be repeated."""
        for value in values:
            self.row(directive, element, str(len(self.lists[element])), str(value))
            self.lists[element].append(value)

    def export(self, directive: Directive, items: Iterable[str]) -> None:
        """Sets each variable that is given as NAME=VALUE, and passes the caller's on for each plain NAME."""
        for item in items:
            name, equals, value = item.partition("=")
            if not re.fullmatch(r"[A-Za-z_]\w*", name := name.strip(), re.ASCII):
                raise Invalid(f"{shown(name)!r} is not the name of a variable")
            if equals:
                self.environment[name] = value
                self.row(directive, "Environment", name, item)
            else:
                self.add(directive, "InheritedVariable", name)

    def filled(self, directive: Directive, element: str = "") -> str:
        """The directive's value, unless it is empty or a placeholder."""
        text, setting = directive.text, _OVERRIDES.get(element, "").replace("_", "")
        mend = f"fill it in, or give --{setting}" if setting else "fill it in"
        if not text.strip():
            raise Invalid("has no value", mend)
        if (found := _PLACEHOLDER.search(text)) and not (element == "Constraint" and found[0][0] == "["):
            raise Invalid(f"{shown(found[0])} is a placeholder", mend)
        if found := _VARIABLE.search(text):
            cause = f"{self.title} does not expand {shown(found[0])} in a directive"
            # As a folder, the name would be made just as it is written.
            if element not in _LABELS or "/" in text[found.end() :]:
                raise Invalid(cause, mend)
            self.warn(directive, cause, "write its value")
        return text

    def pass_on(self, directive: Directive, *, harmless: str = "", mend: str = "") -> None:
        """For an option that the model lacks. Another scheduler does without it only if it is `harmless`."""
        name, value = directive.name, directive.value
        if self.keeps_options:
            separator = "=" if name.startswith("--") or " " in name else " "
            option = name if value is None else f"{name}{separator}{self.filled(directive)}"
            self.add(directive, "SchedulerOption", option)
        elif harmless:
            self.unused(directive, harmless)
        else:
            cause = f"only {self.title} has this, and it would change the job"
            raise Invalid(cause, mend or f"remove it, or give --ignore {_bare(name)}")

    def row(
        self, directive: Directive, element: str, of: str | None = None, value: str | None = None
    ) -> None:
        if len(self.rows) > _MAX_ROWS:
            cause = f"the directives name more hosts, variables and the like than the limit of {_MAX_ROWS:,}"
            raise Refused(self._fault(directive, cause, ""))
        shown_value = shown(directive.text if value is None else value)
        self.rows.append(Element(element, directive.line, shown_value, of, written=directive.written))

    def unused(self, directive: Directive, why: str, *, warn: bool = False) -> None:
        self.rows.append(Element(shown(directive.written), directive.line, shown(directive.text), unused=why))
        if warn:
            self.warn(directive, why)

    def leave_out(self, directive: Directive, why: str) -> None:
        """For what bears on when the job starts, and not on what it gets or does."""
        self.unused(directive, why, warn=True)
        self.rows[-1] = replace(self.rows[-1], is_left_out=True)

    def warn(self, directive: Directive, cause: str, mend: str = "") -> None:
        self.warnings.append(self._fault(directive, cause, mend))

    def refuse(self, directive: Directive, cause: str, mend: str = "") -> None:
        self.faults.append(fault := self._fault(directive, cause, mend))
        self.rows.append(
            Element(shown(directive.written), directive.line, shown(directive.text), refused=fault)
        )

    def _fault(self, directive: Directive, cause: str, mend: str) -> Fault:
        return Fault(
            element=shown(directive.written), file=self.file, line=directive.line, cause=cause, mend=mend
        )


def _bare(name: str) -> str:
    return name.split()[-1].lstrip("-").lower() if name.strip() else ""


def sets(element: str, parse: Callable[[str], object] = str) -> Handler:
    return lambda draft, directive: draft.set(directive, element, parse)


def sets_path(element: str) -> Handler:
    """For a scheduler that takes a path from `~` or `$HOME`."""

    def handler(draft: Draft, directive: Directive) -> None:
        if home := re.match(r"(?:~|\$HOME|\$\{HOME\})(?:/|$)", directive.text):
            inside = replace(directive, value=directive.text[home.end() :] or ".")
            draft.state(directive, element, InFileSystem("HOME", draft.filled(inside, element)))
        else:
            draft.set(directive, element)

    return handler


def states(element: str, value: object) -> Handler:
    return lambda draft, directive: draft.state(directive, element, value)


def unused(why: str, *, warn: bool = False) -> Handler:
    return lambda draft, directive: draft.unused(directive, why, warn=warn)


def passed_on(*, harmless: str = "", mend: str = "") -> Handler:
    return lambda draft, directive: draft.pass_on(directive, harmless=harmless, mend=mend)


def left_out_elsewhere(why: str) -> Handler:
    return lambda draft, each: draft.pass_on(each) if draft.keeps_options else draft.leave_out(each, why)


sets_priority = left_out_elsewhere("is left out, so the job waits with this site's usual priority")


def refused(cause: str, mend: str = "remove it") -> Handler:
    return lambda draft, directive: draft.refuse(directive, cause, mend)


def inherits_all(draft: Draft, directive: Directive) -> None:
    draft.add(directive, "InheritedVariable", "*")


def is_directory(path: str) -> bool:
    """Whether a log goes into this path rather than to it. qsub too decides that where it is called."""
    here = os.path.expandvars(re.sub(r"^~(?=/|$)", "$HOME", path))
    return path.endswith("/") or os.path.isdir(here)  # noqa: PTH112 - it takes any text, however long
