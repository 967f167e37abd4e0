import json
import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from jsdl_lrms import Reason, Refused, Resources, State, dumps
from jsdl_lrms.backends.local.processes import Process
from jsdl_lrms.model.site import Site
from jsdl_lrms.model.tracking import NativeId, SubmitParams
from jsdl_lrms.sites.connection import open_backend

from ...script.events.support import UNTIL_WAITED_FOR
from ...support import PROGRAMS, shell_job, until

pytestmark = pytest.mark.slow

# It leaves its parent, its session and its environment, and ignores TERM.
FUGITIVE = """(setsid env -i bash -c 'trap "" TERM; echo $$ >fugitive; exec sleep 600' &)
until [[ -s fugitive ]]; do sleep 0.05; done
"""
LASTING = "echo $PPID >script; echo $$ >application; exec sleep 600"
UNTIL_GO = "until [ -e go ]; do sleep 0.1; done"


def pid_in(name):
    return int(until(lambda: Path(name).exists() and Path(name).read_text()))


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def ending(submission):
    (status,) = submission.wait(timeout=60)
    return status.state, status.reason


def supervisor_of(submission):
    return Process.named(submission.status()[0].native_id)


@contextmanager
def bystander():
    with subprocess.Popen(["sleep", "600"]) as process:
        yield process
        process.kill()


def test_nothing_is_left_running_when_a_job_has_finished(client):
    submission = client.submit(shell_job(FUGITIVE))

    assert ending(submission) == (State.FINISHED, None)
    assert not is_running(pid_in("fugitive"))


def test_cancel_sends_term_first(client, patient):
    id = patient(shell_job(f"trap 'echo told >signals; exit' TERM; echo $$ >application; {UNTIL_GO}"))
    pid_in("application")

    client.cancel(id)

    assert client.wait(id, timeout=60)[0].reason is Reason.USER
    assert Path("signals").read_text() == "told\n"


def test_what_the_script_starts_when_it_is_cancelled_is_not_stopped(client, patient, tmp_path):
    tidy = f"({UNTIL_GO}; : >tidied)"
    id = patient(shell_job("true"), f"cd {tmp_path}; sleep 600 & trap '{tidy}' TERM; echo $! >sleeper; wait")
    sleeper = pid_in("sleeper")

    client.cancel(id)
    until(lambda: not is_running(sleeper))
    Path("go").touch()

    client.wait(id, timeout=60)
    assert Path("tidied").exists()


def test_cancel_kills_all_of_the_job_that_outlasts_term_and_no_other(client):
    other = client.submit(shell_job(LASTING))
    stubborn = "trap : TERM; echo $$ >stubborn; while :; do sleep 600 & wait; done"
    submission = client.submit(shell_job(FUGITIVE + stubborn))
    pids = pid_in("fugitive"), pid_in("stubborn")

    submission.cancel()

    assert ending(submission) == (State.CANCELLED, Reason.USER)
    assert not any(map(is_running, pids))
    assert is_running(pid_in("application"))
    assert other.status()[0].state is State.RUNNING


def test_a_term_just_before_the_application_starts_reaches_it(client, patient):
    # The script turns job control on after its last look for a signal.
    id = patient(shell_job(LASTING), "set() { builtin set $@; [ $1 != -m ] || kill -TERM $$; }")

    assert client.wait(id, timeout=60)[0].reason is Reason.SIGNAL


def test_a_signal_in_the_instant_that_the_application_exits_does_not_hang_the_job(client):
    job = shell_job(f"{UNTIL_WAITED_FOR}; kill -USR1 $PPID; exit 7", Resources(wall_time=3000))

    assert ending(client.submit(job)) == (State.FAILED, Reason.EXIT_CODE)


def test_a_process_that_got_a_supervisors_id_is_left_alone():
    with bystander() as process:
        open_backend(Site(backend="local")).cancel([NativeId(f"{process.pid}.1")])
        process.terminate()

        assert process.wait() == -signal.SIGTERM


@pytest.mark.parametrize(
    ("victim", "number"),
    [("script", signal.SIGKILL), ("supervisor", signal.SIGKILL), ("supervisor", signal.SIGTERM)],
)
def test_a_job_whose_script_or_supervisor_is_killed_has_failed_and_is_gone(client, victim, number):
    submission = client.submit(shell_job(LASTING))
    application = pid_in("application")

    os.kill(pid_in("script") if victim == "script" else supervisor_of(submission).pid, number)

    assert ending(submission) == (State.FAILED, Reason.SIGNAL)
    until(lambda: not is_running(application))


@contextmanager
def supervisor_changed(tmp_path, submission, **fields):
    path = tmp_path / "store/jobs" / submission.id / "keeper.json"
    before = path.read_text()
    supervisor = Process.named(json.loads(before)["name"])
    path.write_text(json.dumps(json.loads(before) | fields))
    try:
        yield
    finally:
        path.write_text(before)
        supervisor.send(signal.SIGTERM)
        until(lambda: not supervisor.is_alive())


def test_a_job_from_before_a_restart_has_failed_though_its_id_is_in_use(client, tmp_path):
    submission = client.submit(shell_job(LASTING))

    with supervisor_changed(tmp_path, submission, boot="earlier"):
        assert ending(submission) == (State.FAILED, Reason.NODE_FAILURE)


def test_a_job_of_another_machine_is_unknown_and_is_not_signalled_here(client, tmp_path):
    submission = client.submit(shell_job(LASTING))

    with supervisor_changed(tmp_path, submission, boot="its own", host="login2"):
        (status,) = submission.status()
        with pytest.raises(Refused, match="login2; cancel it there"):
            submission.cancel()

    assert status.state is State.UNKNOWN
    assert "login2" in status.message


def test_a_second_submit_of_one_ticket_starts_nothing(client, tmp_path):
    submission = client.submit(shell_job(LASTING))
    params = SubmitParams(
        tag=submission.id, folder=str(tmp_path / "store/jobs" / submission.id), directory="/"
    )

    accepted = open_backend(Site(backend="local")).submit("", params, {})

    assert accepted.native.id == supervisor_of(submission).name
    assert submission.status()[0].state is State.RUNNING


def test_a_job_outlives_the_job_that_submitted_it(client, tmp_path):
    Path("inner.jsdl").write_text(dumps(shell_job(LASTING)))
    code = f"{PROGRAMS}/jsdl submit --backend local inner.jsdl >id"

    outer = client.submit(shell_job(code, environment={"JSDL_LRMS_HOME": str(tmp_path / "store")}))

    assert ending(outer) == (State.FINISHED, None)
    assert is_running(pid_in("application"))
    assert client.status(Path("id").read_text().strip())[0].state is State.RUNNING
