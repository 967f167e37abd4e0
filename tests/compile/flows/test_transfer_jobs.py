"""Flows on a site whose nodes have no network."""

from dataclasses import replace

import pytest

from jsdl_lrms import DataStaging

from .support import WAIT, endings, flow, on, step, without_network


def staged(job, **ends):
    return replace(job, data_staging=[DataStaging(file_name=f"{job.name}.data", **ends)])


@pytest.mark.parametrize("runner", ["slurm", "pbs"], indirect=True)
def test_a_job_follows_the_transfer_jobs_of_the_one_before_it(runner):
    without_network(runner)
    runner.write("given", "given\n")
    a = staged(step("a", f"{WAIT}; echo a >>a.data"), source="far:/given", target="far:/passed")
    b = staged(step("b", "cat b.data"), source="far:/passed")
    c = staged(step("c", "touch c.data"), target="far:/absent/folder")
    id = runner.submit(flow("a ; b ; c ; d", a, b, c, staged(step("d"), source="far:/given")))
    follower = runner.submit(staged(step("e", "cat e.data"), source="far:/passed"), "--after", f"{id}.0")
    runner.write("go", "")
    runner.drains()

    assert endings(runner, id, 1) == {"a": "finished", "b": "finished", "c": "stage-out", "d": "dependency"}
    assert runner.jsdl("logs", f"{id}.1", follower).stdout == "given\na\n" * 2


@pytest.mark.parametrize("runner", ["slurm"], indirect=True)
def test_a_control_job_cannot_decide_for_a_job_that_a_transfer_job_ends(runner):
    without_network(runner)
    decided = flow("a", staged(step("a", "", on("process failure", "b")), target="far:/out"), "b")

    assert "a job of its own" in runner.jsdl("explain", *runner.site, runner.save(decided), expect=2).stderr
