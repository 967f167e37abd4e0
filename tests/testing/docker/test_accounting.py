"""Endings that only sacct still knows."""

import pytest

from jsdl_lrms import Reason, State, loads

from ...compile.sweeps.support import counting
from ...support import until
from .support import PATIENCE, POSTPONED, ending, until_forgotten


def test_endings_outlast_the_controllers_memory(cluster, bench):
    ids = [bench.submit(bench.job(code)) for code in ("true", "exit 3")]
    # It never runs, so it leaves no record and no log.
    ids.append(bench.submit(bench.job("true", resources=POSTPONED)))
    cluster.run("login", "scancel", bench.client.status(ids[-1])[0].native_id)
    until_forgotten(cluster)

    statuses = [bench.wait(id) for id in ids]

    assert [(*ending(status), status.native_state) for status in statuses] == [
        (State.FINISHED, None, 0, "COMPLETED"),
        (State.FAILED, Reason.EXIT_CODE, 3, "FAILED"),
        (State.CANCELLED, Reason.USER, None, "CANCELLED by 0"),
    ]
    assert [status.started is None for status in statuses] == [False, False, True]


def test_an_arrays_endings_outlast_it_too(cluster, bench):
    # Each member takes a node. The first two end; of the others three run, and three never start.
    code = f'(( $0 < 2 )) && exit "$0"; touch {bench.folder}/"$0"; sleep 600'
    sweep = loads(counting(code, 8, resources="<ExclusiveExecution>true</ExclusiveExecution>"))
    id = bench.client.submit(sweep).id
    bench.until(lambda: all(bench.read(name) is not None for name in "234"))
    (array,) = set(cluster.run("login", "squeue", "--noheader", "--format=%F").split())
    cluster.run("login", "scancel", "--state=PENDING", array)
    cluster.run("login", "scancel", array)
    until_forgotten(cluster)

    statuses = bench.client.wait(id, timeout=PATIENCE)

    assert [status.native_id for status in statuses] == [f"{array}_{index}" for index in range(8)]
    assert [(status.state, status.reason, status.native_state) for status in statuses] == [
        (State.FINISHED, None, "COMPLETED"),
        (State.FAILED, Reason.EXIT_CODE, "FAILED"),
        *[(State.CANCELLED, Reason.USER, "CANCELLED by 0")] * 6,
    ]
    assert [status.started is None for status in statuses] == [False] * 5 + [True] * 3


@pytest.fixture
def restarting(cluster):
    yield
    cluster.compose("up", "--wait", "--no-deps", "database", "accounting")


@pytest.mark.parametrize("service", ["accounting", "database"])
def test_no_ending_is_drawn_while_accounting_is_down(cluster, bench, restarting, service):
    id = bench.submit(bench.job("true"))
    until_forgotten(cluster)
    cluster.compose("stop", service)

    (status,) = bench.client.status(id)

    assert status.state is State.UNKNOWN
    assert "accounting does not answer" in status.message
    cluster.compose("start", service)
    until(lambda: bench.client.status(id)[0].native_state == "COMPLETED", PATIENCE)
    assert ending(bench.wait(id)) == (State.FINISHED, None, 0)
