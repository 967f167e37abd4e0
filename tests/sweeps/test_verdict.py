"""Endings that only members of arrays have."""

from datetime import UTC, datetime

from jsdl_lrms import State
from jsdl_lrms.client.storage.intent import StoredJob
from jsdl_lrms.client.tracking.folder import JobFiles
from jsdl_lrms.client.tracking.verdict import Evidence, judge
from jsdl_lrms.model.tracking import NativeId, SchedulerStatus

NATIVE = NativeId("5[0].head")
MEMBER = StoredJob(
    id="s.0",
    submission="s",
    name="n",
    folder="/f/0",
    created=datetime.now(UTC),
    rerunnable=False,
    sizes=None,
    array="sa0",
)


def ending(state, exit_code, claim):
    sighting = SchedulerStatus(native=NATIVE, state=state, native_state="F", exit_code=exit_code)
    return judge(MEMBER, Evidence(native=NATIVE, traces=JobFiles(claim, {}, {}), sighting=sighting))


def test_exit_0_of_a_member_that_never_began_is_no_success():
    assert ending(State.FINISHED, 0, {}).state is State.UNKNOWN


def test_a_member_whose_rerun_met_its_own_claim_has_failed():
    status = ending(State.FAILED, 75, {"job": NATIVE.id})
    assert (status.state, status.exit_code, "not Rerunnable" in status.message) == (State.FAILED, None, True)
