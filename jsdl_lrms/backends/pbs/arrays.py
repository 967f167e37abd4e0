"""PBS's names for the members of arrays, and its limit on their size."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ...model.errors import Unreachable
from ...transports.base import Reply
from .replies import Attributes, complaint, failed

SERVER_COMMAND = ("qstat", "-B", "-f")
USUAL_LIMIT = 10_000
_MEMBER = re.compile(r"\[(\d+)\]")


def array_of(id: str) -> str:
    """`55[].head` for `55[2].head`; any other id is its own."""
    return _MEMBER.sub("[]", id)


def index_of(id: str) -> int | None:
    return int(found[1]) if (found := _MEMBER.search(id)) else None


def by_array(ids: Iterable[str]) -> dict[str, list[str]]:
    arrays = defaultdict(list)
    for id in ids:
        arrays[array_of(id)].append(id)
    return arrays


def as_a_job(member: Attributes, array: Attributes) -> Attributes | None:
    """A member as a plain job would be shown; None where PBS no longer knows how it ended.

    One that never ran, or that is not kept in the history, shows its array's attributes, exit status and all.
    """
    letter = member["job_state"]
    if letter == "Q" and "array_index" not in member:
        holds = member.get("Hold_Types", "n")
        shared = {name: member[name] for name in ("depend", "queue") if name in member}
        # Once a member has run, the array's comment says only when.
        why = re.sub(r"^Job Array Began.*", "", member.get("comment", ""))
        return {**shared, "job_state": "Q" if holds == "n" else "H", "Hold_Types": holds, "comment": why}
    if letter not in "XF":
        return member
    # The whole array was removed before any member ran or was deleted, so its ending is that of each.
    is_untouched = "Expired:0" in array.get("array_state_count", "").split()
    if letter == "F" and is_untouched and not {"stime", "Exit_status"} & member.keys():
        return {**member, "comment": ""}
    ran = {"array_index", "run_count", "Exit_status"} <= member.keys() and member["run_count"] != "0"
    return {**member, "job_state": "F"} if ran and member.get("substate") in ("91", "92", "93") else None


def read_limit(reply: Reply) -> int:
    if failed(reply):
        raise Unreachable(f"PBS did not tell its max_array_size: {complaint(reply)}")
    found = re.search(r"^ +max_array_size = (\d+)", reply.stdout, re.MULTILINE)
    return int(found[1]) if found else USUAL_LIMIT
