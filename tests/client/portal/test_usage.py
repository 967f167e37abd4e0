"""Elapsed time and peak memory."""

import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from jsdl_lrms import Application, Client, Job, Resources, State, Status
from jsdl_lrms.backends.pbs.qstat import status_of

from ...support import PROJECT, shell_job

MIB = 2**20


def test_elapsed_time_runs_only_while_the_job_does():
    start = datetime.now(UTC) - timedelta(hours=1)
    running = Status(id="a", submission="a", state=State.RUNNING, submitted=start, started=start)
    ended = replace(running, state=State.FINISHED, ended=start + timedelta(seconds=90))

    assert running.elapsed >= 3600
    assert ended.as_dict()["elapsed"] == 90
    assert replace(running, state=State.UNKNOWN).elapsed is replace(running, started=None).elapsed is None


def test_a_local_job_tells_its_peak_also_after_a_restart(client):
    hungry = Job(application=Application(executable=sys.executable, arguments=["-c", f"b'x' * {200 * MIB}"]))
    (status,) = client.submit(hungry).wait(timeout=120)

    assert 200 * MIB < status.peak_memory < 300 * MIB
    assert status.elapsed == (status.ended - status.started).total_seconds()
    assert Client().status(status.id) == [status]


@pytest.mark.parametrize(
    ("state", "used", "peak"), [("F", "2048kb", 2 * MIB), ("F", "0kb", None), ("R", "1kb", None)]
)
def test_pbs_tells_it_of_a_job_that_has_ended(state, used, peak):
    job = {"job_state": state, "substate": "92", "Exit_status": "0", "resources_used.mem": used}
    assert status_of("1.server", job).peak_memory == peak


@pytest.mark.parametrize(
    ("line", "file"),
    [
        ("0::/slurm/job_7/step_batch/user/task_0", "slurm/job_7/memory.peak"),
        (
            "4:memory:/slurm/uid_1/job_7/step_batch/task_0",
            "memory/slurm/uid_1/job_7/memory.max_usage_in_bytes",
        ),
    ],
    ids=["version-2", "version-1"],
)
def test_slurm_tells_it_by_the_control_group_of_a_job_on_one_node(slurm, profile, tmp_path, line, file):
    """The sandbox has no control groups, so the script is pointed at a likeness of the kernel's files."""
    part = (PROJECT / "templates/slurm/functions.sh").read_text()
    part = part.replace("/proc/self/cgroup", f"{tmp_path}/list").replace("/sys/fs/cgroup", f"{tmp_path}/tree")
    for name, text in {
        "parts/scheduler/functions.sh": part,
        "list": f"5:cpuset:/slurm/job_7/step_batch\n{line}\n",
        f"tree/{file}": f"{2**40}\n",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    client = Client(site=profile('templates = "parts"', "slurm"))

    ids = [client.submit(shell_job("true", Resources(total_resource_count=count))).id for count in (1, 2)]
    assert [status.peak_memory for status in client.wait(*ids, timeout=240)] == [2**40, None]
