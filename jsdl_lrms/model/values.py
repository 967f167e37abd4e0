"""The values that each element may have, whether a document, a job script or Python gives them.

A rule takes the value as text, and returns it in its proper type or raises `Invalid`.
"""

import math
import re
import shlex
from collections.abc import Callable, Container, Sequence
from datetime import datetime
from enum import Enum
from typing import Any

from . import vocabulary
from .findings import Invalid, did_you_mean, shown
from .flow_order import flow_name
from .job import InFileSystem
from .ranges import Range, spell
from .vocabulary import MAX_COUNT, MAX_SECONDS

MAX_AMOUNT = 2**63 - 1
MAX_LEVELS = 64
MAX_PARTS = 64
LONGEST_VALUE = 4096
LONGEST_URI = 2**16 - 2
_DOUBLE = re.compile(r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?|INF)", re.ASCII)
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_NAME = re.compile(r"[^\W\d][\w.-]*")


def label(text: str) -> str:
    if len(text := text.strip()) > LONGEST_VALUE:
        raise Invalid(f"has {len(text):,} characters, and the limit is {LONGEST_VALUE:,}")
    return text


def word(text: str) -> str:
    """One line of text that is not empty."""
    if not (text := label(text)):
        raise Invalid("is empty", "give it a value, or remove it")
    if not text.isprintable():
        raise Invalid(f"{shown(text)!r} holds a line break or an invisible character", "remove that")
    return text


def path(text: str) -> str:
    if not (text := label(text)):
        raise Invalid("is empty", "give it a path, or remove it")
    return text


def plain_name(text: str | None, what: str = "the name") -> str:
    if text is None:
        raise Invalid(f"{what} is missing")
    if not _NAME.fullmatch(text := text.strip()):
        raise Invalid(f"{what} {shown(text)!r} is not a plain name")
    return label(text)


def number(text: str) -> float:
    if not _DOUBLE.fullmatch(text := text.strip()):
        raise Invalid(
            f"{shown(text)!r} is not a number",
            "write plain digits, with no unit or separator: sizes are in bytes and times in seconds",
        )
    return float(text)


def whole(least: int, most: int = MAX_COUNT) -> Callable[[str], int]:
    def rule(text: str) -> int:
        if (value := number(text)) > most:
            raise Invalid(f"{shown(text.strip())} is above the limit of {most:,}")
        if value < least or value != math.floor(value):
            raise Invalid(f"{shown(text.strip())} is not a whole number of at least {least}")
        return min(int(value), most)

    return rule


def boolean(text: str) -> bool:
    if (value := _BOOLEANS.get(text.strip().lower())) is None:
        raise Invalid(f"{shown(text.strip())!r} is neither true nor false")
    return value


def one_of(choices: Sequence[str]) -> Callable[[str], str]:
    spellings = {choice.lower(): choice for choice in choices}

    def rule(text: str) -> str:
        if (choice := spellings.get((text := text.strip()).lower())) is None:
            hint = did_you_mean(text, choices) or f"use one of {', '.join(choices)}"
            raise Invalid(f"{shown(text)!r} is not a known value", hint)
        return choice

    return rule


def _of_the_form(form: str, mend: str) -> Callable[[str], str]:
    def rule(text: str) -> str:
        if not re.fullmatch(form, text := word(text), re.ASCII):
            raise Invalid(f"{shown(text)!r} cannot be used here", mend)
        return text

    return rule


def _words(text: str) -> list[str]:
    label(text)
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise Invalid(f"cannot be split into words: {str(error).lower()}") from None
    if not words or not words[0]:
        raise Invalid("is empty", "give it a command, or remove it")
    return words


def _uri(text: str) -> str:
    if (text := text.strip()).startswith("data:"):
        return text
    if len(text.encode()) > LONGEST_URI:
        raise Invalid(f"is longer than the limit of {LONGEST_URI:,} bytes")
    if not text.isprintable():
        raise Invalid("holds a line break or an invisible character", "remove that, or write it as %XX")
    return text


_seconds = whole(0, MAX_SECONDS)


def _deadline(text: str) -> int | datetime:
    if not re.match(r"\d{4}-\d\d-|\d{8}T", text := text.strip()):
        return _seconds(text)
    mend = "write seconds from submission, or a time such as 2030-06-01T18:00:00+02:00"
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise Invalid(f"{shown(text)!r} is not an ISO 8601 time", mend) from None
    if moment.utcoffset() is None:
        raise Invalid(f"{text} has no offset from UTC, so it is another time on each machine", mend)
    if not 1970 < moment.year < 9999:
        raise Invalid(f"the year {moment.year} is out of range", mend)
    return moment


def phrase(text: str) -> str:
    """Words, with one space between them."""
    return word(flow_name(label(text)))


