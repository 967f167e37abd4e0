"""Following a sweep, or one of its members."""

import pytest

from ...support import document, posix
from .support import WAIT, endings, ran, step

ARGUMENTS = "".join(f"<posix:Argument>{text}</posix:Argument>" for text in ("-c", f"{WAIT}; exit $0", "0"))
SWEEP = document(posix(ARGUMENTS, "bash")).replace(
    "</JobDefinition>",
    """<Sweep xmlns="http://schemas.ogf.org/jsdl/2009/03/sweep"><Assignment><DocumentNode>
    <NamespaceBinding ns="http://schemas.ggf.org/jsdl/2005/11/jsdl-posix" prefix="p"/>
    <Match>//p:Argument[3]</Match></DocumentNode>
    <Values xmlns="http://schemas.ogf.org/jsdl/2009/03/sweep/functions"><Value>0</Value><Value>{last}</Value>
    </Values></Assignment></Sweep></JobDefinition>""",
)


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


@pytest.mark.parametrize("runner", ["local", "slurm"], indirect=True)
def test_cleaning_a_sweep_neither_stops_nor_frees_what_follows_a_member(runner):
    sweep = runner.submit(SWEEP.format(last=1))
    good, bad = (
        runner.submit(step(name), "--after", f"{sweep}.{at}") for at, name in enumerate(["good", "bad"])
    )
    runner.jsdl("hold", good, bad)
    runner.write("go", "")
    runner.jsdl("wait", sweep, expect=1)

    assert "may yet read its records" in runner.jsdl("clean", f"{sweep}.0", expect=2).stderr
    runner.jsdl("clean", sweep)
    runner.jsdl("release", good)
    assert endings(runner, good, 0) == {"good": "finished"}
    assert endings(runner, bad, 1) == {"bad": "dependency"}
    assert ran(runner) == ["good"]


@pytest.mark.parametrize("runner", ["local"], indirect=True)
def test_a_job_follows_a_sweep_of_which_a_member_has_been_cleaned(runner):
    sweep = runner.submit(SWEEP.replace("-e go", "-e go -o $0 = 00").format(last="00"))
    runner.jsdl("wait", f"{sweep}.1")
    runner.jsdl("clean", f"{sweep}.1")
    follower = runner.submit(step("all"), "--after", sweep)

    assert runner.status(follower)["state"] == "pending"
    runner.write("go", "")
    assert endings(runner, follower, 0) == {"all": "finished"}
