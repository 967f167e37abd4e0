"""Cancelling, with jsdl or behind its back, leaves nothing waiting."""

import signal

import pytest

from jsdl_lrms.backends.local.processes import Process

from .support import WAIT, endings, flow, has_started, much_later, on, ran, step


def test_cancelling_a_flow_empties_the_queue(runner):
    guarded = step("b", "", on("process failure", "spare"), on("node failure", "restart"))
    id = runner.submit(flow("a ; b ; c", step("a", WAIT), guarded, "spare", "c"))
    has_started(runner, "a")
    runner.jsdl("cancel", id)
    runner.drains()

    assert set(endings(runner, id, 1).values()) == {"user"}
    assert ran(runner) == ["a"]


@pytest.mark.parametrize("runner", ["local"], indirect=True)
def test_a_job_that_is_slow_to_go_is_still_cancelled_by_the_user(runner):
    id = runner.submit(flow("a ; b", step("a", WAIT), "b"))
    has_started(runner, "a")
    supervisor = Process.named(runner.status(f"{id}.1")["native_id"])
    supervisor.send(signal.SIGSTOP)
    try:
        runner.jsdl("cancel", id)
        runner.wait(f"{id}.0")
    finally:
        supervisor.send(signal.SIGCONT)

    assert endings(runner, id, 1) == {"a": "user", "b": "user"}


def test_cancelling_a_waiting_job_leaves_nothing_waiting_for_ever(runner):
    guarded = step("b", "", on("process failure", "spare"), on("node failure", "restart"))
    id = runner.submit(flow("a ; b ; c ; d", step("a", WAIT), guarded, "spare", "c", "d"))
    follower = runner.submit(step("later"), "--after", id)
    runner.jsdl("cancel", f"{id}.1")
    runner.write("go", "")
    runner.drains()

    assert list(endings(runner, id, 1).values()) == [
        "finished",
        "user",
        "not-needed",
        "dependency",
        "dependency",
    ]
    assert endings(runner, follower, 1) == {"later": "dependency"}
    assert ran(runner) == ["a"]


@pytest.mark.parametrize("runner", ["slurm", "pbs"], indirect=True)
def test_the_retries_of_a_job_that_is_deleted_as_it_waits_do_not_pass_for_it(runner):
    a = step("a", "", on("node failure", "restart"), scheduler_options=much_later(runner))
    id = runner.submit(flow("a ; b", a, "b"))
    runner.delete(id, "e0")

    assert endings(runner, id, 1) == {"a": "user", "b": "dependency"}
    runner.drains()
    assert ran(runner) == []
