"""Reads the values that directives of several schedulers have. Each function raises `Invalid`."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from fractions import Fraction

from ...model.findings import Invalid, shown
from ...model.vocabulary import MAIL_EVENTS, MAX_COUNT

_ALL_MAIL = ("begin", "end", "fail", "requeue", "invalid-depend", "stage-out")


def matched(pattern: str, text: str, what: str) -> re.Match[str]:
    if not (found := re.fullmatch(pattern, text.strip(), re.ASCII | re.IGNORECASE)):
        raise Invalid(f"{shown(text)!r} is not {what}")
    return found


def count(text: str, least: int = 1) -> int:
    what = f"a whole number from {least} to {MAX_COUNT:,}"
    if not least <= (number := int(matched(r"\+?\d{1,9}", text, what)[0])) <= MAX_COUNT:
        raise Invalid(f"{text!r} is not {what}")
    return number


def yes_or_no(text: str) -> bool:
    return matched("(y|yes|t|true|1)|n|no|f|false|0", text, "y or n")[1] is not None


def clock(text: str) -> int:
    """Seconds, from the `[[hours:]minutes:]seconds` of PBS and Grid Engine."""
    found = matched(r"(\d{0,9}:){0,3}\d{0,9}(\.\d{1,9})?", text, "a time such as 1:30:00")
    parts = reversed(found[0].partition(".")[0].split(":"))
    # Days in front are Torque's.
    return sum(int(part or 0) * unit for part, unit in zip(parts, (1, 60, 3600, 86400), strict=False))


def size(text: str) -> int:
    """Bytes, from a size of PBS's or Grid Engine's. A plain number is bytes, and `w` is a word of eight."""
    number, prefix, unit = matched(
        r"(\d{1,18}(?:\.\d{1,9})?)([kmgtp]?)([bw]?)", text, "a size such as 4gb"
    ).groups()
    power = " kmgtp".index(prefix.lower() or " ")
    return math.ceil(Fraction(number) * (1 << 10 * power) * (8 if unit.lower() == "w" else 1))


def date_time(text: str, now: datetime) -> datetime:
    """The next time that fits qsub's `[[[[CC]YY]MM]DD]hhmm[.SS]`, in the zone of this machine."""
    what = "a time such as 203006011800, or 1800"
    digits, seconds = matched(r"((?:\d\d){2,6})(?:\.(\d\d))?", text, what).groups()
    today = now.astimezone().replace(tzinfo=None)
    # What is left out is today's, or else that of the next day, month or year.
    next_month = today.replace(day=28) + timedelta(days=4)
    later = {4: today + timedelta(days=1), 6: next_month, 8: today.replace(year=today.year + 1, day=1)}
    moments = []
    for base in (today, later.get(len(digits), today)):
        whole = f"{base:%Y%m%d%H%M}"[: 12 - len(digits)] + digits + (seconds or "00")
        try:
            moments.append(datetime.strptime(whole, "%Y%m%d%H%M%S").astimezone())
        except (ValueError, OverflowError):
            continue
    if not moments:
        raise Invalid(f"{text!r} is not {what}")
    return next((moment for moment in moments if moment >= now), moments[-1])


def mail_events(text: str, letters: Mapping[str, Sequence[str]]) -> list[str]:
    """The events for the letters of qsub's -m."""
    found = matched(f"[{''.join(letters)},]+", text, f"some of the letters {''.join(letters)}")
    events = [event for letter in found[0].lower().replace(",", "") for event in letters[letter]]
    return list(dict.fromkeys(events)) or ["none"]


def mail_types(text: str) -> Iterator[str]:
    """The events for the words of sbatch's --mail-type."""
    for word in text.split(","):
        event = word.strip().lower().replace("_", "-")
        if event not in ("all", *MAIL_EVENTS):
            raise Invalid(f"{shown(word)!r} is not a type of mail", "use some of BEGIN, END, FAIL and ALL")
        yield from _ALL_MAIL if event == "all" else [event]


def generic_resources(text: str) -> Iterator[tuple[str, str | None, str]]:
    """The name, the type and the amount of each item in sbatch's --gres."""
    form = r"(?:gres[:/])?([a-z][\w.-]*)(?::(?!\d+[kmgtp]?b?$)([\w.+-]+))?(?::(\d{1,18}(?:[kmgtp]b?)?))?"
    for item in text.split(","):
        name, kind, amount = matched(form, item, "a resource such as gpu:2 or gpu:a100:2").groups()
        yield name, kind, amount or "1"


def host_resource(name: str, kind: str | None, amount: str) -> str:
    return f"{name}:{kind}={amount}" if kind else f"{name}={amount}"


def items(text: str) -> list[str]:
    """The items of a list with commas, in which quotes keep a value together."""
    found = re.findall(r"""(?:"[^"]*"|'[^']*'|\\,|[^,])+""", text)
    return [
        re.sub(r"""^([^=]*=)(["'])(.*)\2$""", r"\1\3", item.strip()).replace("\\,", ",") for item in found
    ]
