"""Writing #SBATCH lines, and reading what sbatch answers."""

import re
from itertools import takewhile

from ...model.errors import Fault, OutcomeUnknown, Refused, TryLater, Unreachable
from ...model.tracking import NativeId
from ...transports.base import Reply
from ..base import Accepted, Directive

_DIRECTIVE = re.compile(r'#SBATCH +(--[\w-]+)(?:[= ](?:([^\s"\'\\#]+)|"((?:[^"\\]|\\.)*)"))? *')
# Whole lines only: sites print banners, with digits in them, around the id.
_ID = re.compile(r"(\d+)(?:;([\w.-]+))?|Submitted batch job (\d+)(?: on cluster ([\w.-]+))?", re.ASCII)
_NEVER_SENT = re.compile(
    r"connect failure|Could not establish a configuration source|Unable to process configuration file"
    r"|Munge encode failed|unable to read \"|DNS SRV lookup failed"
)
_MAYBE_TAKEN = re.compile(
    r"timed out|Zero Bytes were transmitted|(send|receive|shutdown) failure|Connection reset|Broken pipe"
    r"|Unexpected message|Communication connection failure|Insane message|Protocol authentication error",
    re.IGNORECASE,
)
FOR_NOW = re.compile(
    r"Max\w*Submit\w*|GrpSubmit\w*|MaxJobCount limit|temporarily un|Unable to create job record|try again"
)
_REFUSED = re.compile(r"^sbatch: (error|fatal|unrecognized|invalid|option)|^allocation failure", re.MULTILINE)
# Any other status is a wrapper's, or that of an sbatch that was killed.
_OWN_FAILURES = (1, 255)


def directive_line(directive: Directive) -> str:
    """sbatch splits a directive itself, by rules that are not the shell's."""
    value = directive.value
    if value is not None and not re.fullmatch(r"[\w%+,./:=@-]+", value, re.ASCII):
        value = '"{}"'.format(re.sub(r'(["\\])', r"\\\1", value))
    return f"#SBATCH {Directive(directive.option, value)}"


def read_directives(script: str) -> list[Directive]:
    """The reverse of `directive_line`. A line in any other form is kept whole, as an unknown option."""
    directives = []
    for line in takewhile(lambda line: line.lstrip()[:1] in ("", "#"), script.split("\n")):
        if found := _DIRECTIVE.fullmatch(line):
            quoted = found[3] and re.sub(r"\\(.)", r"\1", found[3])
            directives.append(Directive(found[1], found[2] or quoted))
        elif line.startswith("#SBATCH"):
            directives.append(Directive(line))
    return directives


def read_acceptance(reply: Reply) -> Accepted:
    found = [match for line in reply.stdout.splitlines() if (match := _ID.fullmatch(line.strip()))]
    ids = {NativeId(match[1] or match[3], match[2] or match[4]) for match in found}
    if reply.code == 0 and len(ids) == 1:
        return Accepted(ids.pop(), tuple(line for line in reply.stderr.splitlines() if line.strip()))
    if reply.code and not ids:
        raise_for_failure(reply)
    raise OutcomeUnknown(f"sbatch gave no sure answer: {complaint(reply)}")


def raise_for_failure(reply: Reply) -> None:
    """Returns if the reply does not prove that nothing was queued."""
    said = complaint(reply)
    if reply.code not in _OWN_FAILURES or _MAYBE_TAKEN.search(reply.stderr):
        return
    if _NEVER_SENT.search(reply.stderr):
        raise Unreachable(f"Slurm cannot be reached: {said}")
    if FOR_NOW.search(reply.stderr):
        raise TryLater(Fault(cause=f"Slurm refused the job for now: {said}", mend="try again later"))
    if _REFUSED.search(reply.stderr):
        raise Refused(Fault(cause=f"Slurm refused the job: {said}"))


def complaint(reply: Reply) -> str:
    lines = [
        re.sub(r"^\w+: (error|fatal): ", "", line).strip()
        for line in (reply.stderr or reply.stdout).splitlines()
    ]
    return "; ".join(dict.fromkeys(filter(None, lines))) or f"it printed nothing, and exited {reply.code}"
