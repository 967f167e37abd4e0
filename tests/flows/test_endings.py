"""What is made of a flow whose jobs or gates were deleted behind its back."""

from datetime import UTC, datetime

import pytest

from jsdl_lrms import Reason, State, Status
from jsdl_lrms.backends.pbs.backend import Pbs
from jsdl_lrms.flows.endings import settle
from jsdl_lrms.flows.planning import Member, make_graph
from jsdl_lrms.model.rules import rules_of

from .support import on, step

NOW = datetime.now(UTC)
GONE = {"state": State.UNKNOWN}
WAITS = {"state": State.PENDING, "native_state": "H", "message": "waiting for another job"}
RUNS = {"state": State.RUNNING, "native_state": "R", "started": NOW}
REMOVED = {"state": State.CANCELLED, "reason": Reason.DEPENDENCY, "native_state": "F"}


def settled(order, jobs, **seen):
    """Nodes that are not named wait for another."""
    graph = make_graph(None, order, [Member(job.name, rules_of(job)) for job in jobs], Pbs.capabilities)
    common = {"submission": "flow", "native_id": "1.head", "submitted": NOW}
    statuses = {
        node.key: Status(id=node.key, name=node.key, **common, **seen.get(node.key, WAITS))
        for node in graph.nodes
        if node.has_status
    }
    return settle(graph, statuses, (), ())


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


def test_a_job_that_runs_is_not_blamed_for_a_gate_that_was_deleted():
    jobs = [step("a", "", on("node failure", "restart")), step("b")]
    statuses = settled("a ; b", jobs, e0=RUNS, e0i0=REMOVED | {"reason": Reason.USER}, u0=REMOVED, e1=REMOVED)

    assert statuses["e1"].message == "a gate job after e0 was removed"
