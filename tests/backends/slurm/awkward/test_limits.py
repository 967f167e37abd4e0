"""A Slurm with accounting, whose nodes, accounts and QoS all limit what a job may have."""

import json
import subprocess
import tomllib
from dataclasses import replace

import pytest

from jsdl_lrms import Application, Event, Job, Range, Refused, Resources, Spmd, TryLater
from jsdl_lrms.testing import Preset, Sandbox
from jsdl_lrms.testing.sandbox.daemons import AS_LOCALHOST

from ....requirements import require
from ....support import shell_job, until
from ...native.support import Paths, waiting_job
from ..support import await_output, site

GIB = 2**30
LIMITS = Preset(
    settings=[
        "PartitionName=main Nodes=ALL Default=YES MaxNodes=1024",
        "PartitionName=picky Nodes=ALL AllowQos=small",
        "PartitionName=gpu Nodes=ALL QOS=gpus",
        "PartitionName=whole Nodes=ALL OverSubscribe=EXCLUSIVE",
        "MinJobAge=2",
    ],
    sacctmgr=[
        "add qos small MaxWall=1:00:00 MaxTRESPerJob=cpu=8 Flags=DenyOnLimit",
        "add qos gpus MinTRESPerJob=cpu=2",
        "modify account root set qos+=small",
    ],
)


@pytest.fixture(scope="module")
def sandbox():
    require("sbatch", "slurmctld", "slurmd", "munged", "slurmdbd", "mariadbd", "slurmrestd")
    with Sandbox.start(
        rest=True, presets=[LIMITS, "job-limit", "reserved-cores", "memory-per-cpu"]
    ) as running:
        yield running


