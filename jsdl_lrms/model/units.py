"""Times, sizes and counts as people type them, on the command line, in site profiles and in Python."""

import math
import re
from collections.abc import Callable
from fractions import Fraction

from .ranges import Range
from .vocabulary import EXECUTION_STEPS, EXECUTION_TIMES, RANGES

_CLOCK = re.compile(r"(?:(\d+)-)?(\d+):([0-5]\d):([0-5]\d)", re.ASCII)
_SPELLED = re.compile(r"(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m(?:in)?)?(?:(\d+)s?)?", re.ASCII)
_SIZE = re.compile(r"(\d+(?:\.\d+)?) ?(?:([KMGTP])(?:i?B)?|B)", re.ASCII | re.IGNORECASE)


def parse_duration(text: str) -> int:
    """Seconds. `1:30` and `1h30` are refused, since schedulers and people read them differently."""
    text = text.strip().lower()
    match = _CLOCK.fullmatch(text) or _SPELLED.fullmatch(text)
    if not (text and match) or re.search(r"[a-z]\d+$", text):
        raise ValueError(f"{text!r} is not a clear time: write seconds, or 90m, 1h30m, 2d, or H:MM:SS")
    days, hours, minutes, seconds = (int(part or 0) for part in match.groups())
    return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def parse_slurm_time(text: str) -> int:
    """Seconds, of a time as sbatch reads it: M, M:S, H:M:S, D-H, D-H:M or D-H:M:S; or with units."""
    if not (match := re.fullmatch(r"(?:(\d+)-)?(\d+(?::\d+){0,2})", text.strip(), re.ASCII)):
        return parse_duration(text)
    parts = match[2].split(":")
    units = (3600, 60, 1) if match[1] or len(parts) == 3 else (60, 1)
    return int(match[1] or 0) * 86400 + sum(
        int(part) * unit for part, unit in zip(parts, units, strict=False)
    )


def parse_size(text: str) -> int:
    """Bytes. Units are powers of 1024, as in the schedulers."""
    match = _SIZE.fullmatch(text.strip())
    if not match:
        raise ValueError(f"{text!r} is not a size with a unit: write 512M, 4G or 1.5T")
    power = "KMGTP".index(match[2].upper()) + 1 if match[2] else 0
    return math.ceil(Fraction(match[1]) * (1 << 10 * power))


def parse_counts(text: str) -> Range:
    parts = [re.fullmatch(r"(\d{1,18})(?:(-)(\d{0,18}))?", part.strip()) for part in text.split(",")]
    if not all(parts):
        raise ValueError(f"{text!r} is not a count: write 4, or 2-8, or 4- for at least 4, or 1,2,4")
    ranges = [
        Range.between(int(part[1]), int(part[3] or part[1]))
        if part[3] or not part[2]
        else Range.at_least(int(part[1]))
        for part in parts
        if part
    ]
    return Range(tuple(interval for each in ranges for interval in each.intervals))


def at_least_size(text: str) -> Range:
    return Range.at_least(parse_size(text))


def format_duration(seconds: int) -> str:
    parts = {"d": seconds // 86400, "h": seconds // 3600 % 24, "m": seconds // 60 % 60, "s": seconds % 60}
    return "".join(f"{count}{unit}" for unit, count in parts.items() if count) or "0s"


def format_size(size: int) -> str:
    """Exact, in the largest unit that divides it."""
    power = max(power for power in range(6) if size % 1024**power == 0)
    return f"{size // 1024**power}{'BKMGTP'[power]}"


def _deadline(text: str) -> int | str:
    """A time of day stays as it is."""
    return text if re.match(r"\s*(\d{4}-\d\d-|\d{8}T)", text) else parse_duration(text)


# How text from Python is read, by element.
WITH_UNITS: dict[str, Callable[[str], object]] = {
    **{name: at_least_size for name in RANGES if name.endswith(("Memory", "DiskSpace"))},
    **{name: parse_counts for name in RANGES if name.endswith(("Count", "Parallelism"))},
    **dict.fromkeys(("IndividualCPUTime", "TotalCPUTime"), lambda text: Range.exact(parse_duration(text))),
    **dict.fromkeys(
        ("WallTime", "WallTimeLimit", "CPUTimeLimit", "WaitingTime", "TimeToRepair"), parse_duration
    ),
    **dict.fromkeys((*EXECUTION_TIMES, *EXECUTION_STEPS), parse_duration),
    **dict.fromkeys(("Deadline", "StartTime"), _deadline),
    **dict.fromkeys(("MemoryPerCPU", "MemoryPerGPU"), parse_size),
    "WarningTime": parse_duration,
}
