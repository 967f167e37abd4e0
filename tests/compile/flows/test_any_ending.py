"""Jobs that follow others however those end, and graphs that are no nest of series."""

import pytest

from .support import WAIT, endings, flow, much_later, ran, step


def test_a_job_follows_one_that_fails_and_each_keeps_its_ending(runner):
    first = runner.submit(step("first", f"{WAIT}; echo ended >>ran; exit 3"))
    second = runner.submit(step("second"), "--after-any", first)
    runner.write("go", "")
    runner.drains()

    assert ran(runner) == ["first", "ended", "second"]
    assert endings(runner, first, 1) | endings(runner, second, 0) == {
        "first": "exit-code",
        "second": "finished",
    }


def test_a_job_follows_one_that_is_removed_for_a_failure(runner):
    doomed = runner.submit(flow("a ; b", step("a", f"{WAIT}; echo ended >>ran; false"), "b"))
    last = runner.submit(step("last"), "--after-any", doomed)
    runner.write("go", "")
    runner.drains()

    assert ran(runner) == ["a", "ended", "last"]
    assert endings(runner, doomed, 1) == {"a": "exit-code", "b": "dependency"}
    assert endings(runner, last, 0) == {"last": "finished"}


@pytest.mark.parametrize("runner", ["slurm", "pbs"], indirect=True)
def test_a_job_follows_one_that_is_cancelled_before_it_starts(runner):
    first = runner.submit(step("first", scheduler_options=much_later(runner)))
    second = runner.submit(step("second"), "--after-any", first)
    runner.jsdl("cancel", first)

    assert endings(runner, second, 0) == {"second": "finished"}
    assert ran(runner) == ["second"]


def test_the_last_job_of_a_flow_runs_after_a_failure_far_before_it(runner):
    id = runner.unattended(flow("a ; b ;; tidy", step("a", "false"), "b", "tidy"))

    assert endings(runner, id, 1) == {"a": "exit-code", "b": "dependency", "tidy": "finished"}
    assert ran(runner) == ["a", "tidy"]


def test_a_flow_in_the_shape_of_an_n(runner):
    # `d` needs only `b`, and so runs while `a` waits for it.
    a = step("a", "until grep -qx d ran; do sleep 0.5; done")
    id = runner.unattended(flow("(a ; c) || (b ; (c || d))", a, "b", "c", "d"))

    assert set(endings(runner, id, 0).values()) == {"finished"}
    assert ran(runner)[2:] == ["d", "c"] or ran(runner) == ["b", "d", "a", "c"]
