"""The commands, as a user types them."""

import json
import os
import pty
import select
import shutil
import subprocess
from pathlib import Path

from jsdl_lrms import Resources, Spmd

from ...support import shell_job, until
from .support import await_output, folder, native_id, output, queue, statuses, submit_all

GATED = "echo ready; until [[ -e go ]]; do sleep 0.1; done; echo done"
LATER = shell_job("true", Resources(scheduler_options=["--begin=now+1hour"]), name="later")


def state_after(user, *argv):
    return json.loads(user.jsdl(*argv, "--json").stdout)["state"]


def test_a_job_is_held_released_and_cancelled(user):
    id = user.submit(LATER)

    assert [state_after(user, command, id) for command in ("hold", "release", "cancel", "cancel")] == [
        "held",
        "pending",
        "cancelled",
        "cancelled",
    ]
    assert "only a waiting job" in user.jsdl("hold", id, expect=2).stderr
    user.jsdl("wait", id, expect=1)


def test_a_running_job_that_we_cancelled_is_not_said_to_lack_a_cause(user):
    id = user.submit(shell_job(GATED))
    await_output(user, id, "ready")

    user.jsdl("cancel", id)

    status = user.wait(id)
    assert (status["state"], status["reason"], status["message"]) == ("cancelled", "user", "")


def test_a_running_job_is_suspended_but_not_requeued_and_outlasts_a_wait(sandbox, user):
    def administer(verb):
        argv = [shutil.which("scontrol"), verb, native_id(user, id)]
        return subprocess.run(argv, env=sandbox.environment, capture_output=True).returncode

    id = user.submit(shell_job(f"echo $PPID; {GATED}"))
    await_output(user, id, "ready")
    script = Path("/proc", output(user, id).split()[0], "stat")

    assert administer("requeue") == 1
    assert administer("suspend") == 0
    assert "suspended" in user.jsdl("wait", "--timeout", "1s", id, expect=3).stderr
    # The controller does not wait for the node, which could get the two orders the wrong way round.
    until(lambda: ") T " in script.read_text())
    assert administer("resume") == 0
    user.write("go", "")
    assert user.wait(id)["state"] == "finished"


def test_a_waiting_job_says_why_and_whether_it_can_ever_start(user):
    failed = user.outcome(shell_job("false"))["native_id"]
    doomed = {
        "PartitionTimeLimit": Resources(queue="short", wall_time=3600),
        "DependencyNeverSatisfied": Resources(scheduler_options=[f"--dependency=afterok:{failed}"]),
    }
    ids = submit_all(user, {why: shell_job("true", each) for why, each in doomed.items()} | {"later": LATER})
    until(lambda: set(queue(user, "%r")) == {*doomed, "BeginTime"})

    assert [(each["state"], each["message"]) for each in statuses(user, "status", ids).values()] == [
        *(("pending", f"it can never start as things stand ({why})") for why in doomed),
        ("pending", "waiting for its start time (BeginTime)"),
    ]


def test_a_wait_on_a_terminal_shows_each_state_as_it_comes(user):
    def shows(words):
        while select.select([screen], [], [], 0)[0]:
            seen.extend(os.read(screen, 4096))
        return words.encode() in seen

    screen, terminal = pty.openpty()
    seen, file = bytearray(), user.save(shell_job(GATED, LATER.resources))
    settings = {"TERM": "xterm", "COLUMNS": "150"}
    with user.start("jsdl", "submit", "--wait", file, stderr=terminal, env=settings) as waiting:
        try:
            id = waiting.stdout.readline().strip()
            until(lambda: shows("waiting for its start time"))
            user.run("scontrol", "update", f"JobId={native_id(user, id)}", "StartTime=now")
            until(lambda: shows("  running  "))
            user.write("go", "")
            until(lambda: shows("finished"))
            assert waiting.wait(60) == 0
        finally:
            waiting.kill()
            os.close(screen)
            os.close(terminal)


def test_logs_follow_a_job_to_its_end_also_into_a_named_file(user):
    id = user.submit(shell_job(f"echo oops >&2; {GATED}", output="named.out"))

    with user.start("jsdl", "logs", "--follow", id) as following:
        try:
            assert following.stdout.readline() == "ready\n"
        finally:
            user.write("go", "")
        assert following.stdout.read() == "done\n"

    assert following.returncode == 0
    assert user.jsdl("logs", "--stderr", id).stdout == "oops\n"


def test_clean_takes_ended_jobs_and_leaves_live_ones_and_named_files(user):
    ids = submit_all(user, {"ended": shell_job("echo kept", output="named.out"), "live": LATER})
    user.wait(ids["ended"])

    assert [line.split()[0] for line in user.jsdl("list").stdout.splitlines()] == ["ID", *ids.values()]
    assert "cancel it first" in user.jsdl("clean", "--force", ids["live"], expect=2).stderr
    assert user.jsdl("clean", "--older-than", "1d").stdout == ""
    assert user.jsdl("clean").stdout.split() == [ids["ended"]]

    assert json.loads(user.jsdl("list", "--json").stdout)["id"] == ids["live"]
    assert not folder(user, ids["ended"]).exists()
    assert (user.home / "named.out").read_text() == "kept\n"


def test_a_dry_runs_script_runs_twice_under_plain_sbatch_with_no_store(user):
    pair = Spmd(variation="other", processes=2, processes_per_host=1)
    job = shell_job("echo $JSDL_NODES >>runs", Resources(wall_time=600), spmd=pair)
    script = user.write("job.sh", user.jsdl("submit", "--dry-run", user.save(job)).stdout)
    assert queue(user) == []

    natives = [user.run("sbatch", "--parsable", script).stdout.strip() for _ in range(2)]
    until(lambda: not queue(user))

    assert queue(user, "%T", "--states=all", f"--jobs={','.join(natives)}") == ["COMPLETED"] * 2
    assert (user.home / "runs").read_text() == "2\n" * 4
    assert not [*user.home.glob("store"), *user.home.glob(".jsdl-*")]
