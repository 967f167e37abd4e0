"""Writing #PBS lines, running qsub, and reading what it answers."""

import os
import re
from collections.abc import Mapping

from ...model.errors import Fault, OutcomeUnknown, Unreachable, refusal
from ...model.tracking import NativeId
from ...transports.base import Reply
from ..base import Accepted, Directive
from ..postponed import TooManyJobs
from .replies import BROKEN_CONNECTION, NO_CONNECTION, complaint

VERSION_COMMAND = ("qstat", "--version")
# Whole lines only: sites print banners around the id.
_ID = re.compile(r"\d+(?:\[\])?\.[\w.-]+", re.ASCII)
_FOR_NOW = re.compile(r"would exceed|Maximum number of jobs")
_OVER_A_LIMIT = re.compile(r"resource limits|all possible destinations")
# The server, or its database, failed part of the way through.
_MAYBE_TAKEN = re.compile(r"System error|Internal server error|Failed to save|Error \(\d+\)", re.IGNORECASE)
# bash would refuse these, or the script would be changed by them.
_OF_THE_SHELL = re.compile(r"jsdl_\w*|JSDL_TOKEN|BASH\w*|SHELLOPTS|E?UID|PPID|(OLD)?PWD|IFS|_")


def read_version(reply: Reply) -> tuple[int, ...]:
    said = reply.stdout + reply.stderr
    if found := re.search(r"pbs_version = \D*(\d+)\.(\d+)", said):
        return int(found[1]), int(found[2])
    if torque := re.search(r"^version: *(\S+)", said, re.IGNORECASE | re.MULTILINE):
        cause = f"this cluster runs Torque {torque[1]}, whose commands differ from PBS's"
        raise refusal(cause, "only OpenPBS and PBS Professional are supported so far")
    raise Unreachable(f"`qstat --version` is not that of OpenPBS or PBS Professional: {complaint(reply)}")


def directive_line(directive: Directive) -> str:
    """qsub splits a directive itself. Inside quotes it knows no escapes, so this uses none."""
    value = directive.value and re.sub(r"""([\s"'\\#])""", r"\\\1", directive.value)
    return f"#PBS {Directive(directive.option, value)}"


def command(folder: str, script: str) -> tuple[str, ...]:
    """From the job's folder, since -o refuses most paths but `./`. With -f, qsub leaves no daemon behind."""
    umask = "" if re.search(r"^#PBS -W umask=", script, re.MULTILINE) else ' -W "umask=$(umask)"'
    return ("sh", "-c", f'cd "$1" && exec qsub -f{umask}', "qsub", folder)


def environment_file(environment: Mapping[str, str]) -> bytes:
    """For the script to read: -V exports nothing in some releases, and -v mangles values and shows them."""
    return b"".join(
        os.fsencode(f"{name}={value}\0")
        for name, value in environment.items()
        if name.isascii() and name.isidentifier() and not _OF_THE_SHELL.fullmatch(name)
    )


def read_acceptance(reply: Reply) -> Accepted:
    ids = {line.strip() for line in reply.stdout.splitlines() if _ID.fullmatch(line.strip())}
    if reply.code == 0 and len(ids) == 1:
        return Accepted(NativeId(ids.pop()), tuple(filter(str.strip, reply.stderr.splitlines())))
    said = complaint(reply)
    if reply.code <= 0 or ids or BROKEN_CONNECTION.search(said) or _MAYBE_TAKEN.search(said):
        raise OutcomeUnknown(f"qsub gave no sure answer: {said}")
    if NO_CONNECTION.search(said) or re.match(r"qsub: (line )?\d+: (cd|exec): ", reply.stderr):
        raise Unreachable(f"PBS cannot be reached: {said}")
    if _FOR_NOW.search(said):
        raise TooManyJobs(Fault(cause=f"PBS refused the job for now: {said}", mend="try again later"))
    if re.search(r"^(usage: qsub|qsub: )", reply.stderr, re.MULTILINE):
        mend = "`jsdl explain --check` names the limit" if _OVER_A_LIMIT.search(said) else ""
        raise refusal(f"PBS refused the job: {said}", mend)
    raise OutcomeUnknown(f"qsub gave no sure answer: {said}")
