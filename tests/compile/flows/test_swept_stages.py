"""Sweeps that follow other jobs, that are stages of a flow, and that have transfer jobs."""

import json
import shutil
from dataclasses import replace

import pytest

from jsdl_lrms import DataStaging, Sweep

from ...requirements import require
from ...support import PROJECT
from .support import WAIT, endings, flow, members, ran, step, without_network


@pytest.mark.parametrize(("code", "ending", "runs"), [("true", "finished", 3), ("false", "dependency", 0)])
def test_a_sweep_follows_a_job(runner, code, ending, runs):
    first = runner.submit(step("first", f"{WAIT}; echo ended >>ran; {code}"))
    id = runner.submit(Sweep(step("member"), range(3)), "--after", first)
    runner.write("go", "")
    runner.drains()

    assert members(runner, id) == [ending] * 3
    assert ran(runner) == ["first", "ended", *["member"] * runs]


@pytest.mark.parametrize(("mark", "ending"), [(";", "dependency"), (";;", "finished")])
def test_what_follows_a_stage_of_which_a_member_fails(runner, mark, ending):
    sweep = Sweep(step("member", "(({index} != 1))"), range(3))
    id = runner.unattended(flow(f"first ; member {mark} last", "first", sweep, "last"))

    assert members(runner, id) == ["finished", "finished", "exit-code", "finished", ending]
    assert ran(runner) == ["first", *["member"] * 3, *["last"] * (ending == "finished")]


def test_the_example_prepares_runs_its_mpi_members_and_merges_though_one_fails(runner):
    require("mpicc")
    shutil.copy(PROJECT / "examples/pi.c", runner.home)
    # The program takes no seed of 0.
    example = (PROJECT / "examples/study.jsdl").read_text().replace('"1" end="200"', '"0" end="3"')
    id = runner.unattended(runner.save(example), "--strict")

    assert members(runner, id) == ["finished", "exit-code", *["finished"] * 4]
    assert runner.jsdl("logs", f"{id}.2").stdout == f"{3 * 2 * 100_000} darts: 3.14\n"


@pytest.mark.parametrize("runner", ["slurm", "pbs"], indirect=True)
def test_each_member_has_its_own_files_moved_by_transfer_jobs(runner):
    without_network(runner)
    for number in (0, 2, 3):
        runner.write(f"in-{number}", f"input {number}\n")
    (runner.home / "out-3").mkdir(mode=0o500)
    staging = [DataStaging(file_name="data-{index}", source="far:/in-{index}", target="far:/out-{index}")]
    job = replace(step("member", "echo ran >>data-{index}"), data_staging=staging)
    id = runner.unattended(Sweep(job, range(4)))

    assert members(runner, id) == ["finished", "stage-in", "finished", "stage-out"]
    assert [(runner.home / f"out-{it}").read_text() for it in (0, 2)] == ["input 0\nran\n", "input 2\nran\n"]


@pytest.mark.parametrize("runner", ["slurm"], indirect=True)
def test_many_jobs_that_follow_one_are_still_one_array(runner):
    first = runner.submit(step("first", f"{WAIT}; echo ended >>ran"))
    files = [runner.save(step("each", f"echo {number}")) for number in range(5)]
    program = (
        "import json, sys, jsdl_lrms as j; jobs = map(j.load, sys.argv[2:]);"
        "print(json.dumps([it.id for it in j.Client('slurm').submit_many(jobs, after=[sys.argv[1]])]))"
    )
    ids = json.loads(runner.run("python", "-c", program, first, *files).stdout)
    assert len(runner.queued()) == 2
    runner.write("go", "")

    assert [endings(runner, id, 0) for id in ids] == [{"each": "finished"}] * 5
    assert ran(runner) == ["first", "ended", *["each"] * 5]
    assert runner.jsdl("logs", *ids).stdout.split() == list("01234")
