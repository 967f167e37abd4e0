"""What the statuses of a flow's nodes mean for one another."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from ..model.status import ENDED, LIVE, WAITING, Reason, State, Status
from .graph import Graph, Node, Role, job_key

_NEVER_RAN = (Reason.DEPENDENCY, Reason.NOT_NEEDED)
_TOO_LATE = (Reason.WAITING_TIME, Reason.DEADLINE)
_JUDGED = (Reason.NODE_FAILURE, Reason.OUT_OF_MEMORY, Reason.PREEMPTED, Reason.SIGNAL)


def has_passed(status: Status) -> bool:
    return status.state is State.FINISHED or (status.state in ENDED and status.outcome == "completed")


def is_lost(status: Status) -> bool:
    """Whether the scheduler had it and has forgotten it, with no word on how it ended."""
    return status.state is State.UNKNOWN and status.native_state is None and status.native_id is not None


def settle(
    graph: Graph, seen: Mapping[str, Status], final: Collection[str], cancelled: Collection[str]
) -> dict[str, Status]:
    """`seen` has a status for each job and gate, as if it were alone, and for what is outside.

    Those that are `final` stay as they are. `cancelled` are those that the user stopped.
    """
    nodes, statuses = {node.key: node for node in graph.nodes}, dict(seen)
    open_nodes = [node for node in graph.nodes if node.has_status and node.key not in final]
    judges = [node for node in open_nodes if node.role is Role.JUDGE and seen[node.key].state in LIVE]
    judged = {node.job for node in judges}
    for node in open_nodes:
        status = seen[node.key]
        # A gate that is seen as cancelled may have been withdrawn for the same cause, by another process.
        is_open = status.state not in ENDED or status.reason is Reason.USER
        if node.key in cancelled and not status.started and status.reason not in _TOO_LATE:
            if status.state not in LIVE:
                status = _cancelled(status, Reason.USER, "it never started")
        elif node.role is Role.JOB and node.job in judged and status.reason in _JUDGED:
            message = f"{status.message}; a gate job is to run its handlers"
            status = replace(status, state=State.RUNNING, reason=None, ended=None, message=message)
        elif node.is_gate and is_open and _is_pointless(node, nodes, statuses):
            status = _cancelled(status, Reason.NOT_NEEDED, "")
        elif lost := _awaited_in_vain(node, status, statuses):
            status = _cancelled(
                status, Reason.DEPENDENCY, f"{lost.name}, which it follows, is gone, and never ran"
            )
        elif not status.started:
            status = _in_its_turn(node, status, nodes, statuses)
        statuses[node.key] = status
    return statuses


def _is_pointless(gate: Node, nodes: Mapping[str, Node], statuses: Mapping[str, Status]) -> bool:
    """Whether the job that it waits for has ended in a way that no handler answers."""
    if gate.role is Role.CALL and statuses[job_key(gate.job or 0)].reason in (Reason.USER, *_TOO_LATE):
        return True
    if not (key := gate.starts_with or next(iter(gate.follows), None)):
        return False
    status = statuses[job_key(nodes[key].job or 0)]
    expired = status.reason in _TOO_LATE and not status.started
    expired = expired and (gate.role is Role.JUDGE or not status.history)
    # A job that ran may have started another before it was cancelled.
    stopped = status.reason is Reason.USER and not (gate.starts_with and status.started)
    unstaged = status.reason is Reason.STAGE_IN and not status.started
    return status.reason in _NEVER_RAN or unstaged or expired or stopped


def _awaited_in_vain(node: Node, status: Status, statuses: Mapping[str, Status]) -> Status | None:
    """A PBS with no history forgets a job that is deleted, and holds for ever what waits for it.

    That it still waits shows that the other's files are not merely late.
    """
    parents = [statuses[key] for key in node.parents if key in statuses]
    if "waiting for another job" not in status.message or any(each.state in LIVE for each in parents):
        return None
    return next((each for each in parents if is_lost(each) and not each.started), None)


def _in_its_turn(
    node: Node, status: Status, nodes: Mapping[str, Node], statuses: Mapping[str, Status]
) -> Status:
    needs = {key: statuses[key] for key in node.needs if key in statuses and not has_passed(statuses[key])}
    for key, need in needs.items():
        if need.state in ENDED and not _expired_before(status, need):
            return _cancelled(status, *_why_not(nodes.get(key), need, statuses), since=need)
    live = [need for need in needs.values() if need.state in LIVE]
    if status.reason in (Reason.DEPENDENCY, Reason.STAGE_IN) and live:
        return replace(
            status, state=State.PENDING, reason=None, ended=None, message="a job before it is ending"
        )
    if status.state in WAITING and (stuck := [need for need in live if "can never start" in need.message]):
        cause = stuck[0].message
        return replace(
            status, message=cause if cause.startswith("waiting") else f"waiting for {stuck[0].name}: {cause}"
        )
    return status


def _expired_before(status: Status, need: Status) -> bool:
    return bool(status.reason in _TOO_LATE and status.ended and need.ended and status.ended <= need.ended)


def _why_not(node: Node | None, need: Status, statuses: Mapping[str, Status]) -> tuple[Reason, str]:
    if node and node.is_gate and need.reason not in _NEVER_RAN:
        return Reason.DEPENDENCY, f"its gate job {need.native_id} {_ending(need)}"
    if node and node.role is Role.CALL:
        return Reason.NOT_NEEDED, "no handler started it"
    if node and node.role is Role.CHOICE:
        job = statuses[job_key(node.job or 0)]
        if job.state in LIVE or has_passed(job):
            return Reason.DEPENDENCY, f"a gate job after {job.name} was removed"
        return Reason.DEPENDENCY, f"{job.name} did not finish, nor did a job in its place"
    if need.reason is Reason.DEPENDENCY and need.message:
        return Reason.DEPENDENCY, need.message
    return Reason.DEPENDENCY, f"{need.name}, which it follows, did not finish"


def _ending(gate: Status) -> str:
    return f"ended as {gate.state} ({gate.reason}){gate.message and ': '}{gate.message}"


def _cancelled(status: Status, reason: Reason, message: str, since: Status | None = None) -> Status:
    ended = since.ended if since else status.ended
    return replace(status, state=State.CANCELLED, reason=reason, message=message, exit_code=None, ended=ended)
