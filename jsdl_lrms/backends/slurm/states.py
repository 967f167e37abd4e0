"""Slurm's states and reasons, as ours."""

import re
import signal
from dataclasses import dataclass

from ...model.status import Reason, State
from ...model.tracking import WaitReason

_STATES: dict[str, tuple[State, Reason | None, str]] = {
    "PENDING": (State.PENDING, None, ""),
    "CONFIGURING": (State.PENDING, None, "its nodes are being made ready"),
    "POWER_UP_NODE": (State.PENDING, None, "its nodes are being powered up"),
    "REQUEUED": (State.PENDING, None, "it is being requeued"),
    "REQUEUE_FED": (State.PENDING, None, "it is being requeued"),
    "EXPEDITING": (State.PENDING, None, "it is being requeued"),
    "REQUEUE_HOLD": (State.HELD, None, "it was requeued and held"),
    "RESV_DEL_HOLD": (State.HELD, None, "its reservation was deleted"),
    "SPECIAL_EXIT": (State.HELD, None, "it was requeued and held because of its exit code"),
    "RUNNING": (State.RUNNING, None, ""),
    "RESIZING": (State.RUNNING, None, ""),
    "SIGNALING": (State.RUNNING, None, ""),
    "UPDATE_DB": (State.RUNNING, None, ""),
    "COMPLETING": (State.RUNNING, None, "it is ending"),
    "STAGE_OUT": (State.RUNNING, None, "it is ending"),
    "SUSPENDED": (State.SUSPENDED, None, "Slurm has suspended it"),
    "STOPPED": (State.SUSPENDED, None, "it was stopped by a signal, and keeps its CPUs"),
    "COMPLETED": (State.FINISHED, None, ""),
    "CANCELLED": (State.CANCELLED, None, ""),
    "FAILED": (State.FAILED, None, ""),
    "TIMEOUT": (State.FAILED, Reason.TIME_LIMIT, "Slurm stopped it at its time limit"),
    "OUT_OF_MEMORY": (State.FAILED, Reason.OUT_OF_MEMORY, "it used more memory than it was allocated"),
    "NODE_FAIL": (State.FAILED, Reason.NODE_FAILURE, "one of its nodes failed"),
    "BOOT_FAIL": (State.FAILED, Reason.NODE_FAILURE, "one of its nodes did not boot"),
    "PREEMPTED": (State.FAILED, Reason.PREEMPTED, "it was stopped to make room for another job"),
    "DEADLINE": (State.FAILED, Reason.DEADLINE, "it could not end by its deadline"),
    "LAUNCH_FAILED": (State.FAILED, Reason.SETUP, "Slurm could not start it"),
    "RECONFIG_FAIL": (State.FAILED, Reason.NODE_FAILURE, "its nodes could not be configured"),
}
_WAITS = {
    "Priority": "waiting behind jobs of higher priority",
    "Resources": "waiting for nodes to become free",
    "Dependency": "waiting for another job",
    "BeginTime": "waiting for its start time",
    "Reservation": "waiting for its reservation",
    "Licenses": "waiting for licences",
    "PartitionDown": "waiting for its queue to be started",
    "JobHeldUser": "held by its owner",
    "JobHeldAdmin": "held by an administrator",
}
_HELD = re.compile(r"JobHeld|JobHold|[\w ]*[ _]held([ _]state)?$")
_NEVER = re.compile(
    r"DependencyNeverSatisfied|BadConstraints|Partition(Config|NodeLimit|TimeLimit)|Invalid(Account|QOS)"
    r"|(Account|QOS)NotAllowed|(QOS|Assoc)Max\w+Per(Job|Node)\w*|QOSMin\w+|MaxMemPerLimit"
    r"|Job's (account|QOS) not (permitted|known).*"
)
# The signal that slurmd makes up for a script that it could not start.
_LAUNCH_FAILURE = 53


@dataclass(frozen=True)
class Facts:
    """What Slurm tells of a job."""

    # It may have a suffix, as in `CANCELLED by 1000`.
    state: str
    # Why it waits or has ended. Accounting keeps only why it last waited.
    why: str = ""
    code: int = 0
    killed_by: int = 0
    had_nodes: bool = True
    from_accounting: bool = False


