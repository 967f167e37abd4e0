"""What the statuses of a submission's units mean for one another. Pure."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from ..frozen import replace
from ..model.graph import Node, Role
from ..model.status import ENDED, LIVE, WAITING, Reason, State, Status
from ..model.tracking import WaitReason
from .transfers import is_lost

_NEVER_RAN = (Reason.DEPENDENCY, Reason.NOT_NEEDED)
_TOO_LATE = (Reason.WAITING_TIME, Reason.DEADLINE)
_HANDLED = (Reason.NODE_FAILURE, Reason.OUT_OF_MEMORY, Reason.PREEMPTED, Reason.SIGNAL)


def has_passed(status: Status) -> bool:
    """Whether what needs this job may run."""
    return status.state is State.FINISHED or (status.state in ENDED and status.outcome == "completed")


def weakest(statuses: Iterable[Status]) -> Status:
    """The status that decides whether what needs them all may run."""
    return min(statuses, key=lambda status: (has_passed(status), status.state not in ENDED))


def roll_up(
    nodes: Sequence[Node],
    own: Mapping[str, Sequence[Status]],
    *,
    final: Collection[str] = (),
    cancelled: Collection[str] = (),
    waits: Mapping[str, WaitReason | None] = {},
) -> dict[str, Sequence[Status]]:
    """Returns the statuses of each node's jobs in the light of the others'.

    `own` has them as if each were alone, by the keys of main units, of control jobs and of what is outside.
    The other arguments go by id: which endings are stored, which the user cancelled, and why each waits.
    """
    graph = _Graph(nodes, own, waits)
    for node in nodes:
        if node.key in own:
            graph.put(
                node,
                [
                    each if each.id in final else graph.settled(node, each, by_user=each.id in cancelled)
                    for each in own[node.key]
                ],
            )
    return graph.statuses


def never_run_before(
    node: Node, statuses: Mapping[str, Sequence[Status]], in_workers: Collection[str] = ()
) -> Status | None:
    """Once all before the node have ended, returns one that it follows in any case and that never started.

    In the units `in_workers`, one that was cancelled counts too: a worker that never started may go with it.
    """
    if any(each.state in LIVE for key in node.parents for each in statuses.get(key, ())):
        return None
    before = ((key, each) for key in node.follows for each in statuses.get(key, ()))
    return next((it for key, it in before if not it.started or (key in in_workers and _is_deleted(it))), None)


class _Graph:
    """Nodes are settled parents first, so each sees the settled statuses of those that it waits for."""

    def __init__(
        self,
        nodes: Sequence[Node],
        own: Mapping[str, Sequence[Status]],
        waits: Mapping[str, WaitReason | None],
    ) -> None:
        self.statuses, self._waits = dict(own), waits
        # By id, for the jobs that wait for one that can never start: which that is, and why.
        self._stuck: dict[str, str] = {}
        self._nodes = {node.key: node for node in nodes}
        self._weakest = {key: weakest(statuses) for key, statuses in own.items() if statuses}
        handlers = (node for node in nodes if node.role is Role.HANDLER)
        self._live_handlers = {it.main: it for it in handlers if self._weakest[it.key].state in LIVE}

    def put(self, node: Node, statuses: Sequence[Status]) -> None:
        self.statuses[node.key], self._weakest[node.key] = statuses, weakest(statuses)

    def settled(self, node: Node, status: Status, *, by_user: bool) -> Status:
        if by_user and not status.started and status.reason not in _TOO_LATE:
            return status if status.state in LIVE else _cancelled(status, Reason.USER, "it never started")
        if node.role is Role.MAIN and self._awaits_handler(node, status):
            if by_user:
                return _cancelled(status, Reason.USER, "its handlers did not run")
            message = f"{status.message}; a control job is to run its handlers"
            return replace(status, state=State.RUNNING, reason=None, ended=None, message=message)
        # A control job that is seen as deleted may have been removed for the same cause, by another process.
        if (
            node.is_control
            and (status.state not in ENDED or _is_deleted(status))
            and self._is_pointless(node)
        ):
            return _cancelled(status, Reason.NOT_NEEDED, "")
        if lost := self._awaited_in_vain(node, status):
            message = f"{lost.name}, which it follows, is gone, and never ran"
            return _cancelled(status, Reason.DEPENDENCY, message)
        return status if status.started else self._in_its_turn(node, status)

    def _awaits_handler(self, main: Node, status: Status) -> bool:
        if not (handler := self._live_handlers.get(main.key)):
            return False
        return status.reason in _HANDLED or (status.reason is Reason.TIME_LIMIT and handler.continues)

    def _is_pointless(self, control: Node) -> bool:
        """Whether the jobs that it waits for have ended in a way that no handler answers."""
        if control.role in (Role.JOIN, Role.TIMER):
            return False
        if control.role is Role.START:
            job = self._weakest[control.main or ""]
            if _is_deleted(job) or job.reason in _TOO_LATE:
                return True
        if not (key := control.starts_with or next(iter(control.follows), None)):
            return False
        return all(_is_unanswered(control, each) for each in self.statuses[self._nodes[key].main or ""])

    def _awaited_in_vain(self, node: Node, status: Status) -> Status | None:
        """Returns a job that was deleted and forgotten, for which some schedulers hold this one for ever.

        That this one still waits shows that the other's files are not merely late.
        """
        if self._waits.get(status.id) is not WaitReason.DEPENDENCY or status.state not in WAITING:
            return None
        keys = node.needs if node.role in (Role.MAIN, Role.JOIN) else node.parents
        if any(self._weakest[key].state in LIVE for key in node.parents if key in self._weakest):
            return None
        parents = (self._weakest[key] for key in keys if key in self._weakest)
        return next((each for each in parents if is_lost(each) and not each.started), None)

    def _in_its_turn(self, node: Node, status: Status) -> Status:
        known = ((key, self._weakest[key]) for key in node.needs if key in self._weakest)
        needs = {key: need for key, need in known if not has_passed(need)}
        for key, need in needs.items():
            if need.state in ENDED and not _expired_before(status, need):
                return _cancelled(status, *self._why_not(self._nodes.get(key), need), since=need)
        live = [need for need in needs.values() if need.state in LIVE]
        # The scheduler may have removed it for a failure that is not yet to be seen.
        is_removed = status.state is State.CANCELLED and status.reason in (Reason.DEPENDENCY, None)
        if live and (is_removed or status.reason is Reason.STAGE_IN):
            message = "a job before it is ending"
            return replace(status, state=State.PENDING, reason=None, ended=None, message=message)
        for need in live if status.state in WAITING else ():
            if self._waits.get(need.id) is WaitReason.NEVER:
                self._stuck.setdefault(need.id, f"waiting for {need.name}: {need.message}")
            if cause := self._stuck.get(need.id):
                self._stuck[status.id] = cause
                return replace(status, message=cause)
        return status

    def _why_not(self, node: Node | None, need: Status) -> tuple[Reason, str]:
        if node and node.is_control and need.reason not in _NEVER_RAN:
            told = (
                f"{need.state}{f' ({need.reason})' * bool(need.reason)}{need.message and ': '}{need.message}"
            )
            return Reason.DEPENDENCY, f"its control job {need.native_id} ended as {told}"
        if node and node.role is Role.START:
            return Reason.NOT_NEEDED, "no handler started it"
        if node and node.role is Role.CHOICE:
            job = self._weakest[node.main or ""]
            if job.state in LIVE or has_passed(job):
                return Reason.DEPENDENCY, f"a control job after {job.name} was removed"
            return Reason.DEPENDENCY, f"{job.name} did not finish, nor did a job in its place"
        if need.reason is Reason.DEPENDENCY and need.message:
            return Reason.DEPENDENCY, need.message
        return Reason.DEPENDENCY, f"{need.name}, which it follows, did not finish"


def _is_deleted(status: Status) -> bool:
    return status.state is State.CANCELLED and status.reason in (Reason.USER, None)


def _is_unanswered(control: Node, job: Status) -> bool:
    expired = (
        job.reason in _TOO_LATE and not job.started and (control.role is Role.HANDLER or not job.history)
    )
    # A job that ran may have started another before it was cancelled.
    stopped = _is_deleted(job) and not (control.starts_with and job.started)
    unstaged = job.reason is Reason.STAGE_IN and not job.started
    return job.reason in _NEVER_RAN or unstaged or expired or stopped


def _expired_before(status: Status, need: Status) -> bool:
    return bool(status.reason in _TOO_LATE and status.ended and need.ended and status.ended <= need.ended)


def _cancelled(status: Status, reason: Reason, message: str, since: Status | None = None) -> Status:
    ended = since.ended if since else status.ended
    return replace(status, state=State.CANCELLED, reason=reason, message=message, exit_code=None, ended=ended)
