"""How jobs start and end on a real PBS. These hold with job history on and off."""

import shutil

import pytest

from jsdl_lrms import Application, Job, Resources, Spmd

from ...support import OUTRUNS_THE_SIGNAL, shell_job, until
from .live import CASES, ON_SITE, PROFILE, attributes, keeps_history, reaches, until_go

EXITS_0_WHEN_STOPPED = until_go("trap 'exit 0' TERM")
AWKWARD = 'it\'s \\ a,b="c"\né nan 005 \\'


def started(user, job):
    id = user.submit(job, *ON_SITE)
    until((user.home / "started-0").exists)
    return id


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("true", ("finished", None, 0)),
        ("exit 3", ("failed", "exit-code", 3)),
        ("exit 254", ("failed", "exit-code", 254)),
        ("kill -SEGV $$", ("failed", "signal", 139)),
    ],
)
def test_endings(user, code, expected):
    status = user.outcome(shell_job(f"echo said; {code}"), *ON_SITE)

    assert (status["state"], status["reason"], status["exit_code"]) == expected
    assert status["stdout"] == "said\n"


def test_a_missing_program_is_a_fault_of_setup_and_the_log_says_so(user):
    status = user.outcome(Job(application=Application(executable="./absent")), *ON_SITE)

    assert (status["state"], status["reason"]) == ("failed", "setup")
    assert "no executable ./absent" in user.jsdl("logs", "--scheduler", status["id"]).stdout


def test_a_cancelled_job_that_exits_0_is_cancelled(user):
    id = started(user, shell_job(EXITS_0_WHEN_STOPPED))

    user.jsdl("cancel", id)

    assert user.wait(id)["state"] == "cancelled"


def test_a_job_that_someone_else_deletes_and_that_exits_0_has_not_finished(user):
    id = started(user, shell_job(EXITS_0_WHEN_STOPPED))

    user.run("qdel", user.status(id)["native_id"])

    status = user.wait(id)
    expected = ("cancelled", "user") if keeps_history(user) else ("failed", "signal")
    assert (status["state"], status["reason"]) == expected


@pytest.mark.parametrize("spmd", [None, Spmd(variation="other", processes=1)], ids=["once", "copies"])
def test_a_job_that_obeys_a_signal_before_its_script_is_told_has_not_finished(user, spmd):
    id = user.submit(shell_job(OUTRUNS_THE_SIGNAL, spmd=spmd), *ON_SITE)
    until((user.home / "ready").exists)

    user.run("qsig", "-s", "TERM", user.status(id)["native_id"])

    status = user.wait(id)
    assert (status["state"], status["reason"]) == ("failed", "signal")


@pytest.mark.parametrize(
    "limit", [{"wall_time": 3}, {"scheduler_options": ["-l walltime=3"]}], ids=["by the script", "by PBS"]
)
def test_a_job_stopped_at_its_time_limit_that_exits_0_has_failed(user, limit):
    status = user.outcome(shell_job(EXITS_0_WHEN_STOPPED, Resources(**limit)), *ON_SITE)

    assert (status["state"], status["reason"]) == ("failed", "time-limit")


def test_hold_release_and_cancel_before_the_start(user):
    id = user.submit(shell_job("true", Resources(scheduler_options=["-a 203701010000"])), *ON_SITE)
    assert reaches(user, id, "pending")["message"] == "waiting for its start time"

    user.jsdl("hold", id)
    assert (user.status(id)["state"], attributes(user, id)["Hold_Types"]) == ("held", "u")
    user.jsdl("release", id)
    assert (user.status(id)["state"], attributes(user, id)["Hold_Types"]) == ("pending", "n")
    user.jsdl("cancel", id)
    assert user.wait(id)["state"] == "cancelled"


@pytest.mark.parametrize("ended", [False, True], ids=["live", "ended"])
def test_a_job_whose_reply_was_lost_is_found_and_runs_once(user, ended):
    qsub = shutil.which("qsub", path=user.environment["PATH"])
    linger = 'while qstat "$id" >/dev/null 2>&1; do sleep 0.3; done' if ended else ""
    (user.home / "bin").mkdir()
    user.write("bin/qsub", f'#!/bin/sh\nid=$({qsub} "$@")\n{linger}\nkill -KILL $$\n', 0o755)
    lossy = {"PATH": f"{user.home}/bin:{user.environment['PATH']}"}
    job = shell_job("echo ran >>runs" if ended else until_go("echo ran >>runs"))

    id = user.submit(job, *ON_SITE, "--key", "once", env=lossy)

    assert user.submit(job, *ON_SITE, "--key", "once") == id
    user.write("go", "")
    assert user.wait(id)["state"] == "finished"
    assert (user.home / "runs").read_text() == "ran\n"


