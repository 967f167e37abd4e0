"""A run that is interrupted while its jobs wait."""

import os
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from ..support import until
from .support import left_in_store, queued, wrap


@contextmanager
def waiting_doctor(user, *argv):
    site = user.write("site.toml", 'directives = ["--begin=now+3600"]')
    with user.start("jsdl", "doctor", "--site", site, *argv) as running:
        until(lambda: queued(user))
        yield running


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("thread", ["main", "other"])
def test_an_interrupted_run_clears_up(user, number, thread):
    with waiting_doctor(user, "--only=shape", "--only=dependency") as running:
        # The kernel may hand a signal to any thread, and prefers the one whose id it is sent to.
        others = {int(task.name) for task in Path(f"/proc/{running.pid}/task").iterdir()} - {running.pid}
        os.kill(running.pid if thread == "main" else others.pop(), number)
        _, said = running.communicate(timeout=180)

    assert (running.returncode, said) == (128 + number, "jsdl: interrupted; clearing up\n")
    assert (queued(user), left_in_store(user)) == ([], [])


@pytest.mark.parametrize(("number", "gives_up"), [(signal.SIGTERM, False), (signal.SIGINT, True)])
def test_only_a_second_ctrl_c_stops_the_clearing_up_and_it_tells_what_is_left(user, number, gives_up):
    wrap(user, "scancel", "[[ $1 == --me ]] || { : >~/asked; until [[ -e ~/go ]]; do sleep 0.1; done; }")

    with waiting_doctor(user, "--only=signal") as running:
        running.send_signal(number)
        until((user.home / "asked").exists)
        running.send_signal(number)
        user.write("go", "")
        _, said = running.communicate(timeout=180)

    assert ("jobs may be left" in said, bool(left_in_store(user))) == (gives_up, gives_up), said


@pytest.mark.parametrize("is_baseline", [False, True])
def test_earlier_results_stay_only_if_they_are_the_baseline(user, is_baseline):
    user.jsdl("doctor", "--junit=out.xml")
    earlier = (user.home / "out.xml").read_text()

    with waiting_doctor(
        user, "--only=signal", "--junit=out.xml", *["--baseline=./out.xml"] * is_baseline
    ) as running:
        running.terminate()
        running.communicate(timeout=180)

    assert "<testcase" in earlier
    assert (user.home / "out.xml").read_text() == (earlier if is_baseline else "")
