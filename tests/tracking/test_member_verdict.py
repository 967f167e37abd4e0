"""Endings that only members of arrays have."""

from dataclasses import replace

import pytest

from jsdl_lrms import State
from jsdl_lrms.model.tracking import NativeId, SchedulerStatus
from jsdl_lrms.tracking.job_files import JobFiles
from jsdl_lrms.tracking.verdict import Evidence, judge

from .support import unstored

NATIVE = NativeId("5[0].head")
MEMBER = unstored(members=(0,))


def ending(state, exit_code, claim, **record):
    listed = SchedulerStatus(native=NATIVE, state=state, native_state="F", exit_code=exit_code)
    files = replace(JobFiles(claim, {}, {}), record=record)
    return judge(MEMBER, Evidence(native=NATIVE, files=files, listed=listed))


def test_exit_0_of_a_member_that_never_began_is_no_success():
    assert ending(State.FINISHED, 0, {}).state is State.UNKNOWN


def test_a_member_whose_rerun_met_its_own_claim_has_failed():
    status = ending(State.FAILED, 75, {"job": NATIVE.id})
    assert (status.state, status.exit_code, "not Rerunnable" in status.message) == (State.FAILED, None, True)


@pytest.mark.parametrize(("record", "reason"), [({"reason": "signal"}, "preempted"), ({}, "node-failure")])
def test_it_was_preempted_only_if_it_was_told_to_stop(record, reason):
    assert ending(State.FAILED, 75, {"job": NATIVE.id}, **record).reason == reason
