"""What a scheduler would say of the members of workers, if it knew them. Pure."""

import re
from collections.abc import Sequence

from ..cached import cached
from ..frozen import replace
from ..model.status import ENDED, WAITING, Reason, State
from ..model.tracking import NativeId, SchedulerStatus
from .answers import Answer, Look
from .job_files import NO_FILES, JobFiles, logged_files
from .worker_logs import Run, WorkerLogs

# By the exit status of a worker, how the members end that were never begun. The first that applies counts.
_NEVER_BEGUN = {
    76: (State.CANCELLED, Reason.DEPENDENCY, "a job that it follows did not finish"),
    124: (State.FAILED, Reason.TIME_LIMIT, "the workers ran out of time before its turn"),
    73: (State.FAILED, Reason.SETUP, "the workers cannot write in the job's folder"),
}
# The fields that differ from member to member, and have no bearing on how one ended.
_OWN_FIELD = re.compile(
    rb"""\t(started|ended|cpu_seconds|stdout|stderr)=
    ( (?<=ed=)[1-9][0-9]{0,10} | (?<=seconds=)[0-9]{1,15}(?:\.[0-9]+)? | (?<=std...=)[^\t\n]+ ) (?=[\t\n])""",
    re.VERBOSE,
)


def files_of(run: Run | None) -> JobFiles:
    if run is None:
        return NO_FILES
    return logged_files({"job": run.slot.job, "worker": str(run.slot.worker)}, run.lines)