@pytest.mark.parametrize("inherit", [False, True])
def test_the_job_has_the_environment_of_its_submission_and_not_the_login_shells(user, inherit):
    status = user.outcome(
        shell_job("env -0"), *ON_SITE, *["--inherit-env"] * inherit, env={"AWKWARD": AWKWARD}
    )

    got = dict(pair.split("=", 1) for pair in status["stdout"].split("\0") if pair)
    assert (got["PATH"], got["HOME"]) == (user.environment["PATH"], str(user.home))
    assert got.get("AWKWARD") == (AWKWARD if inherit else None)
    assert got["PBS_JOBID"] == status["native_id"]
    # pbs_mom sets the first, and PBS's own part of the login profile the second.
    assert {"LOGNAME", "MANPATH", "JSDL_TOKEN"} & got.keys() == {"LOGNAME"}


@pytest.mark.parametrize("variation", ["OpenMPI", "MPICH", "other"])
def test_processes_on_other_hosts_get_the_directory_and_the_environment(user, variation):
    code = 'printf %s "$AWKWARD|$1|$PWD|$PATH" >"saw-$(uname -n)"'
    spmd = Spmd(variation=variation, processes=2, processes_per_host=1)
    application = Application(
        executable="bash", arguments=["-c", code, "-", AWKWARD], environment={"AWKWARD": AWKWARD}, spmd=spmd
    )

    status = user.outcome(Job(application=application), *ON_SITE)

    assert status["state"] == "finished", status
    saw = [path.read_text() for path in user.home.glob("saw-*")]
    assert [text.rpartition("|")[0] for text in saw] == [f"{AWKWARD}|{AWKWARD}|{user.home}"] * 2
    assert all(user.environment["PATH"] in text for text in saw)


@pytest.mark.parametrize("nodes", [1, 2])
def test_plain_copies_write_to_the_jobs_output_and_error(user, nodes):
    code = 'echo "out $JSDL_RANK $(uname -n)"; echo "error $JSDL_RANK" >&2'
    spmd = Spmd(variation="other", processes=2, processes_per_host=2 // nodes)
    application = Application(executable="bash", arguments=["-c", code], output="o", error="e", spmd=spmd)

    status = user.outcome(Job(application=application), *ON_SITE)

    assert status["state"] == "finished", status
    rows = sorted(line.rpartition(" ") for line in (user.home / "o").read_text().splitlines())
    assert ([row[0] for row in rows], len({row[2] for row in rows})) == (["out 0", "out 1"], nodes)
    assert sorted((user.home / "e").read_text().splitlines()) == ["error 0", "error 1"]


def test_folders_with_names_that_qsub_refuses_and_the_callers_umask(user):
    place = user.home / "é a:b,'c'"
    user.run("mkdir", place)
    store = {"JSDL_LRMS_HOME": str(place / "store")}
    job = user.save(shell_job("pwd; exit 3", output="out"))

    user.jsdl("submit", "--wait", *ON_SITE, job, cwd=place, env=store, umask=0o027, expect=1)

    assert (place / "out").read_text() == f"{place}\n"
    assert (place / "out").stat().st_mode & 0o777 == 0o640
    assert "job_folders" in PROFILE or list(place.glob("store/jobs/*/*.OU"))


def test_a_dry_run_script_runs_under_plain_qsub(user, hello):
    shutil.copy(hello["openmpi"], user.home / "hello")
    script = user.jsdl("submit", "--dry-run", *ON_SITE, CASES / "hybrid-spmd.jsdl").stdout

    user.run("qsub", "-f", "-W", "block=true", user.write("job.sh", script))

    assert (user.home / "hello.out").read_text().count(" of 6 ") == 6
    assert not [*user.home.glob("store"), *user.home.glob(".jsdl-*")]


def test_a_queue_that_pbs_lacks_is_refused_and_leaves_nothing(user):
    done = user.jsdl("submit", *ON_SITE, "--queue", "absent", user.save(shell_job("true")), expect=2)

    assert "PBS refused the job: Unknown queue" in done.stderr
    assert user.jsdl("list", "--json").stdout == ""
