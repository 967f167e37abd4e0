"""Flows on a site whose nodes have no network."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from jsdl_lrms import DataStaging

from ...backends.pbs.live import SITE
from .support import WAIT, endings, flow, on, step


def without_network(runner):
    """A profile in which `far:/NAME` is a file of the user's that only transfer jobs may touch."""
    copy = runner.write(
        "copy", f'#!/bin/bash\ncp "${{1/#far:/{runner.home}}}" "${{2/#far:/{runner.home}}}"\n', 0o755
    )
    queue, profile = "short", 'backend = "slurm"'
    if runner.backend == "pbs":
        queue = re.search(r"default_queue = (\S+)", runner.run("qstat", "-B", "-f").stdout)[1]
        profile = Path(SITE).read_text()
    schemes = f'schemes.far.fetch = ["{copy}", "{{uri}}", "{{file}}"]\n'
    schemes += f'schemes.far.send = ["{copy}", "{{file}}", "{{uri}}"]'
    runner.site = (
        "--site",
        runner.write("site.toml", f'network = false\ntransfer_queue = "{queue}"\n{schemes}\n{profile}\n'),
    )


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
def test_a_gate_cannot_decide_for_a_job_that_a_transfer_job_ends(runner):
    without_network(runner)
    gated = flow("a", staged(step("a", "", on("process failure", "b")), target="far:/out"), "b")

    assert "a job of its own" in runner.jsdl("explain", *runner.site, runner.save(gated), expect=2).stderr
