"""Directives as values, for the interfaces that read no #SBATCH lines. Pure, but for the clock."""

import re
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ....model.vocabulary import MAIL_EVENTS
from ...base import Directive

_SECONDS = {"": 1, "second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
_MAIL_TYPES = {event.upper().replace("-", "_") for event in MAIL_EVENTS}
# Slurm's fields hold 16 or 32 bits, and their last two values are flags.
_MAX_SHORT, _MAX_LONG = 2**16 - 3, 2**32 - 3


class Uncarried(Exception):
    """An interface has no faithful way to say this directive."""

    def __init__(self, directive: Directive, why: str) -> None:
        super().__init__(f"{directive}: {why}")
        self.directive, self.why = directive, why


@dataclass(frozen=True)
class Field:
    """Where an interface takes an option. `form` raises ValueError for a value that it cannot take."""

    name: str
    form: Callable[[Any], object] = lambda value: value


def render(directives: Iterable[Directive], fields: Mapping[str, Field]) -> dict[str, Any]:
    """As with sbatch, the last of a repeated option counts."""
    rendered = {}
    for directive in directives:
        if directive.option not in fields:
            raise Uncarried(directive, "it has no such option")
        field = fields[directive.option]
        try:
            rendered[field.name] = field.form(_READERS.get(directive.option, _text)(directive.value))
        except ValueError as error:
            raise Uncarried(directive, str(error)) from None
    return rendered


def named(names: str) -> dict[str, Field]:
    """From pairs such as `--job-name=name`."""
    return {option: Field(name) for option, _, name in (pair.partition("=") for pair in names.split())}


def _matched(pattern: str, value: str | None, form: str) -> re.Match[str]:
    if not (found := re.fullmatch(f"(?as){pattern}", value or "")):
        raise ValueError(f"it takes {form}")
    return found


def _text(value: str | None) -> str:
    if not value:
        raise ValueError("it takes a value")
    return value


def _switch(value: str | None) -> bool:
    _matched("", value, "no value")
    return True


def _up_to(most: int) -> Callable[[str | None], int]:
    def count(value: str | None) -> int:
        if not (value and value.isascii() and value.isdecimal()):
            raise ValueError("it takes a number")
        if len(value) > 10 or not 0 < (number := int(value)) <= most:
            raise ValueError(f"it takes from 1 to {most}")
        return number

    return count


def _nice(value: str | None) -> int:
    return int(_matched(r"-?\d{1,9}", value or "100", "a number")[0])


def _mebibytes(value: str | None) -> int:
    number, unit = _matched(r"([1-9]\d{0,9})(?i:([MGT]?)B?)", value, "a size above 0, in M, G or T").groups()
    size: int = int(number) * 1024 ** "MGT".index(unit.upper())
    return _up_to(_MAX_LONG)(str(size))


def _minutes(value: str | None) -> int:
    days, clock = _matched(
        r"(?:(\d{1,4})-)?(\d{1,7}(?::\d\d?){0,2})", value, "a time such as 1:30:00"
    ).groups()
    parts = [int(part) for part in clock.split(":")]
    units = (3600, 60, 1) if days or len(parts) == 3 else (60, 1)
    seconds = int(days or 0) * 86400 + sum(part * unit for part, unit in zip(parts, units, strict=False))
    return _up_to(_MAX_LONG)(str(-(-seconds // 60)))


def _moment(value: str | None) -> int:
    """In seconds since 1970."""
    if exact := re.fullmatch(r"uts(\d{1,12})", value or ""):
        return int(exact[1])
    if later := re.fullmatch(r"now(?:\+(\d{1,9})(?:(second|minute|hour|day|week)s?)?)?", value or ""):
        return int(time.time()) + int(later[1] or 0) * _SECONDS[later[2] or ""]
    date = _matched(r"\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d)?)?", value, "now+SECONDS or YYYY-MM-DDTHH:MM:SS")[0]
    return int(datetime.fromisoformat(date).timestamp())


def _mail_types(value: str | None) -> list[str]:
    if not (kinds := set(_text(value).upper().split(","))) <= _MAIL_TYPES:
        raise ValueError(f"it takes some of {', '.join(sorted(_MAIL_TYPES))}")
    return sorted(kinds)


_READERS: Mapping[str, Callable[[str | None], object]] = {
    **dict.fromkeys(("--ntasks-per-node", "--cpus-per-task", "--mincpus"), _up_to(_MAX_SHORT)),
    "--threads-per-core": _up_to(_MAX_SHORT),
    "--ntasks": _up_to(_MAX_LONG),
    "--nice": _nice,
    **dict.fromkeys(("--mem", "--mem-per-cpu", "--mem-per-gpu", "--tmp"), _mebibytes),
    **dict.fromkeys(("--time", "--time-min"), _minutes),
    **dict.fromkeys(("--begin", "--deadline"), _moment),
    **dict.fromkeys(("--exclusive", "--hold", "--requeue", "--no-requeue"), _switch),
    "--kill-on-invalid-dep": lambda value: bool(_matched("yes", value, "only yes")),
    "--open-mode": lambda value: _matched("append", value, "only append")[0],
    "--mail-type": _mail_types,
}
