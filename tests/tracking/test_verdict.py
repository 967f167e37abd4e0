"""Evidence that is late, stale or at odds with itself."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from jsdl_lrms import Reason, State
from jsdl_lrms.model.tracking import NativeId, SchedulerStatus
from jsdl_lrms.tracking.job_files import JobFiles
from jsdl_lrms.tracking.verdict import Evidence, judge

from .support import unstored

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)
JOB, AGAIN = unstored(NOON), unstored(NOON, rerunnable=True)
NOTHING, CLAIMED = JobFiles({}, {}, {}), JobFiles({"job": "1"}, {}, {})


def recorded(code, reason="", started=NOON):
    record = {"attempt": "1", "exit_code": str(code), "reason": reason}
    return JobFiles({"job": "1"}, {"started": str(int(started.timestamp()))}, record)


def seen(state, reason=None, **more):
    return SchedulerStatus(native=NativeId("1"), state=state, native_state="X", reason=reason, **more)


def verdict(files, listed, job=JOB, **more):
    status = judge(job, Evidence(native=NativeId("1"), files=files, listed=listed, **more))
    return f"{status.state} {status.reason or ''}".strip()


@pytest.mark.parametrize("state", [State.PENDING, State.HELD, State.RUNNING, State.SUSPENDED, State.UNKNOWN])
def test_a_record_ends_no_job_that_the_scheduler_has_not_ended(state):
    assert verdict(recorded(0), seen(state)) == state


@pytest.mark.parametrize("reason", [Reason.OUT_OF_MEMORY, Reason.NODE_FAILURE, Reason.TIME_LIMIT])
def test_an_adverse_verdict_outranks_exit_0(reason):
    assert verdict(recorded(0), seen(State.FAILED, reason)) == f"failed {reason}"
    assert verdict(recorded(0), None, recalled=seen(State.FAILED, reason)) == f"failed {reason}"


def test_a_failure_with_no_reason_outranks_exit_0_too():
    assert verdict(recorded(0), seen(State.FAILED, exit_code=1)) == "failed exit-code"


def test_the_record_gives_the_more_exact_cause():
    assert verdict(recorded(137, "time-limit"), seen(State.FAILED, Reason.SIGNAL)) == "failed time-limit"


@pytest.mark.parametrize(
    ("files", "listed", "at_last"),
    [
        (CLAIMED, seen(State.FINISHED, exit_code=0), "finished"),
        (CLAIMED, seen(State.FAILED, exit_code=3), "unknown"),
        (NOTHING, seen(State.FAILED, exit_code=3), "unknown"),
        (NOTHING, seen(State.FAILED, exit_code=73), "failed setup"),
        (CLAIMED, None, "unknown"),
    ],
)
def test_files_are_given_time_to_show(files, listed, at_last):
    assert verdict(files, listed, recent=True) == "running"
    assert verdict(files, listed) == at_last


def test_a_cancel_that_came_too_late_does_not_count():
    assert verdict(CLAIMED, None, cancelled_here=True, recent=True) == "running"
    assert verdict(recorded(0), None, cancelled_here=True) == "finished"
    assert verdict(CLAIMED, None, cancelled_here=True) == "cancelled user"


@pytest.mark.parametrize("reason", [Reason.NODE_FAILURE, Reason.PREEMPTED])
def test_a_rerunnable_job_is_given_time_to_be_requeued(reason):
    assert verdict(CLAIMED, seen(State.FAILED, reason), AGAIN, recent=True) == "running"
    assert verdict(CLAIMED, seen(State.FAILED, reason), AGAIN) == f"failed {reason}"


def test_the_record_of_an_earlier_attempt_does_not_count():
    assert verdict(recorded(0), seen(State.FAILED, exit_code=3, attempt=2), AGAIN, recent=True) == "running"


def test_accountings_row_for_an_earlier_attempt_does_not_count():
    row = seen(State.FAILED, Reason.NODE_FAILURE, ended=NOON)

    assert verdict(recorded(0, started=NOON.replace(minute=3)), row, AGAIN) == "unknown"


@pytest.mark.parametrize("record", [{"format": "1"}, {"exit_code": "0"}, {"exit_code": "0", "reason": "new"}])
def test_a_record_that_cannot_be_read_is_not_a_success(record):
    assert verdict(replace(CLAIMED, record=record), None) == "unknown"


def test_our_own_cancel_is_the_cause_that_the_scheduler_does_not_tell():
    listed = seen(State.CANCELLED, message="it does not say why")
    status = judge(JOB, Evidence(native=NativeId("1"), files=CLAIMED, listed=listed, cancelled_here=True))
    assert (status.reason, status.message) == (Reason.USER, "")
