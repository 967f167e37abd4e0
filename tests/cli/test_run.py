"""jsdl run, as a user types it."""

import re
import signal

import pytest

from ..support import User

LOCAL = ("jsdl", "run", "--backend", "local")
TALKER = ("bash", "-c", "echo a; echo oops >&2")


def test_it_gives_the_jobs_output_and_the_resources_that_were_typed(user):
    code = "echo $SLURM_JOB_NAME $SLURM_CPUS_PER_TASK $SLURM_MEM_PER_NODE; echo careful >&2"
    done = user.jsdl("run", "-J", "trial", "-c", "3", "--mem", "200", "--", "bash", "-c", code)
    assert (done.stdout, done.stderr.splitlines()[-1]) == ("trial 3 200\n", "careful")


def test_a_job_that_can_never_start_is_cancelled(user):
    said = user.jsdl("run", "--nodes", "9", "--", "true", expect=1).stderr
    id = re.search(r"can never start.*\njsdl: (\w+) is cancelled", said)[1]
    assert user.wait(id)["state"] == "cancelled"


def test_it_exits_as_the_job_ended_and_says_why(home):
    done = User(home, {}).run(*LOCAL, "--", "bash", "-c", "echo partial; exit 7", expect=1)
    assert done.stdout == "partial\n"
    assert re.search(r"failed \(exit-code\).* 7\n$", done.stderr)


def test_output_comes_while_it_runs_and_ctrl_c_says_that_it_goes_on(home):
    user = User(home, {})
    with user.start(*LOCAL, "--", "bash", "-c", "echo begun; sleep 170") as running:
        assert running.stdout.readline() == "begun\n"
        running.send_signal(signal.SIGINT)
        said = running.communicate(timeout=60)[1]
    id = re.search(r"(\w+) is running, and goes on", said)[1]
    assert (running.returncode, user.status(id)["state"]) == (130, "running")
    user.run(*re.search(r"`(jsdl cancel \w+)`", said)[1].split())
    assert user.wait(id)["state"] == "cancelled"


def test_detached_it_prints_the_id_and_takes_the_options_of_submit(home):
    user = User(home, {})
    first, again = (user.run(*LOCAL, "--detach", "--key", "k", "echo", "hi").stdout.strip() for _ in range(2))
    assert (again, user.jsdl("logs", "--follow", first).stdout) == (first, "hi\n")
    assert user.run(*LOCAL, "--dry-run", "--key", "k2", "echo", "hi").stdout.startswith("#!/")
    assert len(user.jsdl("list", "--json").stdout.splitlines()) == 1


@pytest.mark.parametrize("error", ["both", "{home}/./both"])
def test_errors_that_share_the_outputs_file_come_once(home, error):
    done = User(home, {}).run(*LOCAL, "-o", "both", "-e", error.format(home=home), *TALKER)
    assert (done.stdout, "oops" in done.stderr) == ("a\noops\n", False)


def test_streams_that_are_named_as_themselves_are_not_lost(home):
    done = User(home, {}).run(*LOCAL, "-o", "/dev/stdout", "-e", "/dev/stderr", *TALKER)
    assert (done.stdout, done.stderr.splitlines()[-1]) == ("a\n", "oops")


def test_input_that_the_job_will_not_get_is_told_of_and_left_for_the_next_command(home):
    (home / "list").write_text("a\n")
    user, run = User(home, {}), " ".join(LOCAL)
    done = user.run("bash", "-c", f"{{ {run} true; cat; }} <list")
    assert (done.stdout, "--input" in done.stderr) == ("a\n", True)
    assert "--input" not in user.run(*LOCAL, "true").stderr


def test_piped_input_is_refused_since_the_job_would_run_without_it(home):
    user = User(home, {})
    user.write("data", "1 2 3\n")
    said = user.run("bash", "-c", '"$@" <data', "-", *LOCAL, "--", "wc", expect=2).stderr
    assert "would not get this standard input" in said
    assert user.jsdl("list", "--json").stdout.strip() in ("", "[]")
    assert user.run(*LOCAL, "--input", "data", "--", "wc", "-w").stdout == "3\n"


def test_input_that_comes_after_the_submission_fails_the_command(home):
    user = User(home, {})
    with user.start(*LOCAL, "--", "bash", "-c", "echo begun; until [ -e go ]; do sleep 0.1; done") as running:
        assert running.stdout.readline() == "begun\n"
        running.stdin.write("late\n")
        running.stdin.flush()
        user.write("go", "")
        said = running.communicate(timeout=60)[1]
    assert (running.returncode, "did not get this standard input" in said) == (1, True)
