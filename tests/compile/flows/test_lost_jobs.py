"""Handlers for events that kill the job's script, on a Slurm whose nodes really go."""

import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from jsdl_lrms import Sweep
from jsdl_lrms.testing import Sandbox

from ...backends.slurm.support import queue, wrap
from ...requirements import require
from ...support import User, until
from .support import endings, flow, has_started, members, on, ran, statuses, step

SETTINGS = [
    "SlurmdTimeout=30",
    "ReturnToService=0",
    "PreemptType=preempt/partition_prio",
    "PreemptMode=CANCEL",
    "JobAcctGatherType=jobacct_gather/linux",
    "JobAcctGatherFrequency=task=1",
    "JobAcctGatherParams=OverMemoryKill",
    "PartitionName=main Nodes=n1 Default=YES",
    "PartitionName=doomed Nodes=n2",
    "PartitionName=low Nodes=n3",
    "PartitionName=urgent Nodes=n3 PriorityTier=10",
    "PartitionName=frail Nodes=n4,n5",
    "PartitionName=brittle Nodes=n6,n7",
    "PartitionName=shaky Nodes=n8,n9",
]
FOR_EVER = "while :; do sleep 1; done"


@pytest.fixture(scope="module")
def cluster():
    require("sbatch", "slurmctld", "slurmd", "munged")
    with Sandbox.start(cpus=(8, *[1] * 8), settings=SETTINGS) as running:
        yield running


@pytest.fixture
def user(cluster, public_folder):
    someone = User(Path(tempfile.mkdtemp(dir=public_folder)), cluster.environment)
    someone.site = ("--site", someone.write("site.toml", 'backend = "slurm"\n[defaults]\nqueue = "main"\n'))
    yield someone
    someone.run("scancel", "--me")


def unattended(user):
    until(lambda: not queue(user), timeout=300, pause=0.5)


def forget(user):
    """As the controller does a few minutes after a job's end."""
    wrap(user, "squeue", "exit 0")


def take_down(cluster, node):
    down = [shutil.which("scontrol"), "update", f"NodeName={node}", "State=DOWN", "Reason=broken"]
    subprocess.run(down, env=cluster.environment, check=True)


def preempt(user):
    user.run("sbatch", "--partition=urgent", "--wrap=true")


def test_the_handler_runs_when_the_slurmd_under_a_job_is_killed(cluster, user):
    victim = step("victim", FOR_EVER, on("hardware failure", "rescue"), queue="doomed")
    id = user.submit(flow("victim ; next", victim, "rescue", "next"), *user.site)
    has_started(user, "victim")
    cluster.stop_daemon("n2")
    unattended(user)
    forget(user)

    assert endings(user, id, 0) == {"victim": "node-failure", "rescue": "finished", "next": "finished"}
    assert ran(user) == ["victim", "rescue", "next"]
    lost = statuses(user, "status", id)["victim"]
    assert lost["replaced_by"] == "rescue"
    assert "node failure" in [each["text"] for each in lost["history"]]
    (row,) = (line for line in user.jsdl("list").stdout.splitlines() if line.startswith(id))
    assert "2 finished, 1 failed" in row


def test_a_job_that_is_alone_is_restarted_on_another_node_and_keeps_its_output(cluster, user):
    code = f'echo "on $SLURMD_NODENAME"; echo up >>ran; (($(grep -cx up ran) > 1)) || {FOR_EVER}'
    job = step("lone", code, on("node failure", "restart"), queue="frail")
    id = user.submit(replace(job, application=replace(job.application, output="out")), *user.site)
    has_started(user, "up")
    first = (user.home / "out").read_text().split()[1]
    take_down(cluster, first)
    status = user.wait(id)
    unattended(user)

    assert (status["id"], status["state"], status["attempt"]) == (id, "finished", 2)
    assert sorted(user.jsdl("logs", id).stdout.splitlines()) == ["on n4", "on n5"]


