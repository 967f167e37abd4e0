"""What is planned for a flow, with no scheduler."""

import re
import subprocess
from dataclasses import replace

import pytest

from jsdl_lrms import Client, Flow, Refused
from jsdl_lrms.backends.pbs.backend import Pbs
from jsdl_lrms.compile.graph import MAX_PARENTS, Part, make_graph

from ...requirements import require
from ...support import shell_job
from .support import flow, on, step

ODD = "it's $(touch odd) \\ * `x` <b>"
EVERY_ROLE = flow(
    "(a || b || c || d || e || f) ; (g || h || i || j || k) ; last",
    step("a", "", on("node failure", "restart"), on("out of memory", ODD), on("alarm", "start helper")),
    step("b", "", on("process failure", "shared")),
    step("c", "", on("process failure", "shared", "terminate b")),
    step("d", "", on("preempted", "complete"), on("waiting time", "complete"), waiting_time=60),
    step("g", "", on("finished", "start tidy")),
    step("h", "", on("alarm", "start aid")),
    replace(step("odd"), name=ODD),
    *"efijk",
    *("last", "helper", "shared", "tidy", "aid"),
)


def scripts(document, backend, **options):
    return re.split(r"(?m)^(?=#!/bin/bash$)", Client(backend).script(document, **options))[1:]


def test_two_stages_of_500_jobs_have_about_1000_edges():
    stages = [[f"{stage}{number}" for number in range(500)] for stage in "ab"]
    order = " ; ".join(f"({' || '.join(stage)})" for stage in stages)
    nodes = make_graph(order, [Part(name) for stage in stages for name in stage], Pbs.capabilities)

    assert sum(len(node.parents) for node in nodes) < 1050
    assert max(len(node.parents) for node in nodes) <= MAX_PARENTS
    before = {}
    for node in nodes:
        before[node.key] = {key for parent in node.needs for key in (parent, *before[parent])}
    assert all(before[f"e{job}"] >= {f"e{n}" for n in range(500)} for job in range(500, 1000))


@pytest.mark.parametrize(
    ("backend", "directive"), [("slurm", "#SBATCH --dependency="), ("pbs", "#PBS -W depend=")]
)
def test_a_plain_flow_needs_only_the_schedulers_dependencies(backend, directive):
    a, b, c = scripts(flow("(a || b) ; c", *"abc"), backend)

    assert f"{directive}afterok:e0:e1\n" in c
    assert [bool(re.search(r"(?m)^#(SBATCH --hold|PBS -h)$", each)) for each in (a, b, c)] == [
        True,
        True,
        False,
    ]


@pytest.mark.parametrize("backend", ["slurm", "pbs", "local"])
def test_every_script_passes_shellcheck(backend, tmp_path):
    require("shellcheck")
    # Retries and failure handlers repeat, but for their numbers.
    kinds = {re.sub(r"\d+", "", script): script for script in scripts(EVERY_ROLE, backend)}
    for number, script in enumerate(kinds.values()):
        if "A control job" in script or "jsdl_count_retry /" in script:
            (tmp_path / f"{number}.sh").write_text(script.partition("# ---- runtime/")[0])
    done = subprocess.run(
        ["shellcheck", "-fgcc", *tmp_path.glob("*.sh")], capture_output=True, text=True, check=False
    )

    assert (done.returncode, done.stdout) == (0, "")


def test_the_project_is_the_account_of_the_jobs_that_name_none_and_of_their_control_jobs():
    own = replace(step("b"), projects=["own"])
    document = replace(flow("a ; b", step("a", "", on("process failure", "c")), own, "c"), projects=["all"])

    accounts = re.findall(r"--job-name=(\S+)(?s:.*?)--account=(\S+)", Client("slurm").script(document))
    assert dict(accounts) == dict.fromkeys(["a", "c", "control-start-c", "control-choice-a"], "all") | {
        "b": "own"
    }


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (
            flow("a", step("a", "", on("x", "b")), step("b", "", on("x", "c")), step("c", "", on("x", "b"))),
            "in a circle",
        ),
        (step("a", "", on("node failure", "restart", conditions=["attempt < 11"])), "the limit is 10"),
        (flow("a ; b", "a", step("b", scheduler_options=["--dependency=singleton"])), "order of the jobs"),
        (flow("a ; b", "a"), "no JobDescription has the JobName 'b'"),
        (Flow(jobs=[], order=""), "JobDescription"),
    ],
)
def test_what_cannot_be_done_is_refused(document, words):
    with pytest.raises(Refused, match=words):
        Client("slurm").script(document)


def test_explain_draws_the_tree_and_names_the_control_jobs(laptop):
    document = flow("(a || b) ; c", "a", step("b", "", on("process failure", "d")), "c", "d")

    assert laptop.jsdl("explain", "--backend", "slurm", laptop.save(document)).stdout.splitlines()[:11] == [
        "a flow of 4 jobs, with 2 one-CPU control jobs",
        "",
        "in order",
        "|- together",
        "|  |- a",
        "|  `- b",
        "|     `- or d",
        "`- c",
        "",
        "control job 'is d needed?' after 'b'",
        "control job 'may what follows b run?' after 'b', 'd'",
    ]


def test_mermaid_keeps_names_as_text(laptop):
    document = flow('a ; "<b>;]"', "a", "<b>;]")
    done = laptop.jsdl("explain", "--backend", "pbs", "--mermaid", laptop.save(document))

    assert done.stdout == 'flowchart TD\n    e0["a"]\n    e1["#60;b#62;#59;#93;"]\n    e0 --> e1\n'
    assert (
        "not a flow"
        in laptop.jsdl("explain", "--backend", "pbs", "--mermaid", laptop.save(step("a")), expect=2).stderr
    )


def test_after_an_id_that_is_not_there_or_not_ones_own_is_refused():
    with Client("local") as client:
        theirs = client.scoped("ann").submit(shell_job("true"))
        theirs.wait(timeout=120)
        for id in ("bcdfghjkmnpq", theirs.id):
            with pytest.raises(Refused, match="there is no job"):
                client.scoped("bob").submit(step("b"), after=id)
        assert len(client.jobs()) == 1


def test_pbs_says_that_it_cannot_tell_of_preemption():
    job = step("a", "", on("preempted", "restart"))

    assert "job history" in str(Client("pbs").explain(job).warnings)
    assert "job history" in str(Client("pbs").explain(job, strict=True).faults)
