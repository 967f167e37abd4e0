"""PBS's states and exit statuses, as ours. A reason is given only where PBS shows it."""

import re
from typing import NamedTuple

from ...model.status import Reason, State
from ...model.tracking import WaitReason
from .replies import Attributes, quantity


class Verdict(NamedTuple):
    state: State
    reason: Reason | None = None
    message: str = ""
    wait_reason: WaitReason | None = None


_LIVE = {
    "T": Verdict(State.PENDING, message="it is being moved to another queue"),
    "R": Verdict(State.RUNNING),
    "B": Verdict(State.RUNNING),
    "E": Verdict(State.RUNNING, message="it is ending"),
    "S": Verdict(State.SUSPENDED, message="PBS has suspended it"),
    "U": Verdict(State.SUSPENDED, message="PBS has suspended it, since its workstation is in use"),
}
_WAITS_FOR_A_JOB, _WAITS_FOR_FILES, _DELETED, FINISHED, _FAILED = "22", "37", "91", "92", "93"
_NOT_STARTED = (Reason.SETUP, "PBS could not start it")
_HOST_LOST = (Reason.NODE_FAILURE, "one of its hosts failed")
_BROKEN_OFF = (Reason.PREEMPTED, "PBS broke it off to run it later, and could not")
_TOO_MUCH_MEMORY = (Reason.OUT_OF_MEMORY, "it used more memory than it was allocated")
_TOO_MANY_CPUS = (Reason.SIGNAL, "PBS killed it for using more CPUs than it was allocated")
_TOO_LONG = (Reason.TIME_LIMIT, "PBS stopped it at its time limit")
# The negative exit statuses, which are PBS's own.
_STOPPED: dict[int, tuple[Reason | None, str]] = {
    **dict.fromkeys((-1, -2, -3, -7, -10, -13, -16, -17, -21, -22, -23, -30), _NOT_STARTED),
    **dict.fromkeys((-4, -5, -6, -14, -20), _HOST_LOST),
    **dict.fromkeys((-11, -12, -15), _BROKEN_OFF),
    **dict.fromkeys((-18, -19), (None, "one of the site's hooks ended it")),
    **dict.fromkeys((-24, -25), _TOO_MANY_CPUS),
    **dict.fromkeys((-26, -27), _TOO_MUCH_MEMORY),
    -28: (Reason.TIME_LIMIT, "PBS stopped it at its limit of CPU time"),
    -29: _TOO_LONG,
}
_LOGGED = {"node": -14, "ncpus": -25, "vmem": -26, "mem": -27, "cput": -28, "walltime": -29}
_KILLED_IN_LOG = re.compile(rf"=>> PBS: (job killed: ({'|'.join(_LOGGED)}) .*)")
# The hook also says this of a job that only touched its limit, so the kernel or the script must confirm it.
_CGROUP_LIMIT = re.compile(r"Cgroup mem(sw)? limit exceeded.*")
_CGROUP_KILL = re.compile(r"limit exceeded: .*(oom|[Kk]ill)|^jsdl: exit code 137\b", re.MULTILINE)
# PBS cuts a comment at about this length.
_MAX_COMMENT = 4000
_KILL, _TERM, _MAX_SIGNAL = 9, 15, 64


def interpret(job: Attributes) -> Verdict:
    """Only state F is an ending: a job that was requeued keeps the exit status of its last attempt."""
    letter, substate, comment = job["job_state"], job.get("substate"), job.get("comment", "")
    if letter == "F":
        return _ending(job)
    if letter == "Q":
        return _queued(comment)
    if letter == "W":
        what = "files that could not be staged in" if substate == _WAITS_FOR_FILES else "its start time"
        return Verdict(State.PENDING, message=f"waiting for {what}")
    if letter == "H":
        return _held(job)
    if letter == "M":
        return Verdict(State.PENDING, message=f"it has moved to {job.get('queue')}, which does not answer")
    return _LIVE.get(letter) or Verdict(
        State.UNKNOWN, message=f"PBS reports the state {letter}, which cannot be followed"
    )


def logged_verdict(log: str) -> Verdict | None:
    """What PBS's last words in a job's log stand for."""
    if killed := _KILLED_IN_LOG.search(log):
        return _failed(*_STOPPED[_LOGGED[killed[2]]], killed[1])
    if (exceeded := _CGROUP_LIMIT.search(log)) and _CGROUP_KILL.search(log):
        return _failed(*_TOO_MUCH_MEMORY, exceeded[0].strip(": "))
    return None


def _queued(comment: str) -> Verdict:
    kind, _, why = comment.strip().partition(": ")
    short = re.search(r"\(R: (\S+) A: \S+ T: (\S+)\)", why)
    # What is requested and what there is in all: the scheduler does not always draw the conclusion.
    if kind == "Can Never Run" or (short and (quantity(short[1]) or 0) > (quantity(short[2]) or 0)):
        return Verdict(State.PENDING, None, f"it can never start as things stand ({why})", WaitReason.NEVER)
    if not comment:
        return Verdict(State.PENDING, message="waiting to be scheduled")
    return Verdict(State.PENDING, message=f"waiting ({why if kind == 'Not Running' else comment})")


