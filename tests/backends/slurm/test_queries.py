"""Asking Slurm for states, with faults around squeue and sacct."""

import json
import os
import sys

import pytest

from jsdl_lrms import Resources
from jsdl_lrms.testing import Sandbox

from ...requirements import require
from ...support import User, shell_job, until
from .support import await_output, calls, folder, native_id, queue, site, statuses, submit_all, unwrap, wrap

GATED = "echo ready; until [[ -e go ]]; do sleep 0.1; done"
LATER = shell_job("true", Resources(scheduler_options=["--begin=now+1hour"]))


def ended_unseen(user, code="true"):
    """A job that has ended, of which the store knows nothing yet."""
    id = user.submit(shell_job(code), *site(user, "file_lag = 0"))
    until(lambda: not queue(user))
    return id


def account(user, native, state, directory):
    """The controller has forgotten every job, and accounting has this row."""
    wrap(user, "squeue", "exit 0")
    columns = [native, state, "None", "0:0", "1700000000", "4000000000", "n1", "", "", "", str(directory)]
    row = "${BASH_REMATCH[1]}".join(columns)
    wrap(user, "sacct", f'[[ $* =~ --delimiter=([^ ]+) ]] && echo "{row}"')


@pytest.mark.parametrize(
    "fault",
    [
        "echo 'CLUSTER: a'; echo 'slurm_load_jobs error: Socket timed out on send/recv operation' >&2",
        "exit 1",
        "echo 'Down for maintenance'",
    ],
    ids=["times out with exit 0", "fails in silence", "prints something else"],
)
def test_a_failed_query_changes_no_state(user, fault):
    id = ended_unseen(user)
    wrap(user, "squeue", fault)

    assert "squeue" in user.jsdl("status", id, expect=3).stderr

    unwrap(user, "squeue")
    assert user.status(id)["native_state"] == "COMPLETED"


def test_jobs_outlast_a_controller_that_is_down_and_so_does_a_wait(home):
    require("sbatch", "slurmctld", "slurmd", "munged")
    with Sandbox.start(cpus=[2], settings=["MessageTimeout=4"]) as sandbox:
        user = User(home, sandbox.environment)
        id = user.submit(shell_job(GATED))
        await_output(user, id, "ready")
        sandbox.stop_daemon("slurmctld")

        with user.start("jsdl", "wait", "--json", id) as waiting:
            try:
                commands = [("status", id), ("cancel", id), ("submit", user.save(LATER))]
                others = [user.start("jsdl", *argv) for argv in commands]
                assert ["Unable to contact" in each.communicate()[1] for each in others] == [True] * 3
                assert [each.returncode for each in others] == [3] * 3
                assert "trying again" in waiting.stderr.readline()
                sandbox.start_daemon("slurmctld")
                user.write("go", "")
                assert json.loads(waiting.communicate(timeout=120)[0])["state"] == "finished"
            finally:
                waiting.kill()
        assert [json.loads(line)["id"] for line in user.jsdl("list", "--json").stdout.splitlines()] == [id]


def test_a_job_that_got_the_same_id_is_neither_reported_nor_cancelled(user):
    id = user.submit(LATER, *site(user, "file_lag = 0"))
    ours = native_id(user, id)
    other = user.run("sbatch", "--parsable", "--hold", "--wrap=true").stdout.strip()
    wrap(user, "squeue", f'"$real" "$@" --jobs={other} | sed s/^{other}/{ours}/')

    assert json.loads(user.jsdl("cancel", "--json", id, expect=3).stdout)["state"] == "unknown"

    unwrap(user, "squeue")
    assert sorted(queue(user)) == sorted([f"{ours} PENDING", f"{other} PENDING"])


def test_a_job_that_someone_submits_from_the_folder_is_another_job(user):
    id = user.submit(LATER)
    other = user.run("sbatch", "--parsable", "--hold", "--wrap=true", cwd=folder(user, id)).stdout.strip()

    assert json.loads(user.jsdl("cancel", "--json", id).stdout)["state"] == "cancelled"
    assert queue(user) == [f"{other} PENDING"]


def test_a_job_is_followed_where_the_site_replaces_comments(user):
    wrap(user, "sbatch", 'exec "$real" "$@" --comment=audited')

    assert user.outcome(shell_job("true"))["native_state"] == "COMPLETED"


