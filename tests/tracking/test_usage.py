"""What a job was given and has used, and what `show` and `queues` tell, on real schedulers."""

import json
import subprocess
import sys

import pytest

from jsdl_lrms import Application, Client, Job, Resources, Spmd
from jsdl_lrms.backends.pbs.qstat import status_of
from jsdl_lrms.backends.slurm.usage import cpu_seconds, read_steps, read_usage
from jsdl_lrms.model.status import Usage
from jsdl_lrms.testing import Sandbox
from jsdl_lrms.transports.base import Reply

from ..backends.pbs.live import SITE
from ..requirements import require
from ..support import shell_job, until

MIB = 2**20
BILL = ("queue", "account", "cpus", "gpus", "memory")


def busy(resources, **application):
    """Each process takes one second of CPU time, which the kernel rounds down to its ticks."""
    code = "import time\nwhile time.process_time() < 1: pass"
    program = Application(executable=sys.executable, arguments=["-Sc", code], **application)
    return Job(application=program, resources=resources, projects=["chemistry"])


TWO_NODES = busy(
    Resources(total_resource_count=2, individual_physical_memory=100 * MIB, individual_gpu_count=1),
    spmd=Spmd(variation="other", processes=2, threads=3),
)


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_slurm_with_no_accounting(user, is_forgotten):
    ids = [user.submit(job) for job in (TWO_NODES, busy(Resources()))]
    until(lambda: not user.run("squeue", "--me", "--noheader").stdout)
    if is_forgotten:
        user.write("squeue", "#!/bin/sh\n", 0o755)
        user.environment["PATH"] = f"{user.home}:{user.environment['PATH']}"
    parallel, plain = map(user.wait, ids)
    (user.home / "squeue").unlink(missing_ok=True)

    assert (parallel["native_state"] is None, parallel["cpu_seconds"]) == (is_forgotten, None)
    assert [parallel[name] for name in BILL] == ["main", "chemistry", 6, 2, 200 * MIB]
    assert [plain[name] for name in BILL] == ["main", "chemistry", 1, 0, 512 * MIB]
    assert 0.9 <= plain["cpu_seconds"] < 2


@pytest.fixture(scope="module")
def accounted():
    require("slurmdbd", "slurmrestd")
    with Sandbox.start(gpus=2, accounting=True, rest=True) as sandbox:
        yield sandbox


@pytest.mark.slow
@pytest.mark.parametrize("interface", ["commands", "rest"])
def test_accounting_tells_the_cpu_time_of_all_the_nodes(accounted, interface, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name, value in accounted.environment.items():
        monkeypatch.setenv(name, value)
    token = subprocess.check_output(["scontrol", "token"], text=True)
    monkeypatch.setenv("SLURM_JWT", token.strip().partition("=")[2])
    with Client("slurm", site=accounted.folder / "rest.toml" if interface == "rest" else None) as client:
        (status,) = client.scoped("alice").submit(TWO_NODES).wait(120)
        (main,) = (queue for queue in client.queues() if queue.name == "main")

    assert [getattr(status, name) for name in (*BILL, "owner")] == [
        "main",
        "chemistry",
        6,
        2,
        200 * MIB,
        "alice",
    ]
    assert 1.8 <= status.cpu_seconds < 4
    assert (main.cpus, main.waiting_jobs) == (64, 0)


def test_pbs(pbs_user):
    job = busy(Resources(individual_cpu_count=2, individual_physical_memory=100 * MIB))
    status = pbs_user.wait(pbs_user.submit(job, "--site", SITE))
    assert [status[name] for name in BILL] == ["workq", "chemistry", 2, 0, 100 * MIB]
    assert 0.9 <= status["cpu_seconds"] < 3


def test_show_and_queues_on_a_full_cluster(user):
    whole = Resources(total_resource_count=4, exclusive_execution=True, wall_time=300)
    running, waiting = (user.submit(shell_job("sleep 170", whole, name)) for name in ("first", "second"))
    until(lambda: user.status(waiting)["expected_start"] and user.status(running)["state"] == "running")

    shown = " ".join(user.jsdl("show", "second").stdout.split())
    for part in (
        "Command bash -c 'sleep 170'",
        f"File {user.home}/job-2.jsdl",
        "Expected start",
        "Time limit 5m",
    ):
        assert part in shown
    queues = {
        each["name"]: each for each in map(json.loads, user.jsdl("queues", "--json").stdout.splitlines())
    }
    load = [queues["main"][name] for name in ("is_default", "free_cpus", "running_jobs", "waiting_jobs")]
    assert (load, bool(queues["short"]["max_wall_time"])) == ([True, 0, 1, 1], True)
    assert "main* 4 0/64" in " ".join(user.jsdl("queues").stdout.split())


def test_show_sets_what_was_used_against_what_was_asked(local_user):
    code = f"x = b'x' * {100 * MIB}"
    resources = Resources(individual_physical_memory=1000 * MIB, wall_time=3600)
    job = Job(application=Application(executable=sys.executable, arguments=["-c", code]), resources=resources)
    id = local_user.submit(job, "--backend=local")
    local_user.wait(id)

    rows = dict(line.split("  ", 1) for line in local_user.jsdl("show", id).stdout.splitlines())
    assert rows["Peak memory"].endswith("of 1000M (11%)")
    assert (" of 1h (0%)" in rows["Wall time"], "not known" in rows["CPU time"]) == (True, False)
    assert rows["Submitted"].endswith(f":{local_user.home}")


def test_slurms_figures_are_read_in_all_their_forms():
    tres = "billing=8,cpu=8,gres/gpu:a100=2,gres/gpu=2,mem=1.50G,node=2"
    assert read_usage("a", "(null)", tres) == Usage(queue="a", cpus=8, gpus=2, memory=1536 * MIB)
    steps = """
        1|COMPLETED|1-00:00:01 1.batch|COMPLETED|00:01.500 1.0|FAILED|1-02:00:00
        2_7|RUNNING|00:00:00 2_7.batch|RUNNING|00:00:00 2_7.0|COMPLETED|00:09.000
        3|COMPLETED|00:00:00 3.batch|COMPLETED|00:00:00
    """
    assert cpu_seconds(read_steps(Reply(0, "\n".join(steps.split()), ""))) == {"1": 93601.5}


def test_pbs_tells_when_it_expects_a_job_to_start():
    status = status_of("1.server", {"job_state": "Q", "estimated.start_time": "Fri Jan  1 10:00:00 2027"})
    assert status.expected_start.isoformat() == "2027-01-01T10:00:00+00:00"


def test_a_time_that_would_leave_out_the_work_of_srun_is_not_given(user):
    status = user.outcome(shell_job("srun true"))
    assert (status["state"], status["cpu_seconds"]) == ("finished", None)


def test_a_member_in_a_worker_has_the_workers_queue_and_its_own_share(user):
    options = ("--array=1-2", "--workers=1", "--slots=2", "--mem=100", "--account=p7")
    id = user.jsdl("run", "--detach", *options, "--", "echo", "{index}").stdout.strip()
    members = map(json.loads, user.jsdl("wait", "--json", id).stdout.splitlines())
    assert [[each[name] for name in BILL] for each in members] == [["main", "p7", 1, 0, 100 * MIB]] * 2
