"""Jobs on a real PBS that lose a host as they run."""

from dataclasses import replace

import pytest

from jsdl_lrms import Resources, Spmd

from ...compile.flows.support import endings, flow, on, ran
from ...compile.sweeps.support import counting, states, statuses
from ...compile.workers.support import study
from ...support import exact, shell_job, until
from .live import HOST_SWITCH, ON_SITE, hosts, needs_chunks, until_go

pytestmark = [
    needs_chunks,
    pytest.mark.skipif(not HOST_SWITCH, reason="needs a way to stop a host: set JSDL_TEST_PBS_HOST_SWITCH"),
]


@pytest.fixture
def pair(user):
    """Two hosts. The second may be switched off, and is back afterwards."""
    nodes = hosts(user)
    *_, first, last = nodes
    yield [nodes[name]["resources_available"]["host"] for name in (first, last)]
    user.run(HOST_SWITCH, "on", last)
    until(lambda: hosts(user)[last]["state"] == "free", 300, pause=1)


def on_both(pair, variation):
    resources = Resources(candidate_hosts=pair, total_resource_count=2)
    spmd = Spmd(variation=variation, processes=2, processes_per_host=1)
    return shell_job(f"cd; {until_go()}", resources, spmd=spmd)


def lose(user, host, ranks):
    until(lambda: len(list(user.home.glob("started-*"))) == ranks)
    user.run(HOST_SWITCH, "off", host)
    until(lambda: any("down" in node["state"] for node in hosts(user).values()), 300, pause=1)


def ending(user, id):
    status = until(lambda: (status := user.status(id))["ended"] and status, 600, pause=1)
    return status["state"], status["reason"]


@pytest.mark.parametrize("variation", ["OpenMPI", "MPICH", "other"])
def test_a_job_that_loses_its_second_host_has_a_node_failure(user, pair, variation):
    id = user.submit(on_both(pair, variation), *ON_SITE)

    lose(user, pair[1], ranks=2)
    # The process that is left succeeds.
    user.write("go", "")

    assert ending(user, id) == ("failed", "node-failure")


def test_its_handler_for_a_node_failure_runs(user, pair):
    job = replace(on_both(pair, "OpenMPI"), name="a", events=[on("node failure", "b")])
    id = user.submit(flow("a ; c", job, "b", "c"), *ON_SITE)

    lose(user, pair[1], ranks=2)

    assert endings(user, id, expect=None) == {"a": "node-failure", "b": "finished", "c": "finished"}
    assert ran(user) == ["b", "c"]


@pytest.mark.parametrize("count", [1, 2], ids=["its only host", "its second host"])
def test_a_member_that_loses_a_host_has_a_node_failure_and_does_not_run_again(user, pair, count):
    names = "".join(f"<HostName>{name}</HostName>" for name in pair[-count:])
    resources = f"<CandidateHosts>{names}</CandidateHosts>{exact('TotalResourceCount', count)}"
    code = 'cd; echo "$0" >>ran; : >"started-$0"; sleep 900'
    id = user.submit(counting(code, 2, resources=resources), *ON_SITE)

    lose(user, pair[1], ranks=2)
    until(lambda: states(user, id) == ["pending"] * 2, 600, pause=1)
    user.run(HOST_SWITCH, "on", pair[1])

    assert [each["reason"] for each in statuses(user, "wait", id)] == ["node-failure"] * 2
    assert sorted(ran(user)) == ["0", "1"]


def test_a_worker_that_loses_its_host_loses_only_the_member_that_it_ran(user, pair):
    code = 'cd; echo "$0" >>ran; : >"started-$0"; [ "$0" != 0 ] || sleep 900'
    id = user.submit(study(code, 3, Resources(candidate_hosts=pair[1:])), *ON_SITE, "--workers", 1)

    lose(user, pair[1], ranks=1)
    until(lambda: states(user, id)[0] == "failed", 600, pause=1)
    user.run(HOST_SWITCH, "on", pair[1])

    assert [each["reason"] for each in statuses(user, "wait", id)] == ["node-failure", None, None]
    assert ran(user) == ["0", "1", "2"]
