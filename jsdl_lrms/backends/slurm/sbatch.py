"""Writing #SBATCH lines, and reading what sbatch answers."""

import re
from functools import lru_cache
from typing import cast

from ...frozen import replace
from ...model.errors import Fault, OutcomeUnknown, Refused, TryLater, Unreachable
from ...model.tracking import NativeId
from ...transports.base import Reply
from ..base import Accepted, Directive
from ..postponed import TooManyJobs

_DIRECTIVE = re.compile(r'#SBATCH +(--[\w-]+)(?:[= ](?:([^\s"\'\\#]+)|"((?:[^"\\]|\\.)*)"))? *')
_PLAIN = re.compile(r"[\w%+,./:=@-]+", re.ASCII)
# The comments and empty lines that a script starts with, among which sbatch looks for directives.
_HEADER = re.compile(r"(?:[^\S\n]*+(?:#.*+)?(?:\n|\Z))*+")
# Whole lines only: sites print banners, with digits in them, around the id.
_ID = re.compile(r"(\d+)(?:;([\w.-]+))?|Submitted batch job (\d+)(?: on cluster ([\w.-]+))?", re.ASCII)
# Slurm's own error. All else that sbatch prints may be a site's words, from a filter or a wrapper.
_ERROR = re.compile(r"^(?:.*: error: Batch job submission failed|allocation failure): (.*)", re.MULTILINE)
# These come before a request is made, or from a controller that takes none.
_NEVER_SENT = re.compile(
    r"^sbatch: (error|fatal): (\w+: )?(Could not establish a configuration source|Munge encode failed"
    r"|Unable to process configuration file|unable to read \"|DNS SRV lookup failed|Problem talking to)"
    r"|^sbatch: error: .* can't be reached now",
    re.MULTILINE,
)
_NO_CONTROLLER = re.compile(r"connect failure|in standby mode|Incompatible versions")
_MAYBE_TAKEN = re.compile(
    r"(Socket|Connection) timed out|Zero Bytes were transmitted|(send|receive|shutdown) failure"
    r"|Connection reset|Broken pipe"
    r"|Unexpected message|Communication connection failure|Insane message|Protocol authentication error"
    r"|missing socket|Header lengths|file descriptor|Transport endpoint|Interrupted system call",
    re.IGNORECASE,
)
_FOR_NOW = re.compile(
    r"Resource temporarily unavailable|Unable to create job record|Requested (nodes|ports) are busy"
    r"|Rate limit exceeded|System submissions disabled"
)
# Slurm's name for a limit on queued jobs, which it gives on a line of its own.
SUBMIT_LIMIT = r"(Assoc|QOS)?(Max|Grp)Submit\w+"
_SUBMIT_LIMIT = re.compile(rf"^sbatch: error: {SUBMIT_LIMIT}$", re.MULTILINE)
# Any other status is a wrapper's, or that of an sbatch that was killed.
_OWN_FAILURES = (1, 255)


@lru_cache(256)
def directive_line(directive: Directive) -> str:
    """sbatch splits a directive itself, by rules that are not the shell's."""
    if directive.value is not None and not _PLAIN.fullmatch(directive.value):
        directive = Directive(directive.option, '"{}"'.format(re.sub(r'(["\\])', r"\\\1", directive.value)))
    return f"#SBATCH {directive}"


def read_directives(script: str) -> list[Directive]:
    """The reverse of `directive_line`. A line in any other form is kept whole, as an unknown option."""
    directives = []
    for line in cast(re.Match[str], _HEADER.match(script))[0].split("\n"):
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
    """Raise the error that a reply proves. Return if it does not prove that nothing was queued."""
    output = f"{reply.stdout}\n{reply.stderr}"
    said = complaint(replace(reply, stderr=output.strip()))
    # A wrapper may have tried several times, or have cut Slurm's words short.
    errors = "\n".join(_ERROR.findall(output) or re.findall(r"^sbatch: error: (.*)", output, re.MULTILINE))
    if reply.code not in _OWN_FAILURES or not output.strip():
        return
    never_sent = _NEVER_SENT.search(output)
    # Where munge cannot make a credential, the request fails with an error of authentication.
    if _MAYBE_TAKEN.search(errors) and not (never_sent and "authentication" in errors):
        return
    if never_sent or _NO_CONTROLLER.search(errors):
        raise Unreachable(f"Slurm cannot be reached: {said}")
    if _FOR_NOW.search(errors) or _SUBMIT_LIMIT.search(output):
        raise for_now(said, TooManyJobs if _SUBMIT_LIMIT.search(output) else TryLater)
    raise Refused(Fault(cause=f"Slurm refused the job: {said}"))


def for_now(said: str, kind: type[TryLater] = TryLater) -> TryLater:
    return kind(Fault(cause=f"Slurm refused the job for now: {said}", mend="try again later"))


def complaint(reply: Reply) -> str:
    lines = [
        re.sub(r"^\w+: (error|fatal): ", "", line).strip()
        for line in (reply.stderr or reply.stdout).splitlines()
    ]
    return "; ".join(dict.fromkeys(filter(None, lines))) or f"it printed nothing, and exited {reply.code}"
