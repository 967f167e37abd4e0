"""Arrays, resizing, signals and refusals, by each interface."""

import pytest

from jsdl_lrms import (
    ExecutionTimes,
    Flow,
    Interval,
    Range,
    Reason,
    Refused,
    Resources,
    Spmd,
    State,
    TryLater,
    Unreachable,
    loads,
)
from jsdl_lrms.model.tracking import NativeId
from jsdl_lrms.testing import Sandbox

from ...compile.sweeps.support import counting
from ...support import shell_job, until
from .support import LATER, Paths, waiting_job

POSTPONED = f"<lrms:SchedulerOption>{LATER}</lrms:SchedulerOption>"


def states(submission):
    return [status.state for status in submission.status()]


def test_a_sweep_is_one_array_whose_members_end_their_own_ways(client):
    submission = client.submit(loads(counting("echo $0; exit $0", 3)))

    statuses = submission.wait(120)

    assert [(status.state, status.exit_code) for status in statuses] == [
        ("finished", 0),
        ("failed", 1),
        ("failed", 2),
    ]
    assert len({status.native_id.partition("_")[0] for status in statuses}) == 1
    assert b"".join(client.logs(submission.id)) == b"0\n1\n2\n"


def test_an_array_is_held_released_and_cancelled_whole_or_in_part(paths, client):
    submission = client.submit(loads(counting("true", 4, resources=POSTPONED)))

    client.hold(submission.id)
    assert states(submission) == [State.HELD] * 4
    client.release(submission.id)
    client.cancel(submission.jobs[0], submission.jobs[2])
    assert states(submission) == [State.CANCELLED, State.PENDING] * 2
    submission.cancel()

    assert {status.state for status in submission.wait(120)} == {State.CANCELLED}
    assert paths.queued() == []


def test_one_member_is_held_alone_or_not_at_all(paths, client, interface):
    submission = client.submit(loads(counting("true", 3, resources=POSTPONED)))

    if interface == "rest" and paths.release > (23, 2):
        with pytest.raises(Refused, match="only all together"):
            client.hold(submission.jobs[1])
        assert states(submission) == [State.PENDING] * 3
    else:
        client.hold(submission.jobs[1])
        assert states(submission) == [State.PENDING, State.HELD, State.PENDING]


def test_members_beyond_the_end_of_a_list_that_is_cut_short_are_not_lost(paths, client):
    submission = client.submit(loads(counting("true", 100, resources=POSTPONED)))
    gone = [1, 4, 9, 11, 16, 20, 23, 27, 32, 35, 41, 44, 50, 53, 57, 62, 66]
    client.cancel(*(submission.jobs[index] for index in gone))

    assert {state for index, state in enumerate(states(submission)) if index not in gone} == {State.PENDING}
    submission.cancel()
    assert set(states(submission)) == {State.CANCELLED}
    assert paths.queued() == []


def test_a_running_member_is_cancelled_alone(paths, client):
    submission = client.submit(loads(counting("touch started-$0; sleep 600", 2)))
    until(lambda: len(list(paths.home.glob("started-*"))) == 2)

    # The last member to start has the array's own id.
    client.cancel(submission.jobs[1])

    assert client.wait(submission.jobs[1], timeout=120)[0].state is State.CANCELLED
    assert states(submission) == [State.RUNNING, State.CANCELLED]


def test_an_array_that_has_partly_started_is_held_and_cancelled(paths, client):
    whole_nodes = "<ExclusiveExecution>true</ExclusiveExecution>"
    submission = client.submit(loads(counting("touch started-$0; sleep 600", 6, resources=whole_nodes)))
    until(lambda: len(list(paths.home.glob("started-*"))) == 4)

    client.hold(submission.id)
    assert states(submission) == [State.RUNNING] * 4 + [State.HELD] * 2
    client.release(submission.id)
    assert states(submission) == [State.RUNNING] * 4 + [State.PENDING] * 2
    submission.cancel()

    assert {status.state for status in submission.wait(120)} == {State.CANCELLED}
    assert len(list(paths.home.glob("started-*"))) == 4


