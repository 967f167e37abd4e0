"""A client with none of the cluster's files, and none of Slurm's commands."""

import getpass
import json
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from jsdl_lrms import Client, DataStaging, Event, Flow, Job, Reason, Refused, Resources, State, dumps, loads

from ...client.portal.support import app, untrusted
from ...compile.sweeps.support import counting
from ...requirements import require
from ...support import PROGRAMS, shell_job, until


@pytest.fixture
def own_home(paths):
    (paths.home / getpass.getuser()).mkdir()
    return paths.home / getpass.getuser()


def test_endings_are_exact(paths, own_home):
    client = paths.remote_client()
    cases = [
        (shell_job('echo "$HOME $PWD" > where'), State.FINISHED, None, 0),
        (shell_job("exit 75"), State.FAILED, Reason.EXIT_CODE, 75),
        (shell_job("kill -KILL $$"), State.FAILED, Reason.SIGNAL, 137),
        (shell_job("true", input="é" * 100 + "/absent" * 60), State.FAILED, Reason.SETUP, None),
        (shell_job("sleep 600", Resources(wall_time=1)), State.FAILED, Reason.TIME_LIMIT, 143),
    ]

    statuses = client.wait(*(client.submit(job).id for job, *_ in cases), timeout=180)

    assert [(each.state, each.reason) for each in statuses] == [case[1:3] for case in cases]
    assert [each.exit_code for each in statuses[:4]] == [case[3] for case in cases[:4]]
    assert (statuses[0].nodes, statuses[0].processes, statuses[0].message) == (1, 1, "")
    assert (own_home / "where").read_text() == f"{own_home} {own_home}\n"
    assert not (client.home / "jobs").exists()


def test_members_of_a_sweep_end_each_their_own_way(paths, own_home):
    statuses = paths.remote_client().submit(loads(counting("exit $0", 3))).wait(180)

    assert [(each.state, each.exit_code) for each in statuses] == [
        ("finished", 0),
        ("failed", 1),
        ("failed", 2),
    ]


def test_at_an_untrusted_site_each_job_makes_its_own_directory(paths, stranger):
    profile = paths.profile("rest", remote_home=f"{paths.home}/$USER")
    profile.write_text(profile.read_text() + untrusted())
    client = paths.enter_context(Client(site=profile)).scoped(token=paths.sandbox.token(stranger))
    jobs = [app(output=name) for name in "abc"]

    ids = [each.id for each in (client.submit(jobs[0], key="k"), *client.submit_many(jobs[1:]))]

    assert [each.state for each in client.wait(*ids, timeout=180)] == ["finished"] * 3
    made = {each.name: each.parent for each in (paths.home / stranger).rglob("work/*")}
    assert [made[name].parent.name for name in "abc"] == [ids[0], "0", "1"]
    assert {each.stat().st_mode & 0o777 for each in made.values()} == {0o700}


def test_a_job_runs_as_its_user_in_their_home(paths, stranger):
    client = paths.remote_client().scoped(token=paths.sandbox.token(stranger))
    submission = client.submit(shell_job("id -un > me; sleep 600"))
    until(lambda: submission.status()[0].nodes and (paths.home / stranger / "me").exists())
    until((paths.home / stranger / "me").read_text)

    submission.cancel()

    (status,) = submission.wait(120)
    assert (status.state, status.reason) == (State.CANCELLED, Reason.USER)
    assert "never started" not in status.message
    assert (paths.home / stranger / "me").read_text() == f"{stranger}\n"


def test_a_twin_runs_nothing_and_tells_how_the_first_ended(paths, own_home):
    client = paths.remote_client()
    submission = client.submit(shell_job("echo ran >> runs; exit 4"))
    first = submission.wait(120)[0].native_id
    script = own_home / ".local/state/jsdl-lrms/jobs" / submission.id / "job.sh"

    twin = paths.run("sbatch", "--parsable", script).strip()

    until(lambda: paths.shown(twin)["JobState"] == "FAILED")
    assert (own_home / "runs").read_text() == "ran\n"
    assert paths.shown(twin)["Comment"] == paths.shown(first)["Comment"]
    require("shellcheck")
    subprocess.run(["shellcheck", script], check=True)


def test_a_home_that_cannot_be_written_is_a_failed_setup(paths):
    (paths.home / "file").touch()
    client = paths.client("rest", remote_home=f"{paths.home}/file", file_lag=0)

    (status,) = client.submit(shell_job("true")).wait(120)

    assert (status.state, status.reason) == (State.FAILED, Reason.SETUP)
    assert "job_folders" in status.message


def test_what_needs_the_files_says_so(paths, own_home):
    client = paths.remote_client()
    Path("input").touch()
    upload = Job(
        application=shell_job("true").application, data_staging=[DataStaging(file_name="in", source="input")]
    )
    flow = Flow(jobs=[shell_job("true", name=name) for name in "ab"], order="a ; b")
    gated = replace(shell_job("true"), events=[Event(messages=["node failure"], handlers=["complete"])])
    for job in (upload, flow, gated):
        assert "not shared" in client.explain(job).faults[0].cause
        with pytest.raises(Refused, match="not shared"):
            client.submit(job)
    for name in ("input", "job.sh"):
        with pytest.raises(Refused, match="not shared"):
            client.submit(shell_job("true"), files={name: b""})
    assert paths.queued() == []

    submission = client.submit(shell_job("echo hello"))
    with pytest.raises(Refused, match="not shared"):
        client.submit(shell_job("true"), after=submission.id)
    submission.wait(120)
    with pytest.raises(Refused, match="not shared"):
        list(client.logs(submission.id))
    assert client.clean(submission.id) == [submission.id]


def test_the_command_line_needs_only_a_profile_and_a_token(paths, own_home, tmp_path):
    profile = paths.profile("rest", remote_home=str(own_home))
    environment = {"PATH": "/nowhere", "JSDL_LRMS_HOME": str(tmp_path), "SLURM_JWT": paths.sandbox.token()}

    done = subprocess.run(
        [PROGRAMS / "jsdl-submit", "--site", profile, "--wait", "--json", "-"],
        input=dumps(shell_job("exit 3")),
        env=environment,
        capture_output=True,
        text=True,
    )

    assert (done.returncode, json.loads(done.stdout)["exit_code"]) == (1, 3), done.stderr
