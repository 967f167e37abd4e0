"""What a test can tell the fake cluster, and what a client then sees."""

import json
import subprocess
from dataclasses import replace

import pytest

from jsdl_lrms import (
    Application,
    Client,
    Event,
    Flow,
    Job,
    OutcomeUnknown,
    Reason,
    Refused,
    Resources,
    Spmd,
    State,
    TryLater,
    Unreachable,
    load,
)
from jsdl_lrms.testing import FakeCluster

from ..support import PROGRAMS, PROJECT, shell_job, until

JOB = Job(name="solve", application=Application(executable="no-such-solver"))
FAILURES = [reason for reason in Reason if reason not in ("user", "dependency", "event", "not-needed")]


@pytest.fixture
def fake(tmp_path):
    with FakeCluster(tmp_path / "fake") as cluster:
        yield cluster


@pytest.fixture
def client(fake):
    with fake.client() as client:
        yield client


def log(client, id, stream="stdout"):
    return b"".join(client.logs(id, stream=stream)).decode()


def test_a_job_moves_only_when_told_and_the_client_sees_it_at_once(fake, client):
    submission = client.submit(JOB)
    job, seen = fake.job(submission.id), []

    for step in (lambda: None, lambda: job.start(stdout="a"), lambda: job.finish(stdout="b", stderr="c")):
        step()
        seen += [(status.state, status.exit_code) for status in submission.status()]

    assert seen == [(State.PENDING, None), (State.RUNNING, None), (State.FINISHED, 0)]
    assert (log(client, submission.id), log(client, submission.id, "stderr")) == ("ab", "c")
    with pytest.raises(ValueError, match="is finished"):
        job.fail()


def test_it_shows_what_was_asked_and_grants_it(fake, client):
    spmd = Spmd(variation="MPI", processes=8, processes_per_host=2, threads=4)
    fake.finish_next()

    application = replace(JOB.application, spmd=spmd, arguments=["-v", "a\nb"], working_directory="/data")
    resources = Resources(individual_physical_memory=2**30, gpus_per_process=1)
    job = replace(JOB, application=application, resources=resources)
    (status,) = client.submit(job, queue="q", account="a", wall_time=90).wait(60)

    assert (status.state, status.nodes, status.processes, status.threads) == (State.FINISHED, 4, 8, 4)
    assert fake.job(status.native_id).request == {
        **{"name": "solve", "queue": "q", "account": "a", "wall_time": 90, "options": []},
        **{"nodes": 4, "processes": 8, "threads": 4, "cpus": 32, "memory": 2**32, "gpus": 8},
        **{"executable": "no-such-solver", "arguments": ["-v", "a\nb"], "directory": "/data"},
    }


@pytest.mark.parametrize("reason", FAILURES)
def test_a_job_fails_for_each_reason(fake, client, reason):
    fake.fail_next(reason, message="two\nlines")

    (status,) = client.submit(JOB).status()

    assert (status.state, status.reason, status.message) == (State.FAILED, reason, "two\nlines")


def test_scripted_answers_are_used_in_order_and_once(fake, client):
    fake.refuse_next("no such account")
    fake.refuse_next(for_now=True)
    fake.fail_next(exit_code=7)

    with pytest.raises(Refused, match="no such account"):
        client.submit(JOB)
    with pytest.raises(TryLater):
        client.submit(JOB)
    statuses = [client.submit(JOB).status()[0] for _ in range(2)]

    assert [(each.state, each.exit_code) for each in statuses] == [(State.FAILED, 7), (State.PENDING, None)]
    assert len(fake.jobs()) == 2


def test_a_lost_reply_and_a_repeated_key_make_one_job(fake, client):
    fake.lose_next_reply()
    client.submit(JOB, key="a")
    fake.lose_next_reply(queued=False)
    with pytest.raises(OutcomeUnknown):
        client.submit(JOB, key="b")
    assert len(fake.jobs()) == 1

    client.submit(JOB, key="a")
    client.submit(JOB, key="b")

    assert len(fake.jobs()) == 2


def test_an_outage_changes_nothing(fake, client):
    submission = client.submit(JOB)

    with fake.outage():
        for call in (submission.status, submission.cancel, lambda: client.submit(JOB)):
            with pytest.raises(Unreachable):
                call()
        fake.job(submission.id).start()

    assert [status.state for status in client.jobs()] == [State.RUNNING]


