"""Handlers that act on other jobs."""

from pathlib import Path

import pytest

from ...backends.pbs.live import SITE
from ...support import PROJECT, until
from .support import WAIT, endings, flow, has_started, much_later, on, ran, step


def test_a_job_that_is_started_runs_beside_its_caller(runner):
    caller = step("a", "until grep -qx helper ran; do sleep 0.5; done", on("new machine", "start helper"))
    id = runner.submit(flow("a ; b", caller, "helper", "b"))
    has_started(runner, "a")
    runner.jsdl("event", f"{id}.0", "new machine")
    runner.drains()

    assert set(endings(runner, id, 0).values()) == {"finished"}
    assert ran(runner) == ["a", "helper", "b"]


def test_a_stand_in_for_several_jobs_runs_once(runner):
    a, b, c = (
        step(name, code, on("process failure", "spare"))
        for name, code in zip("abc", ["", "false", "false"], strict=True)
    )
    id = runner.unattended(flow("a ; b ; c ; d", a, b, c, "d", "spare"))

    assert endings(runner, id, 0)["d"] == "finished"
    assert ran(runner) == ["a", "b", "spare", "c", "d"]


def test_a_handler_completes_one_job_and_terminates_another(runner):
    boss = step(
        "boss",
        "until grep -qx x ran && grep -qx y ran; do sleep 0.5; done",
        on("finished", "complete x", "terminate y"),
    )
    id = runner.unattended(
        flow("boss || (x ; x2) || (y ; y2)", boss, step("x", WAIT), step("y", WAIT), "x2", "y2")
    )

    assert endings(runner, id, 1) == {
        "boss": "finished",
        "x": "event",
        "y": "event",
        "x2": "finished",
        "y2": "dependency",
    }


@pytest.mark.parametrize("runner", ["slurm", "pbs"], indirect=True)
@pytest.mark.parametrize("watched", [False, True])
def test_a_job_that_waits_too_long_is_replaced_while_it_is_still_in_the_queue(runner, watched):
    rules = on("waiting time", "small"), on("node failure", "restart")
    large = step("large", "", *rules, waiting_time=1, scheduler_options=much_later(runner))
    id = runner.submit(flow("large ; next", large, "small", "next"))
    if watched:
        assert until(lambda: runner.status(f"{id}.0")["reason"], timeout=180) == "waiting-time"
    has_started(runner, "next")

    assert endings(runner, id, 0) == {"large": "waiting-time", "small": "finished", "next": "finished"}
    assert ran(runner) == ["small", "next"]
    runner.drains()


def test_a_job_that_starts_in_time_is_not_replaced(runner):
    prompt = step("prompt", "", on("waiting time", "other"), waiting_time=3600)
    id = runner.unattended(flow("a ; prompt ; next", "a", prompt, "other", "next"))

    assert endings(runner, id, 0)["other"] == "not-needed"
    assert ran(runner) == ["a", "prompt", "next"]


@pytest.mark.parametrize("runner", ["pbs"], indirect=True)
def test_a_lost_job_is_restarted_on_pbs(runner):
    """No test may take a host from a real cluster, so here a script that is killed counts as lost."""
    fate = (
        (PROJECT / "templates/pbs/other_jobs.sh")
        .read_text()
        .replace("Exit_status = -20", "Exit_status = 137")
    )
    runner.run("mkdir", "-p", "templates/scheduler")
    runner.write("templates/scheduler/other_jobs.sh", fate)
    profile = f'templates = "{runner.home}/templates"\n{Path(SITE).read_text()}'
    runner.site = ("--site", runner.write("site.toml", profile))
    script = "$(pgrep --oldest --session 0 --full '^/bin/bash .*[.]SC$')"
    a = step(
        "a", f"echo try; (($(grep -cx a ran) > 1)) || kill -KILL {script}", on("node failure", "restart")
    )
    id = runner.submit(flow("a ; b", a, "b"))
    runner.drains()

    assert endings(runner, id, 0) == {"a": "finished", "b": "finished"}
    assert runner.jsdl("logs", f"{id}.0").stdout == "try\ntry\n"
