"""Patterns for the names of Output and Error, such as `%x-%j.out`."""

import re

from .findings import Invalid

# The job's id, its array's, its index, its name, the user and the first node. Digits pad a number with zeros.
_SYMBOL = re.compile(r"%(\d{0,2})([jAaxuN])|%%|%")


def with_job_name(pattern: str, name: str) -> str:
    """The pattern with `%x` filled in. The rest is known only when the job runs."""

    def filled(symbol: re.Match[str]) -> str:
        if symbol[0] == "%":
            raise Invalid("has a % that stands for nothing", "write %j, %A, %a, %x, %u or %N, or %% for %")
        return name.replace("%", "%%") if symbol[2] == "x" else symbol[0]

    return _SYMBOL.sub(filled, pattern)


def symbols(pattern: str) -> set[str]:
    """The letters of the symbols in a pattern."""
    return {symbol[2] for symbol in _SYMBOL.finditer(pattern) if symbol[2]}