def test_a_job_that_vanishes_is_unknown_and_one_that_is_cancelled_is_cancelled(fake, client):
    lost, cancelled = client.submit(JOB), client.submit(JOB)
    for job in fake.jobs():
        job.start()

    fake.job(lost.id).vanish()
    cancelled.cancel()

    endings = [(status.state, status.reason) for status in client.status(lost.id, cancelled.id)]
    assert endings == [(State.UNKNOWN, None), (State.CANCELLED, Reason.USER)]


def test_members_of_a_sweep_end_one_by_one(fake, client):
    submission = client.submit(load(PROJECT / "examples/sweep.jsdl"))

    fake.job(submission.status()[1].native_id).finish(stdout="second")
    client.cancel(submission.jobs[2])

    assert [status.state for status in submission.status()] == [
        "pending",
        "finished",
        "cancelled",
        *["pending"] * 3,
    ]
    assert log(client, submission.jobs[1]) == "second"


def test_a_flow_keeps_its_order_and_stops_at_a_failure(fake, client):
    flow = Flow(jobs=[replace(JOB, name=name) for name in "abcd"], order="(a || b) ; c ; d")
    fake.finish_next()
    fake.finish_next()
    fake.fail_next()
    fake.finish_next()

    endings = [(status.name, status.state, status.reason) for status in client.submit(flow).wait(60)]

    assert endings[2:] == [("c", State.FAILED, Reason.EXIT_CODE), ("d", State.CANCELLED, Reason.DEPENDENCY)]


def test_a_cluster_that_runs_jobs_runs_a_flow_with_its_handler(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failing = replace(
        shell_job("exit 1", name="a"), events=[Event(messages=["process failure"], handlers=["b"])]
    )
    flow = Flow(
        jobs=[failing, shell_job("echo b >out", name="b"), shell_job("cat out", name="c")], order="a ; c"
    )
    with FakeCluster(tmp_path / "fake", run=True) as fake, fake.client() as client:
        statuses = client.submit(flow).wait(120)

        assert [status.name for status in statuses if status.state is not State.FINISHED] == ["a"]
        assert log(client, next(status.id for status in statuses if status.name == "c")) == "b\n"
        assert len(fake.jobs()) == len(statuses)


def test_another_process_sees_the_same_cluster(fake, client, monkeypatch):
    fake.fail_next("out-of-memory")
    id = client.submit(JOB).id
    monkeypatch.setenv("JSDL_LRMS_HOME", str(fake.home))

    done = subprocess.run([PROGRAMS / "jsdl", "status", "--json", id], capture_output=True, check=False)

    assert json.loads(done.stdout)["reason"] == "out-of-memory"


def test_a_cluster_that_runs_jobs_runs_sweeps_and_stops_what_is_left(tmp_path):
    with FakeCluster(tmp_path / "fake", run=True) as fake, fake.client() as client:
        sweep = client.submit(load(PROJECT / "examples/sweep.jsdl"))
        left = client.submit(shell_job("echo $$; exec sleep 600"))

        assert {status.state for status in sweep.wait(120)} == {State.FINISHED}
        assert log(client, sweep.jobs[5]) == "secant tolerance=0.3\n"
        process = tmp_path / "/proc" / until(lambda: log(client, left.id)).strip()
        assert process.exists()
    assert not process.exists()


def test_it_is_refused_outside_a_test():
    with pytest.raises(Refused, match="FakeCluster"):
        Client("fake").submit(JOB)


def test_no_job_fails_for_the_exit_code_0(jsdl_fake):
    with pytest.raises(ValueError, match="has finished"):
        jsdl_fake.fail_next(exit_code=0)


def test_code_that_names_a_real_back_end_does_not_get_past_the_fake(jsdl_fake):
    with pytest.raises(Refused, match="is a fake cluster, and not slurm"):
        Client("slurm").submit(JOB)


def test_a_client_with_a_profile_of_its_own_keeps_its_rules_and_reaches_the_fake(jsdl_fake):
    client = Client(site=PROJECT / "examples/portal/site.toml")
    client.submit(load(PROJECT / "examples/portal/factor.jsdl"))

    assert [job.request["wall_time"] for job in jsdl_fake.jobs()] == [900]
    with pytest.raises(Refused, match="only its own applications"):
        client.submit(JOB)


def test_each_job_writes_its_result_in_its_own_directory(fake, client):
    submissions = [client.submit(JOB, files={}), *client.submit_many([JOB, JOB], files={})]
    for number, job in enumerate(fake.jobs()):
        job.write("out/result", f"number {number}")
    results = [b"".join(client.fetch(each.id, "out/result")) for each in submissions]
    assert results == [b"number 0", b"number 1", b"number 2"]