def test_only_the_member_that_loses_its_node_is_restarted(cluster, user):
    lost = f"echo $SLURMD_NODENAME >node; echo up >>ran; {FOR_EVER}"
    code = f"echo member-{{index}} >>ran; [[ {{index}} != 1 || -e node ]] || {{ {lost}; }}"
    sweep = Sweep(step("sweep", code, on("node failure", "restart"), queue="brittle"), range(4))
    id = user.submit(flow("sweep ; next", sweep, "next"), *user.site)
    has_started(user, "up")
    take_down(cluster, (user.home / "node").read_text().strip())
    unattended(user)

    assert members(user, id) == ["finished"] * 5
    assert [ran(user).count(f"member-{index}") for index in range(4)] == [1, 2, 1, 1]
    assert (ran(user)[-1], user.status(f"{id}.0.1")["attempt"]) == ("next", 2)


def test_a_worker_that_loses_its_node_loses_only_the_member_that_it_ran(cluster, user):
    lost = f"echo $SLURMD_NODENAME >node; echo up >>ran; {FOR_EVER}"
    code = f"echo member-{{index}} >>ran; [[ {{index}} != 1 ]] || {{ {lost}; }}"
    sweep = Sweep(step("sweep", code, queue="shaky"), range(4))
    id = user.submit(flow("sweep ;; next", sweep, "next"), *user.site, "--workers", 1)
    has_started(user, "up")
    node = (user.home / "node").read_text().strip()
    cluster.stop_daemon(node)
    take_down(cluster, node)
    until(lambda: user.status(f"{id}.0.1")["state"] == "failed")
    # Slurm would wait for two minutes.
    again = "scontrol", "update", f"JobId={user.status(f'{id}.0.1')['native_id']}", "StartTime=now"
    until(lambda: user.run(*again, expect=None).returncode == 0)

    assert members(user, id) == ["finished", "node-failure", *["finished"] * 3]
    assert [each for each in ran(user) if each not in ("up", "sweep")] == [
        *(f"member-{index}" for index in range(4)),
        "next",
    ]


def test_restarts_are_bounded_and_then_the_next_rule_has_its_turn(user):
    rules = [on("preempted", "restart", conditions=["attempt < 2"]), on("preempted", "elsewhere")]
    id = user.submit(
        flow("low ; next", step("low", FOR_EVER, *rules, queue="low"), "elsewhere", "next"), *user.site
    )
    for attempt in (1, 2):
        has_started(user, "low", attempt)
        preempt(user)
    unattended(user)

    assert endings(user, id, 0) == {"low": "preempted", "elsewhere": "finished", "next": "finished"}
    assert ran(user) == ["low", "low", "elsewhere", "next"]


def test_a_lost_job_that_is_completed_lets_its_successors_run(user):
    low = step("low", FOR_EVER, on("preempted", "complete", "start alarm"), queue="low")
    id = user.submit(flow("low ; next", low, "alarm", "next"), *user.site)
    has_started(user, "low")
    preempt(user)

    assert endings(user, id, 0) == {"low": "event", "alarm": "finished", "next": "finished"}


def greedy(name, *events):
    code = f"printf -v x '%*s' 100000000 ''; {FOR_EVER}"
    return step(name, code, *events, individual_physical_memory=50 * 2**20)


def test_a_job_with_no_control_job_is_out_of_memory_too(user):
    assert user.outcome(greedy("alone"), *user.site)["reason"] == "out-of-memory"


def test_a_job_that_is_out_of_memory_is_replaced_by_a_larger_one(user):
    small = greedy("small", on("out of memory", "large"))
    id = user.submit(flow("small", small, "large"), *user.site)
    unattended(user)

    assert endings(user, id, 0) == {"small": "out-of-memory", "large": "finished"}


def test_a_job_that_is_not_lost_uses_none_of_its_retries(user):
    jobs = [step(name, code, on("node failure", "restart")) for name, code in (("a", ""), ("b", "false"))]
    id = user.submit(flow("a ; b ; c", *jobs, "c"), *user.site)
    unattended(user)
    forget(user)

    assert endings(user, id, 1) == {"a": "finished", "b": "exit-code", "c": "dependency"}
    assert ran(user) == ["a", "b"]