_BY_ITSELF = "Slurm's accounting reports CANCELLED, at no user's request"
Verdict = tuple[State, Reason | None, str]


def interpret(job: Facts) -> Verdict:
    name, _, suffix = job.state.partition(" ")
    if name not in _STATES:
        return State.UNKNOWN, None, f"Slurm reports the state {job.state}, which is not known"
    state, reason, message = _STATES[name]
    if name == "PENDING":
        return State.HELD if _HELD.match(job.why) else state, None, _why_it_waits(job.why)
    if name == "CANCELLED":
        return state, *_why_cancelled(job, suffix.removeprefix("by "))
    if name == "FAILED" and not job.had_nodes:
        return state, Reason.SETUP, f"Slurm failed it as it waited ({job.why})"
    if name == "FAILED" and job.killed_by == _LAUNCH_FAILURE:
        return state, Reason.SETUP, "Slurm could not start the job script"
    if name == "FAILED" and job.killed_by in signal.valid_signals():
        return state, Reason.SIGNAL, f"the job script was killed by signal {job.killed_by}"
    return state, reason, message


def _why_cancelled(job: Facts, by: str) -> tuple[Reason | None, str]:
    """Slurm cancels jobs by itself too, as when a prolog fails, and does so as root."""
    if job.why == "DependencyNeverSatisfied":
        return Reason.DEPENDENCY, f"a job that it depends on did not end as required ({job.why})"
    if by not in ("", "0", "root"):
        return Reason.USER, f"cancelled by user {by}"
    # Where Slurm itself cancels a waiting job, it leaves a mark in the reason or the exit status.
    if (by or not job.from_accounting) and not (job.had_nodes or job.code or job.killed_by):
        return Reason.USER, f"cancelled by user {by}" if by else ""
    return None, f"Slurm reports {job.state}, and not why" if by or not job.from_accounting else _BY_ITSELF


def wait_reason(job: Facts) -> WaitReason | None:
    """Return why a pending job waits, where the client must know."""
    if job.state != "PENDING":
        return None
    if _NEVER.fullmatch(job.why):
        return WaitReason.NEVER
    return WaitReason.DEPENDENCY if job.why == "Dependency" else None


def _why_it_waits(why: str) -> str:
    if _NEVER.fullmatch(why):
        return f"it can never start as things stand ({why})"
    if why == "None":
        return "waiting to be scheduled"
    return f"{_WAITS[why]} ({why})" if why in _WAITS else f"waiting ({why})"


_LOGGED = {
    r"DUE TO JOB REQUEUE": "REQUEUED",
    r"DUE TO TIME LIMIT": "TIMEOUT",
    r"DUE TO PREEMPTION": "PREEMPTED",
    r"DUE TO NODE FAILURE": "NODE_FAIL",
    r"oom[-_]kill event|Exceeded job memory limit|exceeded memory limit": "OUT_OF_MEMORY",
}
_PROLOG_FAILED = re.compile(
    r"Error running slurm prolog: \S+|Prolog failure on node \S+|PrologSlurmctld failed"
)
_TOLD_TO_END = re.compile(r"\*\*\* JOB [\d_]+ ON \S+ CANCELLED AT \S+ (DUE to SIGNAL \w+ )?\*\*\*")


def logged(log: str) -> tuple[str, Verdict] | None:
    """Return Slurm's state and our verdict for the last words of its daemons in a job's log."""
    for pattern, name in _LOGGED.items():
        if re.search(pattern, log):
            return name, _STATES[name]
    if said := _PROLOG_FAILED.search(log):
        return "CANCELLED", (State.FAILED, Reason.NODE_FAILURE, f"a node could not be made ready ({said[0]})")
    # Each of Slurm's own causes for ending a running job is named in that line, or before it.
    return ("CANCELLED", (State.CANCELLED, Reason.USER, "")) if _TOLD_TO_END.search(log) else None
