"""Sets what the callers were told beside what the applications did. Pure."""

import re
from collections import Counter
from collections.abc import Sequence

from jsdl_lrms import Reason, State, Status

from .work import Document, exit_code

# A transfer that fails without a word had no room for its log.
_FULL_DISK = re.compile(r"No space left|cannot write|cannot (send|fetch) [\w/-]+(;|$)")


def never_started(listed: Sequence[Status]) -> list[Status]:
    """The jobs that say so, and for a cause that the run has given them."""
    stopped = [
        each
        for each in listed
        if each.state is State.FAILED
        and (each.reason is Reason.SETUP or (each.reason is Reason.STAGE_IN and _found_disk_full(each)))
    ]
    flows = {each.submission for each in stopped}
    return stopped + [
        each for each in listed if each.reason is Reason.DEPENDENCY and each.submission in flows
    ]


def tally(
    documents: Sequence[Document], ran: Sequence[int], listed: Sequence[Status], sent: Sequence[int] = ()
) -> dict[str, list[int]]:
    """The numbers of the applications that each thing befell. A job's name is its number.

    `sent` has the numbers whose results a transfer job has delivered.
    """
    runs, results = Counter(ran), Counter(sent)
    # Only a caller with no key, and no answer, has no right to a run.
    owed = {number: each for each in documents if each.id or each.is_due for number in each.numbers}
    ended = [(int(each.name or ""), each) for each in listed if each.state is not State.UNKNOWN]
    truly = {(number, each.submission) for number, each in ended if _is_true(each, number, runs[number])}
    shown, unstarted = {number for number, _ in truly}, {each.id for each in never_started(listed)}
    untold = {n for n in runs if ((n, owed[n].id) not in truly if n in owed else n not in shown)}
    untrue = {n for n, each in ended if (n, each.submission) not in truly and each.id not in unstarted}
    finished = {n for n, each in ended if each.state is State.FINISHED}
    unsent = {n for n in finished & owed.keys() if owed[n].kind == "transfers" and not results[n]}
    return {
        "lost": sorted(number for number in owed if not runs[number]),
        "run twice": sorted(number for number, count in (runs | results).items() if count > 1),
        "wrong endings": sorted(untold | untrue | unsent),
    }


def _is_true(status: Status, number: int, runs: int) -> bool:
    code = exit_code(number)
    right = (State.FAILED, Reason.EXIT_CODE, code) if code else (State.FINISHED, None, 0)
    if status.reason is Reason.STAGE_OUT and _found_disk_full(status):
        right = (State.FAILED, Reason.STAGE_OUT, code)
    return runs > 0 and (status.state, status.reason, status.exit_code) == right


def _found_disk_full(status: Status) -> bool:
    return bool(_FULL_DISK.search(status.message))
