"""The ending of a job that has written nothing."""

from datetime import UTC, datetime, timedelta

import pytest

from jsdl_lrms import Reason, State
from jsdl_lrms.model.tracking import NativeId, SchedulerStatus
from jsdl_lrms.store.record import StartLimits
from jsdl_lrms.tracking.job_files import JobFiles
from jsdl_lrms.tracking.lateness import expiry_of, if_late
from jsdl_lrms.tracking.verdict import Evidence, judge
from jsdl_lrms.transports.local import LocalTransport

from .support import unstored

NATIVE = NativeId("1")
# The job was submitted a day ago, and may wait for an hour.
SUBMITTED, HOUR = datetime.now(UTC) - timedelta(days=1), timedelta(hours=1)


def seen(state, reason=None, after=None):
    return SchedulerStatus(
        native=NATIVE, state=state, native_state="X", reason=reason, ended=after and SUBMITTED + after
    )


def verdict(listed, *, claim=None, asked=None, last_second=None, predecessors=(), native=NATIVE):
    limits = StartLimits(
        waiting=3600, last_second=last_second, predecessors=predecessors, events=(), acts_when_late=False
    )
    job = unstored(SUBMITTED, limits=limits)
    evidence = Evidence(native=native, files=JobFiles(claim or {}, {}, {}), listed=listed)
    status = judge(job, evidence)
    if expiry := expiry_of(LocalTransport(), job, evidence.files):
        age = (datetime.now(UTC) - SUBMITTED - asked).total_seconds() if asked else 0
        status = if_late(status, evidence, expiry, is_past=expiry.seconds_left() < -age)
    return status.reason or status.state


@pytest.mark.parametrize(
    ("listed", "facts", "expected"),
    [
        (seen(State.PENDING), {}, "waiting-time"),
        (seen(State.PENDING), {"last_second": int(SUBMITTED.timestamp()) + 60}, "deadline"),
        # An old answer proves nothing about now, nor does a late look prove that it started late.
        (seen(State.PENDING), {"asked": HOUR / 2}, "pending"),
        (seen(State.RUNNING), {}, "running"),
        (seen(State.PENDING), {"claim": {"job": "1"}}, "pending"),
        (seen(State.FAILED, Reason.DEADLINE, 2 * HOUR), {}, "waiting-time"),
        (seen(State.FAILED, Reason.DEADLINE, HOUR / 2), {}, "deadline"),
        (seen(State.CANCELLED, Reason.USER, HOUR / 2), {}, "user"),
        (seen(State.CANCELLED, Reason.USER, 2 * HOUR), {}, "waiting-time"),
        (None, {}, "waiting-time"),
        (None, {"native": None}, "unknown"),
        (None, {"claim": {"job": "1"}}, "unknown"),
    ],
)
def test_only_a_job_that_surely_did_not_start_in_time_is_late(listed, facts, expected):
    assert verdict(listed, **facts) == expected


def test_the_waiting_counts_from_the_end_of_the_last_predecessor(tmp_path):
    def after(*hours_ago):
        for number, hours in enumerate(hours_ago):
            (tmp_path / str(number)).mkdir(exist_ok=True)
            (tmp_path / f"{number}/claim").write_text("format=1\njob=1\n")
            (tmp_path / f"{number}/record").write_text(
                f"ended={int((datetime.now(UTC) - hours * HOUR).timestamp())}\n"
            )
        return verdict(seen(State.PENDING), predecessors=(f"{tmp_path}/0", f"{tmp_path}/1"))

    assert [after(5), after(5, 0.5), after(5, 2)] == ["pending", "pending", "waiting-time"]
