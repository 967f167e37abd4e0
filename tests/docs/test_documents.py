"""The manual's XML, put in documents, and its profiles."""

import re
import textwrap
from dataclasses import replace

import pytest

from jsdl_lrms import Client, DataStaging, load, loads

from ..support import PROJECT, User, document, posix, shell_job, spmd_xml
from .pages import example


def with_resources(resources, application=None):
    return document(application or posix()).replace("<Resources></Resources>", resources)


def script(xml, site=None):
    return Client("slurm", site=site).script(loads(xml, strict=True))


def profile(folder, settings):
    (folder / "site.toml").write_text(settings)
    return folder / "site.toml"


def test_our_own_elements():
    lines = script(with_resources(example("docs/reference/documents.md", "lrms:Queue")))
    for words in ("--nodes=2", "--partition=gpu", "--time=0-01:00:00", "--gres=gpu:4", "cuda/12"):
        assert words in lines
    assert "apptainer exec --nv 'my image.sif'" in lines


def test_parallel_levels():
    levels = example("docs/guides/parallel.md", "<par:ParallelApplication>")
    assert textwrap.indent(levels, " " * 6) in (PROJECT / "examples/moldable.jsdl").read_text()
    lines = script(document(posix() + levels, "<IndividualCPUCount><Exact>8</Exact></IndividualCPUCount>"))
    assert ("--nodes=1-4" in lines, "--cpus-per-task=4" in lines) == (True, True)


def test_times():
    lines = script(with_resources(example("docs/guides/times.md", "<t:WaitingTime>")))
    assert ("--time=0-01:00:30" in lines, "--deadline=" in lines) == (True, True)


def test_a_flow():
    whole = (PROJECT / "examples/flow.jsdl").read_text()
    jobs = re.search("<JobDescription>.*</JobDescription>", whole, re.DOTALL)[0]
    body = example(
        "docs/guides/flows.md", "<t:ApplicationJob", {"<JobDescription>...</JobDescription>": jobs}
    )
    flow = loads(f"{whole.partition('<t:ApplicationJob>')[0]}{body}</JobDefinition>", strict=True)

    assert flow == load(PROJECT / "examples/flow.jsdl")
    assert Client("slurm").explain(flow).faults == ()


def test_events_and_their_history(home):
    def entries(history):
        return [re.sub(r"^  \S+ \S+", "", line).split() for line in history.splitlines()]

    user = User(home, {})
    # The second attempt ends when it sees its optimal time in its history.
    wait = 'until jsdl status "$(<id)" | grep -q "attempt 2.*optimal time"; do sleep 0.2; done'
    user.write("solver", f"#!/bin/bash\nmkdir tried || {{ {wait}; exit 0; }}\nexit 75\n", 0o755)
    times = example("docs/guides/times.md", "<t:WaitingTime>", {"1200": 2})
    events = example("docs/guides/events.md", "<t:AllEvents")
    store = f'<posix:Environment name="JSDL_LRMS_HOME">{home}/store</posix:Environment>'
    job = with_resources(times + events, posix(store, executable="solver"))
    id = user.submit(job, "--backend=local", "--strict")
    user.write("id", id)

    assert user.wait(id)["state"] == "finished"
    shown = entries(example("docs/guides/events.md", "History of", {"k3x9q2m7vwbc": id}))
    # On a busy machine, the first attempt reaches its optimal time too.
    assert [entry for entry in entries(user.jsdl("status", id).stdout) if entry in shown] == shown


def test_staging(home, far, web):
    user = User(home, {})
    (far / "mesh.dat").write_text("3 nodes\n")
    staging = example("docs/guides/staging.md", "<DataStaging>", {"https://data.example.org": web.url})
    job = document(posix("<posix:Argument>mesh.dat</posix:Argument>", "cat"), rest=staging)

    assert user.outcome(job, "--backend=local", "--strict")["stdout"] == "3 nodes\n"
    assert not (home / "mesh.dat").exists()


def test_a_site_with_no_network(tmp_path):
    site = profile(tmp_path, example("docs/guides/staging.md", "transfer_queue"))
    job = replace(shell_job("true"), data_staging=[DataStaging(file_name="in", source="http://127.0.0.1/in")])
    report = Client("slurm", site=site).explain(job)
    assert (report.faults, "datamover" in str(report)) == ((), True)


@pytest.mark.parametrize(("name", "starter"), [("MPI.122", "--mpi=pmix_v4"), ("UPC", "upcrun")])
def test_a_sites_launchers(tmp_path, name, starter):
    site = profile(tmp_path, example("docs/guides/launchers.md", "[launchers]"))
    variation = f"http://www.ogf.org/jsdl/2007/02/jsdl-spmd/{name}"
    assert starter in script(document(spmd_xml(variation=variation)), site)
