"""Lists of hosts as admins write them, such as `n[01-16,20],gpu1`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

MAX_HOSTS = 100_000
_LONGEST_NAME = 255
_PATTERN = r"(?:\w|\[\d{1,9}(?:-\d{1,9})?(?:,\d{1,9}(?:-\d{1,9})?)*\]|(?<=[\w\]])[.-])+"


def expand_hosts(text: str) -> list[str]:
    """Return each name once, in the order given. Raises `ValueError` for a text that is no such list."""
    if not re.fullmatch(rf"\s*{_PATTERN}(?:\s*,\s*{_PATTERN})*\s*", text, re.ASCII):
        raise ValueError(f"{text!r} is not a list of hosts: write n1,n2 or n[1-4]")
    names = (name for pattern in re.findall(_PATTERN, text) for name in _names(pattern))
    return list(dict.fromkeys(_within_limit(names)))


def fold_hosts(names: Iterable[str]) -> str:
    """Return a short list that expands to these names."""
    numbers = defaultdict(set)
    for name in names:
        found = re.fullmatch(r"([^.]*?)(\d{1,9})([^\d.]*(?:\..*)?)", name)
        before, digits, after = found.groups() if found else (name, "", "")
        numbers[before, after, bool(digits)].add(digits)
    return ",".join(f"{before}{_ranges(each)}{after}" for (before, after, _), each in sorted(numbers.items()))


def _names(pattern: str) -> list[str]:
    parts = re.split(r"[\[\]]", pattern)
    names = [""]
    for place, part in enumerate(parts):
        names = _within_limit(
            name + end for name in names for end in (_numbers(part) if place % 2 else [part])
        )
        if len(names[0]) > _LONGEST_NAME:
            raise ValueError(f"a host's name may have at most {_LONGEST_NAME} characters")
    return names


def _numbers(ranges: str) -> Iterator[str]:
    for first, _, last in (each.partition("-") for each in ranges.split(",")):
        if int(last or first) < int(first):
            raise ValueError(f"the range {first}-{last} runs backwards")
        yield from (str(number).zfill(len(first)) for number in range(int(first), int(last or first) + 1))


def _within_limit(names: Iterable[str]) -> list[str]:
    if len(some := list(islice(names, MAX_HOSTS + 1))) > MAX_HOSTS:
        raise ValueError(f"a list may have at most {MAX_HOSTS:,} hosts")
    return some


def _ranges(numbers: set[str]) -> str:
    if len(numbers) == 1:
        return next(iter(numbers))
    runs: list[list[str]] = []
    for digits in sorted(numbers, key=lambda each: (len(each), each)):
        if runs and digits == str(int(runs[-1][-1]) + 1).zfill(len(runs[-1][0])):
            runs[-1].append(digits)
        else:
            runs.append([digits])
    return f"[{','.join(run[0] if len(run) == 1 else f'{run[0]}-{run[-1]}' for run in runs)}]"
