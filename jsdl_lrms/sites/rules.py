"""What a setting's value may be, beyond its type. Each rule returns the value or raises `Invalid`.

Unless a setting is named here, its numbers are positive and its text is one printable line.
"""

import re
from collections.abc import Callable

from ..model.units import parse_duration, parse_size
from ..model.variables import OF_THE_SCRIPT, OF_THE_SHELL
from ..model.vocabulary import MAX_SECONDS

TIMES = {
    "command_timeout",
    "patience",
    "file_lag",
    "grace",
    "staging_allowance",
    "wall_time",
    "max_wall_time",
}
SIZES = {"memory", "virtual_memory", "disk", "max_memory"}
_MAY_BE_ZERO = {"gpus", "max_gpus", "disk", "file_lag", "patience", "staging_allowance"}
_MOST = {
    **dict.fromkeys(TIMES, MAX_SECONDS),
    **dict.fromkeys(("count", "cpus", "gpus", "max_nodes", "range_cap", "threads_per_core"), 10**6),
    "command_timeout": 86400,
}
# These reach a program or the shell as they are, so any text will do.
_FREE_TEXT = {"prologue", "arguments", "command", "environment"}
_VARIABLE = "[A-Za-z_][A-Za-z0-9_]*"
_NO_OPTION = (r"[^-\s]\S*", "write one word that does not start with -")
_ONE_NAME = (r"\w[\w.:+=/@-]*", "write one name, with no spaces, commas or operators")
_FORMS = {
    "ssh": _NO_OPTION,
    "modules": _NO_OPTION,
    "features": _ONE_NAME,
    "host_groups": (r"\w[\w.-]*", "list each host by its own name"),
    "variables": (_VARIABLE, "list each variable by its own name"),
    # These schemes would reach files with the keys of the account that runs the job.
    "uri_hosts": (
        r"(?!(?:file|scp|sftp):)[a-z][a-z0-9+.-]*://[\w.:\[\]-]+",
        "write scheme://host or scheme://host:port, with a scheme other than file, scp and sftp",
    ),
    "pmi": _ONE_NAME,
    "parallel_environments": (r"one-node|any|[1-9]\d{0,3}", 'write "one-node", "any" or a number, in quotes'),
    "inherit": (r"[\w*?!\[\]-]+", "write a variable's name, or a pattern such as OMP_*"),
    "mount_point": (
        rf"/.*|\$(?:{_VARIABLE}|\{{{_VARIABLE}\}})(?:/.*)?",
        "write a path from /, or from a variable, as in $SCRATCH/runs",
    ),
    "rest_url": (
        r"https?://[^\s/?#@]+(?:/[^\s?#]*)?|unix:/.+",
        "write https://HOST:PORT or unix:/PATH, with no login and no query",
    ),
    "rest_ca_file": ("/.+", "write a path from /"),
    "rest_version": (r"v0\.0\.\d\d", "write one like v0.0.42, or leave it out"),
    "rest_user": (r"(?a:\w[\w.@-]*)", "write one user's name"),
    "remote_home": (r"/[^\\]*", "write a path from /, as in /home/$USER"),
    "job_folders": (r"(?:[/$]|~/)[^\\]*", "write a path from /, ~/ or a variable, with no backslash"),
}


class Invalid(Exception):
    def __init__(self, cause: str, mend: str = "") -> None:
        self.cause, self.mend = cause, mend


def number(setting: str, value: object) -> int:
    if isinstance(value, str) and setting in TIMES | SIZES:
        value = _parsed(parse_duration if setting in TIMES else _parse_bytes, value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is not int:
        kind = '"90m"' if setting in TIMES else '"64G"' if setting in SIZES else "4, with no quotes"
        raise Invalid(f"{shown(value)} is not a whole number", f"write it like {kind}")
    least, most = int(setting not in _MAY_BE_ZERO), _MOST.get(setting, 2**63 - 1)
    if not least <= value <= most:
        raise Invalid(f"{value} is out of range", f"give from {least} to {most:,}, or leave it out")
    return value


def text(setting: str, value: object) -> str:
    if not isinstance(value, str):
        raise Invalid(f"{shown(value)} is not text", "write one value in quotes")
    if "\0" in value:
        raise Invalid(f"{value!r} holds a NUL, which no program can be given", "remove it")
    if setting in _FREE_TEXT:
        return value
    if not (value.strip() and value.isprintable()):
        raise Invalid(f"{value!r} is not one line of printable text", "correct it, or leave it out")
    form, mend = _FORMS.get(setting, (".*", ""))
    if not re.fullmatch(form, value):
        raise Invalid(f"{value!r} cannot be used here", mend)
    return value


def entry_name(setting: str, name: str) -> str:
    """A key that the profile's author chooses, such as a queue's name."""
    if setting == "environment" and not re.fullmatch(_VARIABLE, name):
        raise Invalid(f"{name!r} is not the name of a variable", "use letters, digits and _")
    if setting == "environment" and (OF_THE_SHELL.fullmatch(name) or OF_THE_SCRIPT.fullmatch(name)):
        raise Invalid(f"{name} belongs to the shell or the job script", "use another name, or the prologue")
    if setting == "schemes" and (name == "file" or not re.fullmatch(r"[a-z][a-z0-9+.-]*", name)):
        raise Invalid(f"{name!r} is not a scheme that a command can serve", "write one like gsiftp or s3")
    return text("", name)


def shown(value: object) -> str:
    if isinstance(value, dict | list):
        return "a table" if isinstance(value, dict) else "a list"
    return (
        str(value).lower()
        if isinstance(value, bool)
        else repr(value)
        if isinstance(value, str)
        else str(value)
    )


def _parse_bytes(typed: str) -> int:
    return int(typed) if typed.isdecimal() else parse_size(typed)


def _parsed(parse: Callable[[str], int], typed: str) -> int:
    try:
        return parse(typed)
    except ValueError as error:
        cause, _, mend = str(error).rpartition(": ")
        raise Invalid(cause, mend) from None
