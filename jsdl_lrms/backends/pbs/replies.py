"""What the replies of all of PBS's commands have in common."""

import re
from collections.abc import Mapping

from ...model.errors import JsdlError, Unreachable, refusal
from ...transports.base import Reply

Attributes = Mapping[str, str]
NO_CONNECTION = re.compile(r"cannot connect to|Couldn't connect to|pbsconf error|Unknown Host", re.IGNORECASE)
BROKEN_CONNECTION = re.compile(
    r"End of File|Protocol (failure|error)|timed out|Connection reset|Broken pipe|Communication failure",
    re.IGNORECASE,
)
# Answers about one job, which spoil nothing for the others on the command line.
_JOB_IS_GONE = re.compile(r"Unknown Job Id|Job has finished")
_GONE_CODES = (35, 153)


def read_listing(text: str) -> dict[str, Attributes]:
    """The long format of qstat and pbsnodes, by name. Their JSON is not always JSON, and may lack jobs."""
    listing: dict[str, Attributes] = {}
    attributes: dict[str, str] = {}
    for line in text.replace("\n\t", "").split("\n"):
        if heading := re.fullmatch(r"(?:Job Id: |Queue: |Server: )?(\S+)", line):
            listing[heading[1]] = attributes = {}
        elif pair := re.fullmatch(r" +(\S+) = (.*)", line):
            # A limit is repeated for each user, group or project that it names.
            if pair[1] in attributes and pair[2].startswith("["):
                attributes[pair[1]] += f",{pair[2]}"
            attributes.setdefault(pair[1], pair[2])
    return {name: attributes for name, attributes in listing.items() if attributes}


def quantity(text: str) -> int | None:
    """A resource's value as a count, in bytes or in seconds; None for any other kind."""
    if re.fullmatch(r"\d+(:\d+){0,2}", text, re.ASCII):
        return sum(int(part) * 60**place for place, part in enumerate(reversed(text.split(":"))))
    if size := re.fullmatch(r"(\d+)([kmgtp]?)([bw]?)", text.lower(), re.ASCII):
        return (int(size[1]) << 10 * " kmgtp".index(size[2] or " ")) * (8 if size[3] == "w" else 1)
    return None


def failed(reply: Reply) -> bool:
    """Whether anything went wrong, but that some jobs have ended. The last error alone sets the code."""
    errors = [line for line in reply.stderr.splitlines() if re.match(r"q\w+: ", line)]
    only_gone = reply.code in _GONE_CODES and errors and all(map(_JOB_IS_GONE.search, errors))
    return bool(reply.code and not only_gone) or bool(NO_CONNECTION.search(reply.stderr))


def error_of(reply: Reply) -> JsdlError:
    said = complaint(reply)
    if NO_CONNECTION.search(said) or BROKEN_CONNECTION.search(said):
        return Unreachable(f"PBS cannot be reached: {said}")
    return refusal(f"PBS refused: {said}")


def complaint(reply: Reply) -> str:
    lines = (reply.stderr or reply.stdout).partition("usage: ")[0].splitlines()
    said = dict.fromkeys(filter(None, (re.sub(r"^(q\w+|pbs\w+): ", "", line).strip() for line in lines)))
    return "; ".join(said) or f"it printed nothing, and exited {reply.code}"
