"""Flows together with transfer jobs, sweeps and cleaning."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from jsdl_lrms import DataStaging

from ..pbs.live import SITE
from ..support import PROJECT, document, posix
from .support import WAIT, endings, flow, on, ran, step

ARGUMENTS = "".join(f"<posix:Argument>{text}</posix:Argument>" for text in ("-c", f"{WAIT}; exit $0", "0"))
SWEEP = document(posix(ARGUMENTS, "bash")).replace(
    "</JobDefinition>",
    """<Sweep xmlns="http://schemas.ogf.org/jsdl/2009/03/sweep"><Assignment><DocumentNode>
    <NamespaceBinding ns="http://schemas.ggf.org/jsdl/2005/11/jsdl-posix" prefix="p"/>
    <Match>//p:Argument[3]</Match></DocumentNode>
    <Values xmlns="http://schemas.ogf.org/jsdl/2009/03/sweep/functions"><Value>0</Value><Value>{last}</Value>
    </Values></Assignment></Sweep></JobDefinition>""",
)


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


@pytest.mark.parametrize(("last", "ending", "exit_status"), [("0", "finished", 0), ("1", "dependency", 1)])
def test_a_job_follows_all_the_members_of_a_sweep(runner, last, ending, exit_status):
    sweep = runner.submit(SWEEP.format(last=last))
    follower, of_one = (
        runner.submit(step(name), "--after", id) for name, id in (("all", sweep), ("one", f"{sweep}.0"))
    )
    runner.write("go", "")
    runner.drains()

    assert endings(runner, follower, exit_status) == {"all": ending}
    assert endings(runner, of_one, 0) == {"one": "finished"}
    assert (
        "cannot follow"
        in runner.jsdl("submit", *runner.site, "--after", follower, runner.save(SWEEP), expect=2).stderr
    )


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


@pytest.mark.parametrize("runner", ["pbs"], indirect=True)
def test_a_lost_job_is_restarted_on_pbs(runner):
    """No test may take a host from a real cluster, so here a script that is killed counts as lost."""
    fate = (
        (PROJECT / "jsdl_lrms/templates/pbs/fate.sh.j2")
        .read_text()
        .replace("Exit_status = -20", "Exit_status = 137")
    )
    runner.run("mkdir", "-p", "templates/scheduler")
    runner.write("templates/scheduler/fate.sh.j2", fate)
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
