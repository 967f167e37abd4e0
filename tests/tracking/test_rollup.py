"""What is made of a flow whose jobs or control jobs were deleted behind its back."""

from datetime import UTC, datetime

import pytest

from jsdl_lrms import Reason, State, Status
from jsdl_lrms.backends.pbs.backend import Pbs
from jsdl_lrms.compile.graph import Part, make_graph
from jsdl_lrms.model.rules import rules_of
from jsdl_lrms.model.tracking import WaitReason
from jsdl_lrms.tracking.rollup import roll_up

from ..compile.flows.support import on, step

NOW = datetime.now(UTC)
GONE = {"state": State.UNKNOWN}
WAITS = {"state": State.PENDING, "native_state": "H", "message": "waiting for another job"}
RUNS = {"state": State.RUNNING, "native_state": "R", "started": NOW}
REMOVED = {"state": State.CANCELLED, "reason": Reason.DEPENDENCY, "native_state": "F"}


def settled(order, jobs, **seen):
    """Nodes that are not named wait for another."""
    parts = [Part(job.name, rules_of(job), stage) for stage, job in enumerate(jobs)]
    nodes = make_graph(order, parts, Pbs.capabilities)
    common = {"submission": "flow", "native_id": "1.head", "submitted": NOW}
    fields = {node.key: seen.get(node.key, WAITS) for node in nodes if node.role != "retry"}
    own = {key: [Status(id=key, name=key, **common, **each)] for key, each in fields.items()}
    waits = {key: WaitReason.DEPENDENCY for key, each in fields.items() if each is WAITS}
    return {key: each[0] for key, each in roll_up(nodes, own, waits=waits).items()}


def test_nothing_waits_for_ever_for_a_job_that_pbs_has_deleted_and_forgotten():
    jobs = [step("a", "", on("process failure", "d")), *map(step, "bcd")]
    statuses = settled("a ; b ; c", jobs, e0=GONE)

    assert [key for key, each in statuses.items() if each.state is not State.CANCELLED] == ["e0"]
    assert [statuses[key].reason for key in ("e1", "e2", "e3")] == ["dependency", "dependency", "not-needed"]


@pytest.mark.parametrize(
    "seen",
    [
        {"e0": GONE, "e1": RUNS},
        {"e0": GONE | {"started": NOW}, "e1": GONE | {"started": NOW}},
        {"e0": GONE, "e1": GONE, "e2": WAITS | {"native_state": "Q", "message": "waiting to be scheduled"}},
    ],
    ids=["it waits for another too", "they ran", "it waits no longer"],
)
def test_a_job_is_not_cancelled_while_the_records_before_it_may_be_late(seen):
    assert settled("(a || b) ; c", list(map(step, "abc")), **seen)["e2"].state == "pending"


def test_a_job_that_runs_is_not_blamed_for_a_control_job_that_was_deleted():
    jobs = [step("a", "", on("node failure", "restart")), step("b")]
    statuses = settled("a ; b", jobs, e0=RUNS, e0i0=REMOVED | {"reason": Reason.USER}, u0=REMOVED, e1=REMOVED)

    assert statuses["e1"].message == "a control job after e0 was removed"
