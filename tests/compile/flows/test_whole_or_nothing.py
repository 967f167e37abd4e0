"""A scheduler that refuses, or a client that dies, part of the way through a flow."""

import shutil

import pytest

from ...support import stored_ids
from .support import WAIT, endings, flow, ran, statuses, step

NAMES = [f"j{number}" for number in range(10)]
TEN = flow("(j0 || j1 || j2) ; j3 ; (j4 || j5) ; j6 ; (j7 || j8) ; j9", *NAMES)
pytestmark = pytest.mark.parametrize("runner", ["slurm", "pbs"], indirect=True)
COMMANDS = {
    "slurm": {"submit": "sbatch", "release": "scontrol"},
    "pbs": {"submit": "qsub", "release": "qrls"},
}


def fault(runner, kind, call, code):
    """The variables for one run of jsdl, in which `code` runs at that call of the command, which is $real."""
    program, folder = COMMANDS[runner.backend][kind], runner.home / "faulty"
    runner.run("mkdir", folder)
    real = shutil.which(program, path=runner.environment["PATH"])
    count = f"echo >>{folder}/calls; (($(wc -l <{folder}/calls) != {call})) || {{ {code}; }}"
    runner.write(f"faulty/{program}", f'#!/bin/bash\nreal={real}\n{count}\nexec "$real" "$@"\n', 0o755)
    return {"PATH": f"{folder}:{runner.environment['PATH']}"}


def test_when_job_7_of_10_is_refused_none_stays_and_the_key_is_free(runner):
    refuse = 'echo "${real##*/}: error: no such account" >&2; exit 1'
    argv = ("submit", *runner.site, "--key", "k", runner.save(TEN))
    done = runner.jsdl(*argv, env=fault(runner, "submit", 7, refuse), expect=2)
    runner.drains()

    assert "j6: " in done.stderr
    assert "no such account" in done.stderr
    assert (ran(runner), runner.jsdl("list").stdout) == ([], "")
    assert set(endings(runner, runner.jsdl(*argv).stdout.strip(), 0).values()) == {"finished"}


def test_a_flow_cannot_be_released_as_it_is_being_submitted(runner):
    stored = "$(ls store/submissions | cut -d. -f1 | uniq)"
    release = f"(cd ~; JSDL_LRMS_HOME=store jsdl release {stored}; echo $?) &>~/told </dev/null"
    id = runner.submit(flow("a ; b", "a", "b"), env=fault(runner, "submit", 2, release))

    assert (runner.home / "told").read_text().endswith("is not wholly queued yet; try again once it is\n2\n")
    assert set(endings(runner, id, 0).values()) == {"finished"}


def test_a_job_whose_reply_is_lost_is_found_and_the_flow_goes_on(runner):
    id = runner.submit(TEN, env=fault(runner, "submit", 2, '"$real" "$@" >/dev/null; exit 0'))

    assert set(endings(runner, id, 0).values()) == {"finished"}
    assert sorted(ran(runner)) == NAMES


def test_when_a_request_is_lost_the_whole_flow_is_withdrawn(runner):
    runner.submit(TEN, env=fault(runner, "submit", 2, "exit 0"), expect=3)
    runner.drains()

    assert (ran(runner), runner.jsdl("list").stdout) == ([], "")


def test_when_the_client_dies_midway_nothing_runs_and_the_next_look_clears_the_queue(runner):
    runner.submit(TEN, env=fault(runner, "submit", 7, "kill -KILL $PPID; exit 1"), expect=-9)
    assert len(runner.queued()) == 6
    (id,) = stored_ids(runner.home)

    assert {each["reason"] for each in statuses(runner, "status", id).values()} == {"setup"}
    runner.drains()
    assert ran(runner) == []


@pytest.mark.parametrize(("kind", "call"), [("submit", 7), ("release", 1)])
def test_when_the_client_dies_its_key_runs_each_job_once(runner, kind, call):
    runner.submit(TEN, "--key", "k", env=fault(runner, kind, call, "kill -KILL $PPID; exit 1"), expect=-9)
    id = runner.submit(TEN, "--key", "k")
    runner.drains()

    assert runner.submit(TEN, "--key", "k") == id
    assert set(endings(runner, id, 0).values()) == {"finished"}
    assert sorted(ran(runner)) == NAMES


def test_a_predecessor_that_pbs_has_just_forgotten_does_not_cost_the_job(runner):
    if runner.backend != "pbs":
        pytest.skip("Slurm remembers a job for minutes after its end")
    first = runner.submit(step("first", WAIT))
    forgotten = """sed -E 's/afterok:[0-9]+/afterok:999999/' | "$real" "$@"; exit"""
    second = runner.submit(step("second"), "--after", first, env=fault(runner, "submit", 1, forgotten))
    runner.write("go", "")

    assert endings(runner, second, 0) == {"second": "finished"}
    assert ran(runner) == ["first", "second"]
