"""A Slurm that hides its nodes, and whose filter demands and rewrites options."""

import json
import tomllib

import pytest

from jsdl_lrms import Range, Resources, Spmd
from jsdl_lrms.testing import Sandbox

from ....requirements import require
from ....support import shell_job
from ..support import shown


@pytest.fixture(scope="module")
def sandbox():
    require("sbatch", "slurmctld", "slurmd", "munged", "slurmrestd")
    with Sandbox.start(rest=True, presets=["private-data", "submit-filter"]) as running:
        yield running


@pytest.fixture
def user(user, sandbox):
    user.environment["JSDL_LRMS_SITE"] = str(sandbox.site)
    return user


def test_a_range_is_planned_though_the_nodes_are_hidden(user):
    resources = Resources(total_cpu_count=Range.between(8, 32))
    job = shell_job("true", resources, spmd=Spmd(variation="other"))

    assert "expects" in json.loads(user.jsdl("explain", "--check", "--json", user.save(job)).stdout)["check"]
    status = user.outcome(job)
    assert status["state"] == "finished"
    assert 8 <= status["processes"] <= 32


def test_one_of_the_candidate_hosts_is_chosen_though_the_nodes_are_hidden(user):
    status = user.outcome(shell_job("echo $SLURM_JOB_NODELIST", Resources(candidate_hosts=["n3", "n4"])))

    assert status["stdout"] in ("n3\n", "n4\n")


def test_slurmrestd_plans_a_range_though_the_nodes_are_hidden(sandbox, user):
    token = {"SLURM_JWT": sandbox.token(user.account.pw_name)}
    job = user.save(
        shell_job("true", Resources(total_cpu_count=Range.between(8, 32)), spmd=Spmd(variation="other"))
    )

    script = user.jsdl("submit", "--dry-run", "--site", sandbox.folder / "rest.toml", job, env=token)

    assert ("--nodes=4\n" in script.stdout, script.stderr) == (True, "")


def test_a_draft_has_the_queues_though_the_nodes_are_hidden(user):
    assert tomllib.loads(user.jsdl("site", "init", "-").stdout)["queues"]["short"]["max_wall_time"] == "10m"


def test_a_profile_gives_the_node_count_and_the_comment_that_a_filter_demands(user):
    status = user.outcome(shell_job("true", spmd=Spmd(variation="other", processes=3)))

    assert (status["state"], status["native_state"]) == ("finished", "COMPLETED")
    assert shown(user, status["native_id"])["Comment"] == "project=demo"
