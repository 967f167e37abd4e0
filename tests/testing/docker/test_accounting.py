"""Endings that only sacct still knows."""

import pytest

from jsdl_lrms import Client, Reason, State, loads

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
def test_while_accounting_is_down_only_a_record_tells_an_ending(cluster, bench, restarting, service):
    ran, deleted = (bench.submit(bench.job("true", resources=each)) for each in (None, POSTPONED))
    cluster.run("login", "scancel", bench.client.status(deleted)[0].native_id)
    until_forgotten(cluster)
    cluster.compose("stop", service)

    assert ending(bench.client.status(ran)[0]) == (State.FINISHED, None, 0)
    assert not bench.client.status(deleted)[0].ended

    cluster.compose("start", service)
    # A client does not ask again for minutes where accounting has not answered.
    with Client(site=cluster.site) as client:
        until(lambda: client.status(deleted)[0].state is State.CANCELLED, PATIENCE)
