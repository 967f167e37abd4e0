"""The templates' filters, which write parts of a plan as shell words."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from jinja2 import pass_context
from jinja2.runtime import Context

from ..model.job import InFileSystem, Text
from ..model.launcher import Launcher
from ..model.plan import End, Mount, Plan, Transfer, Ulimit
from ..model.rules import Rule
from ..planner.launch import option_words
from .quoting import Code, quote

_PLACEHOLDERS = {
    "{processes}": '"$JSDL_PROCESSES"',
    "{nodes}": '"$JSDL_NODES"',
    "{threads}": '"$JSDL_THREADS"',
    "{hostfile}": '"$jsdl_folder/hosts"',
    "{slotfile}": '"$jsdl_folder/slots"',
    "{remote_shell}": '"$jsdl_folder/remote-shell"',
}
_PLACEHOLDER = re.compile(f"({'|'.join(map(re.escape, _PLACEHOLDERS))})")
_SUBJECTS = {"status": "state", "exit_code": "exit_code", "attempt": "try", "elapsed": "elapsed"}
_COMPARISONS = {"=": "-eq", "!=": "-ne", "<": "-lt", "<=": "-le", ">": "-gt", ">=": "-ge"}


def words(values: Iterable[object]) -> Code:
    return Code(" ".join(map(quote, values)))


def word(plan: Plan, text: Text) -> Code:
    """Return the text as one word, with a file system's mount point as the script found it."""
    if not isinstance(text, InFileSystem):
        return quote(text)
    place = [mount.name for mount in plan.command.mounts].index(text.file_system)
    inside = text.path.lstrip("/")
    return Code(f'"${{jsdl_mounts[{place}]}}"' + (quote(f"/{inside}") if inside else ""))


def own_starter(launcher: Launcher, options: Sequence[str]) -> list[str]:
    """Return a launcher's own command, under the first of its names."""
    arguments = (
        "".join(_PLACEHOLDERS.get(part) or quote(part) for part in _PLACEHOLDER.split(argument) if part)
        for argument in launcher.command[1:]
    )
    given = (each for option in options for each in option_words(option))
    return [launcher.command[0].partition("|")[0], *(Code(each or "''") for each in arguments), *given]


def starter_words(starter: Iterable[str]) -> Code:
    """A plain `--` would end the starter's words, so jsdl_launch takes one with a backslash for it."""
    return words(Code(r"'\--'") if each == "--" else each for each in starter)


def _path(plan: Plan, text: Text | None) -> Code | None:
    # With ./ in front, no name is an option or one of cd's shortcuts.
    if not text:
        return None
    return word(plan, f"./{text}" if isinstance(text, str) and not text.startswith(("/", "./")) else text)


def _staging_base(plan: Plan, transfer: Transfer) -> Code:
    return word(plan, InFileSystem(transfer.file_system) if transfer.file_system else ".")


def _staged_name(plan: Plan, transfer: Transfer) -> Code:
    return word(
        plan, InFileSystem(transfer.file_system, transfer.name) if transfer.file_system else transfer.name
    )


@pass_context
def _end(context: Context, end: End) -> Code:
    """The method, the address and more, for jsdl_stage_in and jsdl_stage_out."""
    if end.method not in ("content", "upload"):
        return words([end.method, end.address, *filter(None, [end.credential]), *end.command])
    upload, plan = context["uploads"][end.address], context["plan"]
    original = [upload.path] if end.method == "upload" and not plan.site.ssh else []
    if context["params"]:
        return words([end.method, end.address, *original])
    return words(["copy" if end.method == "upload" else "base64", upload.standalone, *original])


@pass_context
def _listing(context: Context, transfer: Transfer) -> Code:
    """The arguments of jsdl_list_file."""
    fresh = transfer.target and not (transfer.source or transfer.allow_old or context["plan"].side)
    flags = {"send": transfer.target, "fresh": fresh, "delete": transfer.delete}
    use = _use(context, transfer) if context["params"] else []
    return words([transfer.name, " ".join(flag for flag, applies in flags.items() if applies), *use])


def _use(context: Context, transfer: Transfer) -> list[str]:
    """How the job uses the file, and a file of its own by which another can tell if it does the same."""
    source, plan, folder = transfer.source, context["plan"], context["params"].folder
    if transfer.target or not source:
        return ["own"] if transfer.target or transfer.delete else []
    if transfer.flag == "append":
        return ["append"]
    if source.method in ("content", "upload"):
        original = context["uploads"][source.address].path if not plan.site.ssh else None
        return [f"fetch {source.method}", f"{folder}/uploads/{source.address}", *filter(None, [original])]
    if source.method == "transit":
        fetched = (
            each for job in plan.transfer_jobs for each in job.transfers if each.name == source.address
        )
        source = next(each.source for each in fetched if each.source)
        # Its credential, which may choose the file, is gone by now.
        return [f"fetch {source.address} {folder}" if source.credential else f"fetch {source.address}"]
    return [
        f"fetch {source.address}",
        *([f"{folder}/credentials/{source.credential}"] if source.credential else []),
    ]


def _mount_point(mount: Mount) -> Code:
    variable = f'"${{{mount.variable}:-{mount.fallback}}}"' if mount.variable else ""
    return Code(variable + (quote(mount.path) if mount.path else ""))


def _limit(limit: Ulimit) -> Code:
    share = f"$((({limit.value} + JSDL_PROCESSES - 1) / JSDL_PROCESSES))"
    return Code(f"{limit.flag}={share if limit.shared else limit.value}")


def _test(rule: Rule) -> Code:
    """The test of whether a rule applies to the event that is being raised."""
    tests = [" || ".join(f"$jsdl_event == {quote(event)}" for event in rule.events)]
    for each in rule.conditions:
        value = f"$jsdl_{_SUBJECTS[each.subject]}"
        operator = each.operator if each.subject == "status" else _COMPARISONS[each.operator]
        known = f"{value} && " if each.subject == "exit_code" else ""
        tests.append(f"{known}{value} {operator} {quote(each.value)}")
    return Code(" && ".join(f"[[ {test} ]]" for test in tests))


def _assignments(settings: Mapping[str, object], between: str = "\n") -> Code:
    given = ((name, value) for name, value in settings.items() if value or type(value) is int)
    return Code(between.join(f"jsdl_{name}={_value(value)}" for name, value in given))


def _value(value: object) -> str:
    if isinstance(value, list):
        return f"({words(value)})"
    if isinstance(value, datetime):
        return str(int(value.timestamp()))
    return "yes" if value is True else quote(value)


def _of_plan(function: Callable[[Plan, Any], object]) -> Callable[..., object]:
    return pass_context(lambda context, value: function(context["plan"], value))


FILTERS: dict[str, Callable[..., object]] = {
    "code": Code,
    "quote": quote,
    "words": words,
    "word": _of_plan(word),
    "path": _of_plan(_path),
    "staging_base": _of_plan(_staging_base),
    "staged_name": _of_plan(_staged_name),
    "end": _end,
    "listing": _listing,
    "mount_point": _mount_point,
    "limit": _limit,
    "test": _test,
    "assignments": _assignments,
}
