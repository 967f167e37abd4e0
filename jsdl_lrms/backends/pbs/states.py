"""PBS's states and exit statuses, as ours."""

import re

from ...model.status import Reason, State
from .replies import Attributes, quantity

Verdict = tuple[State, Reason | None, str]

_LIVE: dict[str, tuple[State, str]] = {
    "T": (State.PENDING, "it is being moved to another queue"),
    "R": (State.RUNNING, ""),
    "B": (State.RUNNING, ""),
    "E": (State.RUNNING, "it is ending"),
    "S": (State.SUSPENDED, "PBS has suspended it"),
    "U": (State.SUSPENDED, "PBS has suspended it, since its workstation is in use"),
}
_WAITS_FOR_A_JOB, _WAITS_FOR_FILES, _DELETED, _FINISHED = "22", "37", "91", "92"
_NOT_STARTED = (Reason.SETUP, "PBS could not start it")
_HOST_LOST = (Reason.NODE_FAILURE, "one of its hosts failed")
_TOO_MUCH_MEMORY = (Reason.OUT_OF_MEMORY, "it used more memory than it was allocated")
_TOO_MANY_CPUS = (Reason.SIGNAL, "PBS killed it for using more CPUs than it was allocated")
# The negative exit statuses, which are PBS's own.
_STOPPED = {
    **dict.fromkeys((-1, -2, -3, -10, -12, -13, -15, -16, -17, -18, -19, -21, -22, -23), _NOT_STARTED),
    **dict.fromkeys((-4, -5, -6, -7, -14, -20), _HOST_LOST),
    -24: _TOO_MANY_CPUS,
    -25: _TOO_MANY_CPUS,
    -26: _TOO_MUCH_MEMORY,
    -27: _TOO_MUCH_MEMORY,
    -28: (Reason.TIME_LIMIT, "PBS stopped it at its limit of CPU time"),
    -29: (Reason.TIME_LIMIT, "PBS stopped it at its time limit"),
}
_LOGGED = {"ncpus": -25, "vmem": -26, "mem": -27, "cput": -28, "walltime": -29}
_MAX_SIGNAL = 64


def interpret(job: Attributes) -> Verdict:
    """Only state F is an ending: a job that was requeued keeps the exit status of its last attempt."""
    letter, substate, comment = job["job_state"], job.get("substate"), job.get("comment", "")
    if letter == "F":
        return _ending(substate, job.get("Exit_status", ""))
    if letter == "Q":
        return State.PENDING, None, _why_it_waits(comment)
    if letter == "W":
        what = "files that could not be staged in" if substate == _WAITS_FOR_FILES else "its start time"
        return State.PENDING, None, f"waiting for {what}"
    holds = set(job.get("Hold_Types", ""))
    if letter == "H" and substate == _WAITS_FOR_A_JOB and holds == {"s"}:
        return State.PENDING, None, "waiting for another job"
    # A dependency is a hold of the system's.
    if letter == "H" and (holds == {"u"} or (substate == _WAITS_FOR_A_JOB and holds == {"s", "u"})):
        return State.HELD, None, "held by its owner"
    if letter == "H":
        return State.HELD, None, f"held by PBS or an administrator{f' ({comment})' if comment else ''}"
    if letter in _LIVE:
        return _LIVE[letter][0], None, _LIVE[letter][1]
    return State.UNKNOWN, None, f"PBS reports the state {letter}, which cannot be followed"


def logged_verdict(log: str) -> Verdict | None:
    """What PBS's last words in a job's log stand for."""
    found = re.search(rf"^=>> PBS: job killed: ({'|'.join(_LOGGED)}) ", log, re.MULTILINE)
    return (State.FAILED, *_STOPPED[_LOGGED[found[1]]]) if found else None


def _ending(substate: str | None, exit_status: str) -> Verdict:
    """Success needs both: a deleted job can exit 0, and one that never ran can have the right substate."""
    if substate == _DELETED:
        return State.CANCELLED, Reason.USER, ""
    if not re.fullmatch(r"-?\d+", exit_status, re.ASCII):
        if substate == _FINISHED:
            return State.CANCELLED, Reason.DEPENDENCY, "a job that it depends on did not end as required"
        return State.FAILED, Reason.SETUP, "PBS ended it with no exit status"
    status = int(exit_status)
    if status < 0:
        return State.FAILED, *_STOPPED.get(status, (Reason.SIGNAL, f"PBS stopped it, with status {status}"))
    # PBS adds 256 to a signal, and the login shell around the script 128.
    if status > 256 or 128 < status <= 128 + _MAX_SIGNAL:
        return State.FAILED, Reason.SIGNAL, f"it was stopped by signal {status % 128}"
    return State.FINISHED if (substate, status) == (_FINISHED, 0) else State.FAILED, None, ""


def _why_it_waits(comment: str) -> str:
    kind, _, why = comment.strip().partition(": ")
    short = re.search(r"\(R: (\S+) A: \S+ T: (\S+)\)", why)
    # What is requested and what there is in all: the scheduler does not always draw the conclusion.
    if kind == "Can Never Run" or (short and (quantity(short[1]) or 0) > (quantity(short[2]) or 0)):
        return f"it can never start as things stand ({why})"
    if not comment:
        return "waiting to be scheduled"
    return f"waiting ({why if kind == 'Not Running' else comment})"
