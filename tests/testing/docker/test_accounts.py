"""Accounts and their limits, enforced by Slurm."""

import pytest

from jsdl_lrms import Refused, Resources, State, TryLater

from .support import UNTIL_TOLD, charged


def test_a_job_is_charged_to_its_project(bench):
    job = bench.job('echo "$SLURM_JOB_ACCOUNT"')

    statuses = [bench.run(each) for each in (job, charged(job, "chemistry"))]

    assert [bench.log(status.id) for status in statuses] == ["physics\n", "chemistry\n"]


def test_a_full_account_says_try_later_and_the_same_key_then_runs_once(bench, account):
    name = account("MaxSubmitJobs=1")
    first = bench.submit(charged(bench.job(UNTIL_TOLD), name))
    job = charged(bench.job("echo ran >>runs"), name)

    with pytest.raises(TryLater, match="AssocMaxSubmitJobLimit"):
        bench.submit(job, "order")

    bench.write("go")
    bench.wait(first)
    assert bench.wait(bench.submit(job, "order")).state is State.FINISHED
    assert bench.read("runs") == "ran\n"


@pytest.mark.parametrize(
    ("project", "qos", "words"), [("biology", None, "Invalid account"), ("physics", "gold", "Invalid qos")]
)
def test_what_the_user_may_not_use_is_refused_for_good(bench, project, qos, words):
    with pytest.raises(Refused, match=words) as caught:
        bench.submit(charged(bench.job("true", resources=Resources(qos=qos)), project))

    assert not isinstance(caught.value, TryLater)
    assert bench.client.jobs() == []


def test_a_job_above_a_limit_that_denies_is_refused_for_good(bench, strict_qos):
    qos, account = strict_qos
    job = charged(bench.job("true", resources=Resources(wall_time=600, qos=qos)), account)

    with pytest.raises(Refused, match="QOSMaxWallDurationPerJobLimit") as caught:
        bench.submit(job)

    assert not isinstance(caught.value, TryLater)


def test_a_job_above_a_limit_that_only_holds_back_says_that_it_can_never_start(bench, account):
    id = bench.submit(charged(bench.job("true", resources=Resources(wall_time=600)), account("MaxWall=1")))

    bench.until(lambda: "AssocMaxWallDurationPerJobLimit" in bench.client.status(id)[0].message)

    (status,) = bench.client.status(id)
    assert status.state is State.PENDING
    assert "can never start" in status.message
