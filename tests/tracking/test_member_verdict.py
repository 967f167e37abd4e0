"""Endings that only members of arrays have."""

from jsdl_lrms import State
from jsdl_lrms.model.tracking import NativeId, SchedulerStatus
from jsdl_lrms.tracking.job_files import JobFiles
from jsdl_lrms.tracking.verdict import Evidence, judge

from .support import unstored

NATIVE = NativeId("5[0].head")
MEMBER = unstored(members=(0,))


def ending(state, exit_code, claim):
    listed = SchedulerStatus(native=NATIVE, state=state, native_state="F", exit_code=exit_code)
    return judge(MEMBER, Evidence(native=NATIVE, files=JobFiles(claim, {}, {}), listed=listed))


def test_exit_0_of_a_member_that_never_began_is_no_success():
    assert ending(State.FINISHED, 0, {}).state is State.UNKNOWN


def test_a_member_whose_rerun_met_its_own_claim_has_failed():
    status = ending(State.FAILED, 75, {"job": NATIVE.id})
    assert (status.state, status.exit_code, "not Rerunnable" in status.message) == (State.FAILED, None, True)