RULES: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("JobName", "Description", "JobAnnotation"), str.strip),
    **dict.fromkeys(("ApplicationName", "ApplicationVersion"), label),
    **dict.fromkeys(("JobProject", "ApplicationProject", "UserName", "GroupName"), word),
    # The application.
    **dict.fromkeys(("Executable", "Input", "Output", "Error", "WorkingDirectory"), path),
    **dict.fromkeys(("Argument", "Environment"), str),
    **dict.fromkeys(vocabulary.LIMITS, whole(0, MAX_AMOUNT)),
    **dict.fromkeys(("NumberOfProcesses", "ProcessesPerHost", "ThreadsPerProcess"), whole(1)),
    "SPMDVariation": word,
    "ApplType": one_of(vocabulary.APPLICATION_TYPES),
    "Levels": whole(1, MAX_LEVELS),
    "Topology": one_of(vocabulary.TOPOLOGIES),
    # The resources. Those that are ranges have `check_range`.
    **dict.fromkeys(("HostName", "MountPoint", "OperatingSystemVersion"), word),
    "FileSystemType": one_of(vocabulary.FILE_SYSTEM_TYPES),
    "OperatingSystemName": one_of(vocabulary.OPERATING_SYSTEMS),
    "CPUArchitectureName": one_of(vocabulary.ARCHITECTURES),
    **dict.fromkeys(("ExclusiveExecution", "Rerunnable"), boolean),
    **dict.fromkeys(("Queue", "QoS", "Reservation", "Constraint", "GPUType"), word),
    **dict.fromkeys(("Module", "SchedulerOption", "LauncherOption"), word),
    **dict.fromkeys(("IndividualGPUCount", "GPUsPerProcess"), whole(0)),
    "ThreadsPerCore": whole(1, 16),
    "Binding": one_of(vocabulary.BINDINGS),
    "ResizeSignal": one_of(vocabulary.RESIZE_SIGNALS),
    "Wrapper": _words,
    **dict.fromkeys(("MemoryPerCPU", "MemoryPerGPU"), whole(1, MAX_AMOUNT)),
    "TotalGPUCount": whole(0),
    "MaxRunning": whole(1),
    **dict.fromkeys(("Project", "MailTo"), word),
    "MailOn": one_of(vocabulary.MAIL_EVENTS),
    "HostResource": _of_the_form(r"[A-Za-z][\w.-]*(:[\w.+-]+)?=[\w.+-]+", "write name=value, as in ssd=100G"),
    "ExcludedHost": _of_the_form(r"\w[\w.-]*", "give the name of one host"),
    "InheritedVariable": _of_the_form(r"[\w*?]+", "give a variable's name, or a pattern such as OMP_* or *"),
    "WarningSignal": one_of(vocabulary.WARNING_SIGNALS),
    "WarningTime": _seconds,
    "StartTime": _deadline,
    # The times.
    **dict.fromkeys(("WallTime", "IncrementStep"), whole(1, MAX_SECONDS)),
    **dict.fromkeys(("WaitingTime", "TimeToRepair", *vocabulary.EXECUTION_TIMES), _seconds),
    **dict.fromkeys(("LowerBoundExecutionTime", "UpperBoundExecutionTime"), _seconds),
    "Deadline": _deadline,
    # Staging.
    "FileName": word,
    "FilesystemName": plain_name,
    "CreationFlag": one_of(vocabulary.CREATION_FLAGS),
    "DeleteOnTermination": boolean,
    "URI": _uri,
}
# These count as absent where they are empty, as templates leave them.
ABSENT_IF_EMPTY = frozenset(
    {"JobProject", "ApplicationProject", "HostName", "ProcessesPerHost", "ThreadsPerProcess"}
    | {"Input", "Output", "Error", "WorkingDirectory"}
)


def check_range(allowed: Range) -> Range:
    if not allowed.intervals:
        raise Invalid("allows no value", "give it an Exact, a Range or a bound")
    check_parts(len(allowed.intervals))
    for each in allowed.intervals:
        if each.low > each.high:
            cause = f"the Range runs backwards, from {spell(each.low)} to {spell(each.high)}"
            raise Invalid(cause, "swap its bounds")
        if each.is_point and math.isinf(each.low) and len(allowed.intervals) > 1:
            raise Invalid("an Exact value must be finite")
    return allowed


def check_parts(count: int) -> None:
    if count > MAX_PARTS:
        raise Invalid(f"has {count} parts, and the limit is {MAX_PARTS}", "join them into ranges")


def check_one_actual(processes: object, threads: object) -> None:
    if processes == threads == "actual":
        cause = "actualIndividualCPUCount cannot stand beside NumberOfProcesses' actualTotalCPUCount"
        raise Invalid(cause, "give one of them a number")


def file_system_name(text: str | None, declared: Container[str] = ()) -> str:
    if (name := plain_name(text, "the file system's name")) in declared:
        raise Invalid(f"{name} is declared twice", "remove one")
    return name


def in_file_system(element: str, name: str, text: str) -> InFileSystem:
    return InFileSystem(file_system_name(name), label(text) if RULES[element] is path else text.strip())


def variable_name(text: str | None) -> str:
    return plain_name(text, "the variable's name")


def as_text(value: object) -> str:
    """A value from Python, as the text that a document would give for it."""
    if isinstance(value := without_enum(value), bool):
        return str(value).lower()
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, float):
        return spell(value)
    if value is None or isinstance(value, bytes | list | tuple | dict | set):
        raise Invalid(
            f"is {'None' if value is None else f'of the type {type(value).__name__}'}, which is not text"
        )
    return check_characters(str(value))


def without_enum(value: Any) -> Any:
    """Returns the text or the number that a member of an enum is. `str` might give its name instead."""
    return value.value if isinstance(value, Enum) and isinstance(value, str | int | float) else value


def check_characters(text: str) -> str:
    if "\0" in text:
        raise Invalid("holds a NUL character, which no program can be given", "remove that")
    if not text.isascii() and re.search("[\ud800-\udfff]", text):
        raise Invalid("holds bytes that are not UTF-8 text", "decode them, or rename the file")
    return text
