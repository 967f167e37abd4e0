"""Reads the values that only sbatch writes so. Each function raises `Invalid`."""

import re
from datetime import datetime, timedelta

from ...model.counts import ceil_div
from ...model.findings import Invalid, shown
from ...model.host_lists import expand_hosts
from ...model.ranges import Interval, Range
from .values import count, matched

MAX_HOSTS = 10_000
_UNITS = {"": 1, "second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
_HOURS = {"midnight": "0:00", "elevenses": "11:00", "noon": "12:00", "fika": "15:00", "teatime": "16:00"}


def memory(text: str) -> int:
    number, unit = matched(r"(\d{1,12})(?:([KMGT])B?)?", text, "a size such as 4G or 500M").groups()
    return ceil_div(int(number) << 10 * "KMGT".index((unit or "M").upper()), 1024) << 20


def node_counts(text: str) -> int | Range:
    what = "a number of nodes, or a range such as 2-4"
    sizes: list[Interval] = []
    for part in text.split(",")[:64]:
        low, high, step = matched(r"(\d{1,9}k?)(?:-(\d{1,9}k?)(?::(\d{1,9}))?)?", part, what).groups()
        least, most = (
            count(each.rstrip("kK")) * (1 if each.isdigit() else 1024) for each in (low, high or low)
        )
        if most < least:
            raise Invalid(f"the range {part} runs backwards")
        stepped = range(least, most + 1, count(step or "1"))
        sizes += Range.exact(*stepped[:64]).intervals if step else Range.between(least, most).intervals
    return int(sizes[0].low) if len(sizes) == 1 and sizes[0].is_point else Range(tuple(sizes))


def host_names(text: str) -> list[str]:
    try:
        hosts = expand_hosts(text)
    except ValueError as error:
        raise Invalid(shown(str(error))) from None
    if len(hosts) > MAX_HOSTS:
        raise Invalid(f"names more hosts than the limit of {MAX_HOSTS:,}")
    return hosts


def start_time(text: str, now: datetime) -> int | datetime:
    """Seconds from submission, or a time."""
    if later := re.fullmatch(
        r"now(?:\s*\+\s*(\d{1,9})\s*(?:(second|minute|hour|day|week)s?)?)?", text.lower()
    ):
        return int(later[1] or 0) * _UNITS[later[2] or ""]
    try:
        return _moment(text.lower(), now)
    except (ValueError, OverflowError):
        raise Invalid(f"{shown(text)!r} is not a time such as 16:00, now+1hour or 2030-06-01T18:00") from None


def _moment(text: str, now: datetime) -> datetime:
    day, hour = matched(
        r"(today|tomorrow|\d{4}-\d\d?-\d\d?|\d\d/\d\d/\d\d|\d{6})?"
        r"[t -]??(\d\d?:\d\d(?::\d\d)? ?(?:[ap]m)?|[a-z]+)?",
        text,
        "a time",
    ).groups()
    hour = _HOURS.get(hour, hour or "0:00").replace(" ", "")
    form = "%H:%M:%S"[: 2 + 3 * hour.count(":")]
    time = datetime.strptime(hour, f"%I{form[2:]}%p" if hour.endswith("m") else form).time()
    if day and day[0].isdigit():
        date = datetime.strptime(day.replace("/", ""), "%Y-%m-%d" if "-" in day else "%m%d%y").date()
    else:
        today = now.astimezone()
        date = today.date() + timedelta(days=day == "tomorrow" or (not day and time <= today.time()))
    return datetime.combine(date, time).astimezone()


def log_pattern(text: str) -> str:
    """The name of a log, with only the symbols that the model has."""

    def known(symbol: re.Match[str]) -> str:
        width, letter = symbol.groups()
        if letter and letter in "%jAaxuN":
            return symbol[0]
        # The body is the step `batch`, and task 0 on node 0. Slurm leaves other letters as they are.
        zero = "0".zfill(min(int(width[:2] or 0), 10))
        return {"s": "batch", "J": f"%{width}j", "t": zero, "n": zero}.get(letter, f"%{symbol[0]}")

    if text.lower() == "none":
        return "/dev/null"
    return text.replace("\\", "").replace("%", "%%") if "\\" in text else re.sub(r"%(\d*)(.?)", known, text)