class Members:
    """The members of one array of workers."""

    def __init__(
        self, answers: Sequence[Answer], logs: WorkerLogs, array: NativeId | None, ended_before: float
    ) -> None:
        """`answers` are by worker, and the logs were read after them.

        The logs of a worker that was last alive before the time `ended_before` are sure to be visible.
        """
        self._answers, self._logs, self._array, self._ended_before = answers, logs, array, ended_before
        self._copies = [each for answer in answers for each in answer.copies]
        # The looks at members that are over, by their lines without their own fields, and by their cancels.
        self._over: dict[tuple[bytes, bool], Look] = {}
        self._has_new_successor = any(answers[0].asked < seen for seen in logs.successors.values())
        # Whether a successor or a member came to light only after the question, whose answer may lack it.
        self.is_outrun = self._has_new_successor

    def look(self, id: str, index: int) -> Look:
        run, is_cancelled = self._logs.run(index), index in self._logs.cancelled
        if run is None:
            return self._cancelled if is_cancelled else self._not_begun
        parts = _OWN_FIELD.split(run.lines)
        own = dict(zip(parts[1::3], parts[2::3], strict=True))
        del parts[2::3]
        if not (look := self._over.get(key := (b"\t".join(parts), is_cancelled))):
            look = self._of_run(run, is_cancelled)
            if not look.is_complete:
                return look
            self._over[key] = look
        numbers = own.get(b"started", b""), own.get(b"ended", b""), own.get(b"cpu_seconds", b"")
        look.figures[id] = f"{b','.join(numbers).decode()},{run.slot.job}"
        return look

    def _of_run(self, run: Run, is_cancelled: bool) -> Look:
        answer, files = self._answers[run.slot.worker], files_of(run)
        native = NativeId(run.slot.job, self._array.cluster if self._array else None)
        listed = next((each for each in answer.copies if each.native.id in (native.id, "")), None)
        is_over = b"\nover\t" in run.lines
        # One that was told to stop may have been so with its worker, whose ending is then the cause.
        if is_over or files.record.get("reason", Reason.SIGNAL) != Reason.SIGNAL:
            if not files.record:
                files = replace(files, record=_in_place_of_a_record(run.lines))
            was_stopped = is_cancelled and files.record["reason"] == Reason.SIGNAL
            copies = [_said(native, State.CANCELLED, Reason.USER)] if was_stopped else []
            return Look(Answer(answer.asked, native, copies, 0), files, is_complete=True)
        if answer.asked < run.seen:
            self.is_outrun |= not any(each.state is State.RUNNING for each in answer.copies)
        copies = self._of_its_worker(run, native, listed, has_record=bool(files.record))
        if is_cancelled and all(each.state in ENDED for each in copies):
            copies = [_said(native, State.CANCELLED, Reason.USER)]
        return Look(replace(answer, about=native, copies=copies), files)

    def _of_its_worker(
        self, run: Run, native: NativeId, listed: SchedulerStatus | None, *, has_record: bool
    ) -> list[SchedulerStatus]:
        latest = max(self._logs.attempts[native.id], (listed and listed.attempt) or 1)
        is_fresh = self._answers[run.slot.worker].asked >= run.seen
        if latest > run.slot.attempt or (is_fresh and listed and listed.state in WAITING):
            # A scheduler tells a job to stop, unless its node is lost.
            reason, how = (Reason.PREEMPTED, "stopped") if has_record else (Reason.NODE_FAILURE, "lost")
            return [_said(native, State.FAILED, reason, f"the scheduler {how} its worker, and requeued it")]
        if not is_fresh and (listed is None or listed.state is not State.RUNNING):
            return [_said(native, State.RUNNING, array=self._array)]
        if listed is None:
            return []
        # That its worker finished says nothing of a member that left no record.
        state = State.FAILED if listed.state is State.FINISHED else listed.state
        message = "; ".join(filter(None, ["its worker ended" * (state in ENDED), listed.message]))
        own = _said(listed.native, state, listed.reason, message, listed.array or self._array)
        return [
            replace(own, native_state=listed.native_state, exit_code=listed.exit_code, ended=listed.ended)
        ]

    @cached
    def _cancelled(self) -> Look:
        return self._without_a_run(
            [_said(self._native, State.CANCELLED, Reason.USER)] if self._native.id else []
        )

    @cached
    def _not_begun(self) -> Look:
        native, live = self._native, [each for each in self._copies if each.state not in ENDED]
        if not native.id and not self._copies:
            return self._without_a_run([])
        if live and all(each.state in WAITING for each in live):
            first = min(live, key=lambda each: each.state is State.HELD)
            return self._without_a_run([replace(first, native=native, array=native, attempt=None)])
        ends = (each.ended.timestamp() for each in self._copies if each.ended)
        is_recent = max([*ends, *(answer.alive for answer in self._answers)]) > self._ended_before
        if live or is_recent or self._has_new_successor:
            message = "it waits for a worker" if live else "its workers are ending"
            return self._without_a_run([_said(native, State.PENDING, None, message, native)])
        return self._without_a_run([replace(self._why_never(), array=native)])

    def _why_never(self) -> SchedulerStatus:
        native = self._native
        codes = {each.exit_code for each in self._copies} | ({124} if self._logs.is_out_of_time else set())
        for code, ending in _NEVER_BEGUN.items():
            if code in codes:
                return _said(native, *ending)
        stopped = (each for each in self._copies if each.reason or each.state is State.CANCELLED)
        if last := min(stopped, key=lambda each: each.state is State.CANCELLED, default=None):
            return _said(native, last.state, last.reason, "its workers were stopped before its turn")
        return _said(native, State.FAILED, Reason.SETUP, "its workers ended without having begun it")

    @cached
    def _native(self) -> NativeId:
        """After a lost reply, only the scheduler's answers tell the array's id."""
        return self._array or next((it.array or it.native for it in self._copies), NativeId(""))

    def _without_a_run(self, copies: list[SchedulerStatus]) -> Look:
        asked = min(answer.asked for answer in self._answers)
        return Look(Answer(asked, self._array, copies, 0), NO_FILES, is_complete=True)


def _said(
    native: NativeId,
    state: State,
    reason: Reason | None = None,
    message: str = "",
    array: NativeId | None = None,
) -> SchedulerStatus:
    return SchedulerStatus(
        native=native, state=state, native_state="", reason=reason, message=message, array=array
    )


def _in_place_of_a_record(lines: bytes) -> dict[str, str]:
    """For a member of which the slot has told only the exit status."""
    status = int(lines.rpartition(b"\nover\tstatus=")[2].partition(b"\n")[0])
    if status > 128:
        return {"reason": Reason.SIGNAL, "message": f"the signal {status - 128} ended its script"}
    return {"reason": ""}
