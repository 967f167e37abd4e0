"""A Slurm that ends jobs by itself: for a prolog that fails, or for a job of higher priority."""

from dataclasses import replace

import pytest

from jsdl_lrms import Event, Resources
from jsdl_lrms.testing import Preset, Sandbox

from ....requirements import require
from ....support import shell_job, until
from ....testing.sandbox.support import slurm
from ..support import await_output, queue, shown

FILTER = """\
function slurm_job_submit(job, partitions, uid)
    if job.partition == "gpu" and not job.tres_per_node then return slurm.ERROR end
    if job.name == "forced" then job.requeue = 1 end
    return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end
"""
# For a user with the file no-log, slurmd cannot tell of the failure in the log, as newer ones do not.
PROLOG = """#!/bin/sh
{folder}/prolog && exit
cd "$SLURM_JOB_WORK_DIR" && [ -e ../../../no-log ] &&
    /usr/bin/install -m 444 /dev/null "scheduler-$SLURM_JOB_ID.log"
exit 1
"""
HABITS = Preset(
    settings=["JobSubmitPlugins=lua", "PartitionName=gpu Nodes=n[2-4]", "Prolog={folder}/own-prolog"],
    files={"job_submit.lua": FILTER, "own-prolog": PROLOG},
)
RESTARTS = [Event(messages=["node failure"], handlers=["restart"])]


@pytest.fixture(scope="module")
def sandbox():
    require("sbatch", "slurmctld", "slurmd", "munged")
    with Sandbox.start(gpus=1, presets=["failing-prolog", "preemption", HABITS]) as running:
        yield running


@pytest.fixture
def broken_node(sandbox):
    """n1 takes the next job, and fails its prolog."""
    if "drain" in slurm(sandbox, "sinfo", "--noheader", "--nodes=n1", "--format=%T"):
        slurm(sandbox, "scontrol", "update", "nodename=n1", "state=resume")
    until(lambda: slurm(sandbox, "sinfo", "-h", "-p", "main", "--nodes=n1", "--format=%T") == "idle\n")


def test_a_prolog_that_fails_is_a_node_failure(user, broken_node):
    status = user.outcome(shell_job("true", Resources(candidate_hosts=["n1"])))

    assert (status["state"], status["reason"]) == ("failed", "node-failure")
    assert "Error running slurm prolog" in status["message"]


@pytest.mark.parametrize(
    ("why", "ending"), [("Prolog error", ("failed", "node-failure")), ("fan", ("cancelled", None))]
)
def test_with_no_log_only_the_nodes_reason_tells_that_a_prolog_failed(
    user, sandbox, broken_node, why, ending
):
    user.write("no-log", "")
    site = ("--site", user.write("site.toml", "file_lag = 0"))
    id = user.submit(shell_job("true", Resources(candidate_hosts=["n1"])), *site)
    until(lambda: "Prolog error" in user.run("sinfo", "--list-reasons").stdout)
    if why != "Prolog error":
        slurm(sandbox, "scontrol", "update", "nodename=n1", "state=drain", f"reason={why}")

    status = user.wait(id)

    assert (status["state"], status["reason"]) == ending
    assert ("Prolog error on n1" in status["message"]) == (why == "Prolog error")


@pytest.mark.parametrize("flag", ["log", "no-log"])
def test_a_handler_for_node_failures_runs_after_a_prolog_failed(user, broken_node, flag):
    user.write(flag, "")

    status = user.wait(user.submit(replace(shell_job("true"), events=RESTARTS)))

    assert status["state"] == "finished"
    assert "Prolog error" in user.run("sinfo", "--list-reasons").stdout


def test_a_job_that_is_requeued_against_its_will_is_preempted(user):
    on_n2 = Resources(candidate_hosts=["n2"], exclusive_execution=True)
    id = user.submit(shell_job("echo ready; sleep 170", on_n2, name="forced"))
    await_output(user, id, "ready")
    native = user.status(id)["native_id"]

    user.run("sbatch", "--wait", "--partition=urgent", "--nodelist=n2", "--exclusive", "--wrap=true")
    until(lambda: queue(user) == [f"{native} PENDING"])
    # Slurm would wait two minutes.
    user.run("scontrol", "update", f"JobId={native}", "StartTime=now")

    status = user.wait(id)
    assert (status["state"], status["reason"]) == ("failed", "preempted")
    assert shown(user, native)["Restarts"] == "1"


def test_control_jobs_get_a_gpu_where_a_filter_demands_one(user):
    job = replace(shell_job("true", Resources(queue="gpu", individual_gpu_count=1)), events=RESTARTS)

    assert user.wait(user.submit(job))["state"] == "finished"
