"""The commands of someone whose machine has ssh and no Slurm."""

import json
import shutil

from ..support import PROJECT, shell_job, until

GATED = "echo first; until [[ -e go ]]; do sleep 0.1; done; echo second"


def test_the_cases_run_unchanged_over_one_connection(traveller, server, hello):
    shutil.copy(hello["openmpi"], server.home / "hello")
    site = server.profile()

    for case, ranks, nodes in (("hybrid-spmd", 6, 3), ("moldable", 8, 4)):
        id = traveller.submit((PROJECT / f"tests/cases/{case}.jsdl").read_text(), "--site", site)
        followed = traveller.jsdl("logs", "--follow", id).stdout
        status = traveller.wait(id)

        assert (status["state"], status["nodes"]) == ("finished", nodes)
        expected = [f"rank {rank} of {ranks} on n{rank // 2 + 1} with 4 threads" for rank in range(ranks)]
        assert sorted(followed.splitlines()) == expected

    id = traveller.submit(shell_job("sleep 600"), "--site", site)
    traveller.jsdl("cancel", id)
    assert traveller.wait(id)["state"] == "cancelled"
    folders = server.home / ".local/state/jsdl-lrms/jobs"
    assert len(list(folders.iterdir())) == 3
    traveller.jsdl("clean", "--older-than", "0s")
    assert list(folders.iterdir()) == []
    assert len(server.connections) == 1


def test_wait_rides_out_an_outage_that_changes_no_state(traveller, server):
    id = traveller.submit(shell_job(GATED), "--site", server.profile(backend="slurm"))
    server.is_down = True
    server.cut()

    assert "cannot reach cluster" in traveller.jsdl("cancel", id, expect=3).stderr
    with traveller.start("jsdl", "wait", "--json", id) as waiting:
        assert "trying again" in waiting.stderr.readline()
        server.write("home/go", "")
        server.is_down = False
        output, _ = waiting.communicate(timeout=120)

    assert json.loads(output)["state"] == "finished"
    assert traveller.jsdl("logs", id).stdout == "first\nsecond\n"


def test_a_submit_whose_reply_is_lost_is_looked_up_and_runs_once(traveller, server):
    stalling = f"""echo >>~/calls; {shutil.which("sbatch")} "$@" >/dev/null; touch ~/queued
    until [ -e ~/go ] || ! [ -e ~/queued ]; do sleep 0.1; done"""
    server.write("home/bin/sbatch", f"#!/bin/sh\n{stalling}\n", 0o755)
    job = traveller.save(shell_job("echo ran >>runs"))

    with traveller.start("jsdl", "submit", "--site", server.profile(backend="slurm"), job) as submitting:
        until((server.home / "queued").exists)
        server.cut()
        id, errors = submitting.communicate(timeout=120)
    server.write("home/go", "")

    assert submitting.returncode == 0, errors
    assert traveller.wait(id.strip())["state"] == "finished"
    assert ((server.home / "calls").read_text(), (server.home / "runs").read_text()) == ("\n", "ran\n")


def test_with_the_cluster_away_a_submit_leaves_nothing_and_planning_works(traveller, server):
    server.is_down = True
    arguments = ("--site", server.profile(backend="slurm"), PROJECT / "tests/cases/moldable.jsdl")

    assert "#SBATCH" in traveller.jsdl("submit", "--dry-run", *arguments).stdout
    assert "Parallelism" in traveller.jsdl("explain", *arguments).stdout
    assert (
        "cannot reach"
        in traveller.jsdl("submit", *arguments[:2], traveller.save(shell_job("true")), expect=3).stderr
    )
    assert traveller.jsdl("list", "--json").stdout == ""


def test_a_full_queue_is_a_refusal_for_now_that_leaves_nothing(traveller, server):
    trying = "echo 'sbatch: error: Slurm job queue full, sleeping and retrying' >&2; exec sleep 600"
    server.write("home/bin/sbatch", f"#!/bin/sh\n{trying}\n", 0o755)
    site = server.profile(backend="slurm", command_timeout=15)

    done = traveller.jsdl("submit", "--site", site, traveller.save(shell_job("true")), expect=2)

    assert "try again later" in done.stderr
    assert traveller.jsdl("list", "--json").stdout == ""
    assert list(server.home.glob(".local/state/jsdl-lrms/jobs/*")) == []
