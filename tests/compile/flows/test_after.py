"""Following a job or a flow that was submitted earlier."""

import pytest

from ...support import shell_job
from .support import WAIT, endings, flow, ran, step


def test_after_waits_for_a_job_and_for_a_flow(runner):
    first = runner.submit(step("first", WAIT))
    middle = runner.submit(flow("a || b", "a", "b"), "--after", first)
    last = runner.submit(step("last"), "--after", middle, "--after", first)

    assert runner.status(last)["state"] == "pending"
    runner.write("go", "")
    runner.drains()
    assert endings(runner, last, 0) == {"last": "finished"}
    assert (ran(runner)[0], sorted(ran(runner)[1:3]), ran(runner)[3]) == ("first", ["a", "b"], "last")


@pytest.mark.parametrize(
    ("code", "ending", "exit_status"), [("true", "finished", 0), ("false", "dependency", 1)]
)
def test_after_what_has_ended_goes_by_its_ending(runner, code, ending, exit_status):
    first = runner.submit(shell_job(code), "--wait", expect=exit_status)
    second = runner.submit(step("second"), "--after", first)

    assert endings(runner, second, exit_status) == {"second": ending}
    assert len(ran(runner)) == 1 - exit_status


@pytest.mark.parametrize("runner", ["local"], indirect=True)
def test_cleaning_takes_a_flow_whole_and_does_not_stop_what_follows_it(runner):
    id = runner.submit(flow("a ; b", step("a", WAIT), "b"))
    follower = runner.submit(step("c"), "--after", id)
    runner.jsdl("hold", follower)
    runner.write("go", "")
    runner.jsdl("wait", id)

    assert "cleaned together" in runner.jsdl("clean", f"{id}.0", expect=2).stderr
    assert runner.jsdl("clean").stdout.split() == [f"{id}.0", f"{id}.1"]
    runner.jsdl("release", follower)
    assert endings(runner, follower, 0) == {"c": "finished"}
    assert [path.name for path in runner.home.glob("store/jobs/*")] == [follower]
    assert ran(runner) == ["a", "b", "c"]
