"""Nodes that stop, and jobs that outgrow their memory."""

import pytest

from jsdl_lrms import Reason, Resources, Spmd, State

from .support import CGROUPS, until_forgotten

SMALL = Resources(individual_physical_memory=64 * 2**20, wall_time=240)
GROW = "printf -v blanks %300000000s; sleep 200; exit"


@pytest.fixture
def restarting(cluster):
    yield
    cluster.compose("up", "--wait", "--no-deps", "n3")


def test_jobs_that_lose_a_node_have_failed_and_others_go_on(cluster, bench, restarting):
    def start(name, hosts):
        resources = Resources(candidate_hosts=hosts, total_resource_count=len(hosts))
        spmd = Spmd(variation="other", processes=len(hosts), processes_per_host=1)
        code = f'touch "{name}-$(hostname --short)"; until [[ -e go ]]; do sleep 0.2; done'
        id = bench.submit(bench.job(code, resources=resources, spmd=spmd))
        bench.until(lambda: all(bench.read(f"{name}-{host}") is not None for host in hosts))
        return id

    # The first loses the node that runs its script, and the second another.
    lost = [start("alone", ["n3"]), start("spread", ["n1", "n3"])]
    spared = start("spared", ["n2"])

    cluster.compose("kill", "n3")

    statuses = [bench.wait(id) for id in lost]
    assert [(each.state, each.reason) for each in statuses] == [(State.FAILED, Reason.NODE_FAILURE)] * 2
    bench.write("go")
    assert bench.wait(spared).state is State.FINISHED


@pytest.mark.skipif(not CGROUPS, reason="only with CGROUPS=1 are memory limits kept")
@pytest.mark.parametrize("is_forgotten", [False, True], ids=["remembered", "forgotten"])
def test_jobs_that_outgrow_their_memory_say_so(cluster, bench, is_forgotten):
    launches = [None, Spmd(variation="other", processes=2, processes_per_host=1)]
    ids = [bench.submit(bench.job(GROW, resources=SMALL, spmd=spmd)) for spmd in launches]
    if is_forgotten:
        until_forgotten(cluster)

    statuses = bench.client.wait(*ids, timeout=300)

    assert [(each.state, each.reason) for each in statuses] == [(State.FAILED, Reason.OUT_OF_MEMORY)] * 2