def test_a_flow_runs_in_order_and_stops_at_a_failure(paths, client):
    codes = {"a": "echo a >> ran", "b": "echo b >> ran", "c": "cat ran > seen; exit 1", "d": "touch d"}
    flow = Flow(jobs=[shell_job(code, name=name) for name, code in codes.items()], order="(a || b) ; c ; d")

    statuses = client.submit(flow).wait(180)

    assert [(status.state, status.reason) for status in statuses] == [
        *[(State.FINISHED, None)] * 2,
        (State.FAILED, Reason.EXIT_CODE),
        (State.CANCELLED, Reason.DEPENDENCY),
    ]
    assert sorted((paths.home / "seen").read_text().split()) == ["a", "b"]


def test_a_documents_times_reach_slurm(paths, client):
    times = ExecutionTimes(optimal=300, preferred=600, worst=1200)
    job = shell_job(
        "true", Resources(scheduler_options=["--begin=now+600"], execution_times=times, deadline=7200)
    )
    submissions = [by.submit(job, time_policy="backfill") for by in (client, paths.client("commands"))]

    natively, by_sbatch = (paths.shown(each.status()[0].native_id) for each in submissions)

    assert (natively["TimeLimit"], natively["TimeMin"]) == (by_sbatch["TimeLimit"], by_sbatch["TimeMin"])
    assert "N/A" not in (natively["TimeMin"], natively["Deadline"])


def test_a_waiting_job_is_resized(paths):
    client = paths.client("rest")
    resources = Resources(scheduler_options=[LATER], total_resource_count=Range([Interval(2, 4)]))
    submission = client.submit(
        shell_job("true", resources, spmd=Spmd(variation="other", processes_per_host=1))
    )

    client.resize(submission.id, nodes=3)

    assert paths.shown(submission.status()[0].native_id)["NumNodes"] == "3-3"


def test_a_signal_reaches_the_processes_and_not_the_script(paths, client, interface):
    code = "trap 'echo told; exit 0' USR1; touch ready; while :; do sleep 1; done"
    submission = client.submit(shell_job(code, spmd=Spmd(variation="other", processes=1)))
    until((paths.home / "ready").exists)
    backend, native = client.backend, NativeId(submission.status()[0].native_id)

    if interface == "rest" and paths.release < (23, 11):
        with pytest.raises(Refused, match="job script too"):
            backend.signal(native, "USR1")
    else:
        backend.signal(native, "USR1")
        assert submission.wait(120)[0].state is State.FINISHED
        assert b"".join(client.logs(submission.id)) == b"told\n"


def test_slurms_refusal_is_passed_on_and_leaves_nothing(paths, client):
    with pytest.raises(Refused, match=r"(?i)invalid partition"):
        client.submit(waiting_job(), queue="absent", key="k")

    assert client.jobs() == []
    assert client.submit(waiting_job(), key="k").status()[0].state is State.PENDING


def test_a_batch_is_packed_into_an_array(paths, client):
    submissions = client.submit_many([shell_job(f"exit {code}") for code in range(3)])

    statuses = client.wait(*(each.id for each in submissions), timeout=120)

    assert [status.exit_code for status in statuses] == [0, 1, 2]


def test_a_controller_that_is_down_changes_no_state(paths, client):
    submission = client.submit(waiting_job())
    paths.sandbox.stop_daemon("slurmctld")
    try:
        for call in (submission.status, lambda: client.submit(waiting_job())):
            with pytest.raises(Unreachable):
                call()
    finally:
        paths.sandbox.start_daemon("slurmctld")

    assert [status.state for status in client.jobs()] == [State.PENDING]


def test_a_full_queue_is_worth_another_try(paths, interface, monkeypatch):
    with (
        Sandbox.start(cpus=[1], rest=True, settings=["MaxJobCount=2"]) as small,
        Paths(small, paths.home) as ways,
    ):
        monkeypatch.setenv("SLURM_CONF", small.environment["SLURM_CONF"])
        monkeypatch.setenv("SLURM_JWT", small.token())
        client = ways.client(interface)

        with pytest.raises(TryLater):
            list(map(client.submit, [waiting_job()] * 3))

        assert len(client.jobs()) == len(ways.queued()) > 0


def test_slurmrestd_cannot_check_a_job(paths):
    with pytest.raises(Refused, match="cannot check"):
        paths.client("rest").check(waiting_job())
    assert paths.queued() == []
