"""Where Slurm tracks processes by cgroup, its signals reach only the job script and srun's own tasks."""

import pytest

from jsdl_lrms import Reason, Resources, Spmd, State

LISTEN = """trap 'echo warned' USR1; trap 'echo told; exit 0' TERM
touch "started-${JSDL_RANK-0}"; while :; do sleep 0.2; done"""


@pytest.fixture(params=[1, 2], ids=["plain", "under srun"])
def processes(request):
    return request.param


def listening(bench, processes, **fields):
    spmd = Spmd(variation="other", processes=processes, processes_per_host=1) if processes > 1 else None
    return bench.job(LISTEN, spmd=spmd, **fields)


def test_each_process_is_warned_and_then_told_of_a_cancel(cluster, bench, processes):
    id = bench.submit(listening(bench, processes))
    bench.until(lambda: all(bench.read(f"started-{rank}") is not None for rank in range(processes)))

    cluster.run("login", "scancel", "--batch", "--signal=USR1", bench.client.status(id)[0].native_id)
    bench.until(lambda: bench.log(id).count("warned") >= processes)
    bench.client.cancel(id)

    assert bench.wait(id).state is State.CANCELLED
    assert bench.log(id).split() == ["warned"] * processes + ["told"] * processes


def test_each_process_is_told_of_the_time_limit(bench, processes):
    status = bench.run(listening(bench, processes, resources=Resources(wall_time=15)))

    assert (status.state, status.reason) == (State.FAILED, Reason.TIME_LIMIT)
    assert bench.log(status.id).split() == ["told"] * processes
