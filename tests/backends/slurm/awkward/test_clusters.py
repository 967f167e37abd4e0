"""Sites with two clusters, apart or as a federation."""

import json

import pytest

from jsdl_lrms import Resources
from jsdl_lrms.testing import Sandbox

from ....requirements import require
from ....support import User, shell_job, until
from ....testing.sandbox.support import slurm
from ..support import output, site, unwrap, wrap

WHERE = shell_job("scontrol show hostnames $SLURM_JOB_NODELIST")
LATER = shell_job("true", Resources(scheduler_options=["--begin=now+1hour"]))


@pytest.fixture(scope="module")
def sandbox():
    require("sbatch", "slurmctld", "slurmd", "munged", "slurmdbd", "mariadbd")
    with Sandbox.start(cpus=[2], second_cluster=True) as running:
        yield running


@pytest.fixture
def user(sandbox, home):
    someone = User(home, sandbox.environment)
    yield someone
    for cluster in ("sandbox", "beta"):
        someone.run("scancel", "--me", f"--clusters={cluster}")
    until(lambda: not queued(someone))


def queued(user):
    rows = user.run("squeue", "--me", "--clusters=sandbox,beta", "--noheader", "--Format=Cluster").stdout
    return [row.strip() for row in rows.splitlines() if not row.startswith("CLUSTER")]


def test_nodes_are_looked_up_on_the_cluster_that_the_profile_names(user):
    job = shell_job("echo $SLURMD_NODENAME", Resources(candidate_hosts=["b2", "n1"]))

    assert user.outcome(job, *site(user, 'directives = ["--clusters=beta"]'))["stdout"] == "b2\n"


def test_a_key_finds_a_job_on_another_cluster_though_the_reply_was_lost(user):
    profile = site(user, 'directives = ["--clusters=beta"]')
    wrap(user, "sbatch", '"$real" "$@" >/dev/null')
    first = user.submit(LATER, "--key", "k", *profile)
    unwrap(user, "sbatch")

    assert user.submit(LATER, "--key", "k", *profile) == first
    assert queued(user) == ["beta"]
    assert json.loads(user.jsdl("cancel", "--json", first).stdout)["state"] == "cancelled"
    assert queued(user) == []


@pytest.mark.parametrize("named", ["sandbox,beta", "all"])
def test_slurm_may_choose_among_clusters(user, named):
    user.environment["SLURM_CLUSTERS"] = named
    first = user.submit(shell_job("scontrol show hostnames; until [[ -e go ]]; do sleep 0.1; done"))
    second = user.submit(WHERE, "--after", first)
    user.write("go", "")

    assert user.wait(second)["state"] == "finished"
    assert output(user, first)[0] == output(user, second)[0]


def test_a_job_cannot_wait_for_one_on_another_cluster(user):
    first = user.submit(LATER)
    elsewhere = user.save(shell_job("true", Resources(scheduler_options=["--clusters=beta"])))

    assert "another cluster" in user.jsdl("submit", "--after", first, elsewhere, expect=2).stderr


def test_a_job_that_a_sibling_runs_is_followed_there(sandbox, user):
    slurm(sandbox, "sacctmgr", "--immediate", "add", "federation", "both", "clusters=sandbox,beta")
    until(lambda: "Sibling:" in slurm(sandbox, "scontrol", "show", "federation"))
    # Only beta's nodes are so large.
    job = shell_job("until [[ -e go ]]; do sleep 0.1; done; exit 3", Resources(individual_cpu_count=4))
    id = user.submit(job)

    until(lambda: user.status(id)["state"] == "running")
    user.write("go", "")

    status = user.wait(id)
    assert (status["state"], status["exit_code"]) == ("failed", 3)

    # Slurm would start a job that is released while it waits for another on both clusters.
    follower = user.status(user.submit(WHERE, "--after", user.submit(LATER)))
    viable = user.run("squeue", "--noheader", f"--jobs={follower['native_id']}", "--Format=SiblingsViable")
    assert viable.stdout.split() == ["sandbox"]