def test_a_job_in_a_hidden_partition_is_seen_among_jobs_with_odd_text(user):
    odd = os.fsdecode(b"caf\xe9|\n\x1f\x1e;")
    user.run("sbatch", "--hold", f"--job-name={odd}", f"--comment={odd}", "--wrap=true")
    id = user.submit(shell_job(GATED, Resources(queue="hidden"), name="a|b\né"))
    await_output(user, id, "ready")
    leaks = {"SQUEUE_PARTITION": "main", "SQUEUE_FORMAT": "%i", "SQUEUE_NAMES": "x", "LANG": "C"}

    done = user.jsdl("status", "--json", id, env=leaks)

    status = json.loads(done.stdout)
    assert (status["state"], status["native_state"], status["name"]) == ("running", "RUNNING", "a|b\né")
    assert done.stderr == ""


@pytest.mark.parametrize("option", ["comment", "chdir", "account"])
def test_another_jobs_text_is_never_read_as_the_row_of_a_forgotten_job(user, option):
    id = user.submit(LATER, *site(user, "file_lag = 0"))
    wrap(user, "squeue", f'"$real" "$@" --jobs={native_id(user, id)} | tee listed')
    user.status(id)
    # Without the tag, which would make the other job a copy of this one. Its id and folder still name it.
    row = (user.home / "listed").read_text().replace("PENDING", "CANCELLED").replace(f"jsdl-{id}", "")
    other = user.run("sbatch", "--parsable", "--hold", f"--{option}=/{row}{row}", "--wrap=true").stdout
    wrap(user, "squeue", f'exec "$real" "$@" --jobs={other}')

    done = user.jsdl("status", "--json", id, expect=None)

    unwrap(user, "squeue")
    assert (json.loads(done.stdout)["state"], done.stderr) == ("unknown", "")


def test_one_query_serves_many_jobs_and_callers_in_a_loop(user):
    ids = submit_all(user, dict.fromkeys(range(10), LATER))
    wrap(user, "squeue", 'exec "$real" "$@"')

    assert {status["state"] for status in statuses(user, "status", ids).values()} == {"pending"}
    assert calls(user, "squeue") == 1

    frozen = "import time; now = time.monotonic(); time.monotonic = lambda: now"
    loop = "import sys, jsdl_lrms; c = jsdl_lrms.Client(); [c.status(*sys.argv[1:]) for _ in range(50)]"
    user.run(sys.executable, "-c", f"{frozen}; {loop}", *ids.values())
    assert calls(user, "squeue") == 2


@pytest.mark.parametrize(
    ("row", "ours", "ending"),
    [
        ("OUT_OF_MEMORY", True, ("failed", "out-of-memory")),
        ("CANCELLED by 1000", True, ("cancelled", "user")),
        ("RUNNING", True, ("finished", None)),
        ("FAILED", False, ("finished", None)),
    ],
    ids=["outranks exit 0", "says who cancelled", "lags", "is of an old job with the id"],
)
def test_what_accounting_says_of_a_forgotten_job(user, row, ours, ending):
    id = ended_unseen(user)
    account(user, native_id(user, id), row, folder(user, id) if ours else "/home/someone")

    status = user.status(id)

    assert (status["state"], status["reason"]) == ending
    assert calls(user, "sacct") == 1


def test_a_lost_reply_does_not_keep_accounting_from_being_asked_for_other_jobs_by_id(user):
    ids = {"known": ended_unseen(user), "lost": ended_unseen(user)}
    (user.home / f"store/submissions/{ids['lost']}.3.json").unlink()
    (folder(user, ids["lost"]) / "claim").unlink()
    wrap(user, "squeue", "exit 0")
    wrap(user, "sacct", 'echo "$@" >>asked')

    statuses(user, "status", ids)

    assert f"--jobs={native_id(user, ids['known'])} " in (user.home / "asked").read_text()


def test_accounting_that_hangs_delays_one_query_only(user):
    id = user.submit(LATER, *site(user, "file_lag = 0\ncommand_timeout = 2"))
    wrap(user, "squeue", "exit 0")
    wrap(user, "sacct", "exec sleep 60")
    loop = "import sys, time, jsdl_lrms; c = jsdl_lrms.Client();"
    loop += "[(c.status(sys.argv[1]), time.sleep(0.6)) for _ in 'ab']"

    user.run(sys.executable, "-c", loop, id)

    assert (calls(user, "squeue") > 1, calls(user, "sacct")) == (True, 1)
    unwrap(user, "squeue")


def test_the_controllers_out_of_memory_outranks_exit_0(user):
    id = ended_unseen(user)
    wrap(user, "squeue", '"$real" "$@" | sed s/COMPLETED/OUT_OF_MEMORY/')

    status = user.status(id)

    unwrap(user, "squeue")
    assert (status["state"], status["reason"], status["exit_code"]) == ("failed", "out-of-memory", 0)
