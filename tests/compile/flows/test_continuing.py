"""`restart` at the time limit: a run that checkpoints outlasts its allocation."""

import shutil
from dataclasses import replace

import pytest

from jsdl_lrms import DataStaging

from ...support import PROJECT, until
from .support import endings, flow, has_started, on, ran, step

FOR_EVER = "while :; do sleep 0.2; done"


def test_the_example_goes_on_from_its_checkpoint(runner):
    shutil.copy(PROJECT / "examples/checkpoint.sh", runner.home)
    example = (PROJECT / "examples/checkpoint.jsdl").read_text()
    id = runner.unattended(runner.save(example.replace(">150<", ">7<")), "--strict", "--walltime", "5s")

    status, lines = runner.status(id), runner.jsdl("logs", id).stdout.splitlines()
    steps = [int(line.split()[-1]) for line in lines]
    assert (status["state"], status["attempt"]) == ("finished", len(lines) - 1)
    assert (lines[0], lines[-1]) == ("from step 0", "done at step 7")
    assert len(steps) > 2
    assert steps[1] > 0


def test_files_stay_for_the_next_job_and_only_the_last_sends_them(runner):
    runner.write("given", "given\n")
    code = f"echo more >>state; echo $(ls sent 2>/dev/null) >>seen; (($(wc -l <state) > 2)) || {FOR_EVER}"
    ends = {"source": f"file://{runner.home}/given", "target": f"file://{runner.home}/sent"}
    long = replace(
        step("long", code, on("time limit", "restart"), wall_time=5),
        data_staging=[DataStaging(file_name="state", delete_on_termination=True, **ends)],
    )
    id = runner.unattended(flow("long ; next", long, step("next", "cat sent")))

    assert endings(runner, id, 0) == {"long": "finished", "next": "finished"}
    assert runner.jsdl("logs", f"{id}.1").stdout == "given\nmore\nmore\n"
    assert (runner.home / "seen").read_text() == "\n\n"
    assert not (runner.home / "state").exists()


def test_the_last_attempt_ends_at_its_time_limit(runner):
    endless = step("long", FOR_EVER, on("time limit", "restart", conditions=["attempt < 2"]), wall_time=4)
    id = runner.unattended(flow("long ; next", endless, "next"))

    assert endings(runner, id, 1) == {"long": "time-limit", "next": "dependency"}
    assert ran(runner) == ["long", "long"]


@pytest.mark.parametrize("runner", ["slurm", "pbs"], indirect=True)
def test_a_job_that_is_deleted_at_the_scheduler_does_not_continue(runner):
    id = runner.submit(step("long", FOR_EVER, on("time limit", "restart"), wall_time=600))
    has_started(runner, "long")
    runner.delete(id, "e0")
    runner.drains()

    assert (runner.wait(id)["state"], ran(runner)) == ("cancelled", ["long"])


@pytest.mark.parametrize("runner", ["slurm"], indirect=True)
@pytest.mark.parametrize("attempts", [2, 3])
def test_a_job_is_cancelled_between_two_attempts(runner, attempts):
    restart = on("time limit", "restart", conditions=[f"attempt < {attempts}"])
    first = runner.submit(step("first", "until [ -e go ]; do sleep 0.1; done"))
    id = runner.submit(step("long", FOR_EVER, restart, wall_time=2), "--after", first)
    runner.run("scontrol", "hold", runner.native_ids(id)["e0i0"])
    runner.write("go", "")
    until(lambda: "a control job is to run" in runner.status(id)["message"], timeout=180, pause=0.5)

    runner.jsdl("cancel", id)
    runner.drains()

    assert (endings(runner, id, 1), ran(runner)) == ({"long": "user"}, ["first", "long"])