def _held(job: Attributes) -> Verdict:
    holds, comment = set(job.get("Hold_Types", "")), job.get("comment", "")
    # A dependency is a hold of the system's. The waiting members of an array have no substate of their own.
    depends = job["substate"] == _WAITS_FOR_A_JOB if "substate" in job else _has_dependency(job)
    others = holds - {"s"} if depends else holds
    if holds and not others:
        return Verdict(State.PENDING, None, "waiting for another job", WaitReason.DEPENDENCY)
    if others == {"u"}:
        return Verdict(State.HELD, message="held by its owner")
    return Verdict(State.HELD, message=f"held by PBS or an administrator{f' ({comment})' if comment else ''}")


def _ending(job: Attributes) -> Verdict:
    """Success needs both: a deleted job can exit 0, and one that never ran can have the right substate."""
    substate, exit_status = job.get("substate"), job.get("Exit_status", "")
    # The comment of a job that ran starts with all its hosts.
    words = re.sub(r"^Job run at .*? on \(\S*( and |$)", "", job.get("comment", ""))
    if substate == _DELETED:
        return _deleted(job.get("queue", ""), words)
    if substate == _FAILED and not exit_status.startswith("-") and _was_discarded(job):
        return _failed(*_HOST_LOST, f"exit status {exit_status}" if exit_status else "")
    if not re.fullmatch(r"-?\d+", exit_status, re.ASCII):
        return _removed(job, words)
    status = int(exit_status)
    if status < 0:
        said = ", ".join(filter(None, (words, f"exit status {status}")))
        return _failed(*_STOPPED.get(status, (None, "PBS stopped it")), said)
    # PBS adds 256 to a signal, and the login shell around the script 128.
    if status > 256 or 128 < status <= 128 + _MAX_SIGNAL:
        return _killed(job, status % 128)
    return Verdict(State.FINISHED if (substate, status) == (FINISHED, 0) else State.FAILED)


def _was_discarded(job: Attributes) -> bool:
    """PBS adds "and failed" to a failed job's comment, unless it gave the job up since a host was down."""
    comment = job.get("comment", "")
    is_whole = re.fullmatch(r"Job run at .* on \(\S*\)", comment) and len(comment) < _MAX_COMMENT
    return job.get("Exit_status") == "0" or bool(is_whole)


def _deleted(queue: str, words: str) -> Verdict:
    """PBS names who deleted a job only if it was running."""
    deleter = found[1] if (found := re.search(r"terminated by ([^@\s]+)@", words)) else None
    if deleter == "Scheduler":
        return _failed(Reason.PREEMPTED, "it was deleted to make room for another job", words)
    # The server deletes as root, and a reservation's queue is named after it.
    if deleter in (None, "root") and re.fullmatch(r"[RSM]\d+", queue):
        cause = f"it was deleted, as all the jobs of the reservation {queue} are when that ends"
        return Verdict(State.CANCELLED, None, _quoting(cause, words))
    return Verdict(State.CANCELLED, Reason.USER, _quoting("it was deleted", words))


def _removed(job: Attributes, words: str) -> Verdict:
    """For a job that ended with no exit status, and that nobody deleted."""
    holds, queue = job.get("Hold_Types", "n"), job.get("queue")
    if "s" in holds and "stime" not in job and _has_dependency(job):
        return Verdict(State.CANCELLED, Reason.DEPENDENCY, "a job that it depends on did not end as required")
    # A job that nothing holds back gets its etime on entering a queue that runs jobs.
    if holds == "n" and not {"etime", "Execution_Time"} & job.keys():
        cause = f"the routing queue {queue} found no queue that takes it, and removed it"
        return _failed(Reason.SETUP, cause, words)
    return _failed(None, f"PBS removed it from the queue {queue}, with no exit status", words)


def _has_dependency(job: Attributes) -> bool:
    """The attribute also lists the jobs that depend on this one, and loses each dependency that is met."""
    return bool(re.search(r"(^|,)(after|runone)", job.get("depend", "")))


def _killed(job: Attributes, signal: int) -> Verdict:
    """Older releases and the cgroup hook kill with a plain signal, so only what was used shows why."""
    exceeded = _CGROUP_LIMIT.search(job.get("resources_used.diag_messages", ""))
    if signal == _KILL and exceeded:
        return _failed(*_TOO_MUCH_MEMORY, exceeded[0].strip("'\": "))
    used, limit = (job.get(f"{kind}.walltime", "") for kind in ("resources_used", "Resource_List"))
    if signal in (_KILL, _TERM) and limit and (quantity(used) or 0) > (quantity(limit) or 0):
        return _failed(*_TOO_LONG, f"walltime {used} of {limit}")
    return Verdict(State.FAILED, Reason.SIGNAL, f"it was stopped by signal {signal}")


def _failed(reason: Reason | None, cause: str, words: str) -> Verdict:
    return Verdict(State.FAILED, reason, _quoting(cause, words))


def _quoting(cause: str, words: str) -> str:
    return f"{cause} (PBS: {words})" if words else cause
