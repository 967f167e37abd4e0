"""Sets what the callers were told beside what the applications did. Pure."""

from collections import Counter
from collections.abc import Sequence

from jsdl_lrms import Reason, State, Status

from .work import Document, exit_code


def never_started(status: Status) -> bool:
    return status.reason is Reason.SETUP and status.state is State.FAILED


def tally(
    documents: Sequence[Document], ran: Sequence[int], listed: Sequence[Status]
) -> dict[str, list[int]]:
    """The numbers of the applications that each thing befell. A job's name is its number."""
    runs = Counter(ran)
    # Only a caller with no key, and no answer, has no right to a run.
    owed = {number: each.id for each in documents if each.id or each.is_due for number in each.numbers}
    ended = [(int(each.name or ""), each) for each in listed if each.state is not State.UNKNOWN]
    truly = {(number, each.submission) for number, each in ended if _is_true(each, number, runs[number])}
    shown = {number for number, _ in truly}
    untold = {n for n in runs if ((n, owed[n]) not in truly if n in owed else n not in shown)}
    untrue = {n for n, each in ended if (n, each.submission) not in truly and not never_started(each)}
    return {
        "lost": sorted(number for number in owed if not runs[number]),
        "run twice": sorted(number for number, count in runs.items() if count > 1),
        "wrong endings": sorted(untold | untrue),
    }


def _is_true(status: Status, number: int, runs: int) -> bool:
    code = exit_code(number)
    right = (State.FAILED, Reason.EXIT_CODE, code) if code else (State.FINISHED, None, 0)
    return runs > 0 and (status.state, status.reason, status.exit_code) == right