@pytest.fixture
def paths(sandbox, home, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", sandbox.environment["SLURM_CONF"])
    monkeypatch.setenv("SLURM_JWT", sandbox.token())
    monkeypatch.chdir(home)
    with Paths(sandbox, home) as ways:
        yield ways
    ways.run("scancel", "--me")
    until(lambda: not ways.queued())


def test_a_draft_has_what_a_job_can_really_have(user):
    draft = tomllib.loads(user.jsdl("site", "init", "-").stdout)

    assert (draft["nodes"]["cpus"], draft["max_queued_jobs"]) == (14, 10)
    assert draft["queues"]["picky"] == {"max_wall_time": "1h"}
    # Another QoS of the user's has no limit there.
    assert "max_wall_time" not in draft["queues"].get("main", {})


@pytest.mark.parametrize(("qos", "processes"), [(None, 32), ("small", 8)])
def test_a_range_is_planned_within_the_cores_and_the_qos(user, qos, processes):
    job = shell_job(
        "true", Resources(qos=qos, total_cpu_count=Range.between(4, 32)), spmd=Spmd(variation="other")
    )

    status = user.outcome(job)

    assert (status["state"], status["processes"]) == ("finished", processes)


def test_processes_get_all_their_memory_where_slurm_adds_cpus_for_it(user):
    code = "scontrol show step $SLURM_JOB_ID.$SLURM_STEP_ID | grep -o 'mem=[^,]*'"
    job = shell_job(
        code, Resources(total_physical_memory=16 * GIB), spmd=Spmd(variation="other", processes=2)
    )

    assert user.outcome(job)["stdout"].split() == ["mem=16G"] * 2


@pytest.mark.parametrize(
    "resources",
    [Resources(queue="picky", qos="small", wall_time=60), Resources(queue="gpu", total_cpu_count=2)],
)
def test_control_jobs_get_what_the_queue_demands_of_any_job(user, resources):
    handler = Event(messages=["node failure"], handlers=["restart"])
    file = user.save(replace(shell_job("true", resources), events=[handler]))

    assert "control-" in json.loads(user.jsdl("explain", "--check", "--json", file).stdout)["check"]
    assert user.wait(user.jsdl("submit", file).stdout.strip())["state"] == "finished"
    until(lambda: not user.run("squeue", "--me", "--noheader").stdout)


def test_an_untrusted_job_cannot_get_more_cpus_by_asking_for_memory(user):
    profile = site(user, 'untrusted.max_cpus = 4\napplications.a.executable = "true"')

    def submitted(memory, expect):
        application = Application(name="a", spmd=Spmd(variation="other", processes=2))
        job = user.save(Job(application=application, resources=Resources(total_physical_memory=memory * GIB)))
        return user.jsdl("submit", *profile, job, expect=expect)

    assert "may take 8 CPUs" in submitted(16, expect=2).stderr
    id = submitted(8, expect=0).stdout.strip()
    assert user.wait(id)["state"] == "finished"


@pytest.mark.parametrize(
    ("resources", "cause"),
    [
        ({"queue": "picky"}, "picky allows you only the QoS small"),
        ({"queue": "gpu"}, "gpu takes no job with fewer than 2"),
    ],
)
def test_check_refuses_a_job_that_accounting_would_keep_waiting(user, resources, cause):
    job = user.save(shell_job("true", Resources(**resources)))

    assert cause in user.jsdl("explain", "--check", job, expect=2).stderr


def test_check_passes_a_job_with_the_qos_that_its_queue_demands(user):
    job = user.save(shell_job("true", Resources(queue="picky", qos="small", wall_time=60)))

    assert "but" not in json.loads(user.jsdl("explain", "--check", "--json", job).stdout)["check"]


@pytest.mark.parametrize(("queue", "warns"), [("whole", True), ("main", False)])
def test_a_job_that_would_share_is_told_where_it_gets_whole_nodes(user, queue, warns):
    job = user.save(shell_job("true", Resources(queue=queue, exclusive_execution=False)))

    assert ("gives every job whole nodes" in user.jsdl("explain", job).stderr) is warns


def test_slurmrestd_tells_a_full_queue_from_a_job_that_is_too_large(paths):
    client = paths.client("rest")
    with pytest.raises(Refused, match="accounting/QOS policy") as too_large:
        client.submit(shell_job("true", Resources(qos="small", wall_time=7200)))
    assert too_large.type is not TryLater

    paths.run("sbatch", "--hold", "--array=1-10", "--wrap=true")
    for each in (client, paths.client("commands")):
        with pytest.raises(TryLater):
            each.submit(waiting_job())


def test_slurmrestd_asks_accounting_for_jobs_that_the_controller_has_forgotten(paths):
    client = paths.remote_client(file_lag=0)
    for code in (3, 4):
        client.submit(shell_job(f"exit {code}"))
    until(lambda: not paths.run("squeue", "--states=all", "--noheader"), timeout=120)

    endings = [(each.state, each.reason, each.exit_code) for each in client.jobs()]

    assert endings == [("failed", "exit-code", 3), ("failed", "exit-code", 4)]


def test_a_jobs_own_record_tells_its_ending_while_accounting_is_down(sandbox, user):
    id = user.submit(shell_job("exit 3"))
    until(lambda: not user.run("squeue", "--me", "--states=all", "--noheader").stdout, timeout=120)
    sandbox.stop_daemon("slurmdbd")
    try:
        status = user.status(id)
        ranged = user.outcome(shell_job("true", Resources(total_resource_count=Range.between(1, 2))))
    finally:
        sandbox.start_daemon("slurmdbd")

    assert (status["state"], status["exit_code"]) == ("failed", 3)
    assert ranged["state"] == "finished"


def test_a_job_that_the_controller_has_lost_was_not_cancelled_by_a_user(sandbox, user):
    id = user.submit(shell_job("echo ready; sleep 170"), *site(user, "file_lag = 0"))
    await_output(user, id, "ready")
    native = user.status(id)["native_id"]

    def accounted():
        return user.run("sacct", "-nXP", "-j", native, "-o", "State").stdout.strip()

    until(lambda: accounted() == "RUNNING")
    sandbox.stop_daemon("slurmctld")
    # With -c it starts cold, and tells the database so.
    variables = {"SLURM_CONF": str(sandbox.folder / "daemons.conf"), **AS_LOCALHOST}
    with subprocess.Popen(["/usr/sbin/slurmctld", "-D", "-c"], env=variables) as cold:
        try:
            until(lambda: accounted() == "CANCELLED")
        finally:
            cold.terminate()
    sandbox.start_daemon("slurmctld")

    status = user.status(id)
    assert status["state"] in ("unknown", "cancelled", "failed")
    assert status["reason"] not in ("user", "dependency", "setup")
