"""One status for a job and its transfer jobs. Pure."""

from ..frozen import replace
from ..model.status import ENDED, LIVE, WAITING, Reason, State, Status


def is_lost(status: Status) -> bool:
    """Whether the scheduler had it and has forgotten it, with no word on how it ended."""
    return status.state is State.UNKNOWN and status.native_state is None and status.native_id is not None


def with_transfers(own: Status, stage_in: Status | None, stage_out: Status | None) -> Status:
    """`own` is the status of the application's job alone."""
    if own.native_id is None:
        return own
    if stage_in and stage_in.state is not State.FINISHED and own.reason is not Reason.USER:
        has_failed = stage_in.state in ENDED or is_lost(stage_in)
        # A member of an array starts even so, and then misses its files.
        if has_failed and (not own.started or own.reason is Reason.STAGE_IN):
            return _stopped_by(stage_in, own, Reason.STAGE_IN)
        if own.state is State.CANCELLED and not own.started:
            return replace(own, state=State.PENDING, reason=None, ended=None, message="stage-in is ending")
        if own.state in WAITING:
            state = State.HELD if State.HELD in (own.state, stage_in.state) else State.PENDING
            return replace(own, state=state, message=_doing("in", stage_in))
    has_passed = own.state is State.FINISHED or own.outcome == "completed"
    # A job that was cancelled, or never ran, has left nothing to send.
    if not stage_out or not (has_passed or own.state is State.FAILED) or own.exit_code is None:
        return own
    if stage_out.state is State.FINISHED:
        return replace(own, ended=stage_out.ended)
    own = replace(own, outcome=None) if has_passed else own
    if stage_out.state in LIVE:
        return replace(own, state=State.RUNNING, reason=None, ended=None, message=_doing("out", stage_out))
    if stage_out.state is State.UNKNOWN:
        return replace(own, state=State.UNKNOWN, reason=None, message=_doing("out", stage_out))
    stopped = _stopped_by(stage_out, own, Reason.STAGE_OUT)
    return stopped if has_passed else replace(own, message=f"{own.message}; {stopped.message}")


def _stopped_by(transfer: Status, own: Status, reason: Reason) -> Status:
    message = f"the {reason} job {transfer.native_id}: {transfer.message or transfer.state}"
    status = replace(own, state=State.FAILED, reason=reason, message=message, ended=transfer.ended)
    is_deleted = transfer.state is State.CANCELLED and transfer.reason in (Reason.USER, None)
    return replace(status, state=transfer.state, reason=transfer.reason) if is_deleted else status


def _doing(side: str, transfer: Status) -> str:
    return f"its stage-{side} job is {transfer.state}{transfer.message and ': '}{transfer.message}"
