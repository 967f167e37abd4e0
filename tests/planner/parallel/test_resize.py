"""jsdl resize."""

import shutil

import pytest

from jsdl_lrms import Level, Range

from ...support import PROJECT, until
from .support import PROBE, level_job, occupy, queued, reported, size

WORK = ": >up.$SLURM_PROCID; until [[ -e stop ]]; do sleep 0.1; done"


def job(code=WORK, *, malleable=True, topology="unrestricted", most=6, **resources):
    """Two processes on each node."""
    processes = Level(parallelism=Range.between(2, most), topology=topology, malleable=malleable)
    return level_job(processes, command=("bash", "-c", code), individual_cpu_count=2, **resources)


def running(user, job, *argv, processes=6):
    id = user.submit(job, "--backend", "slurm", *argv)
    until(lambda: len(list(user.home.glob("up.*"))) == processes)
    return id


def shrink(user, id, *size):
    user.jsdl("resize", id, *size, "--notice", "0")


def before_scontrol(user, code):
    """An environment in which each call of scontrol runs this code first."""
    (user.home / "bin").mkdir()
    user.write("bin/scontrol", f'#!/bin/sh\n{code}\nexec {shutil.which("scontrol")} "$@"\n', 0o755)
    return {"PATH": f"{user.home}/bin:{user.environment['PATH']}"}


def refused(user, id, *size):
    return user.jsdl("resize", id, *size, expect=2).stderr


def test_a_pending_job_takes_any_size_of_its_range_and_no_other(user):
    filler = occupy(user, 4)
    id = user.submit(job(PROBE, malleable=False, topology="power2", most=8), "--backend", "slurm")

    assert "sizes are 1 to 2, 4" in refused(user, id, "--nodes", 3)
    assert "cannot have 6 processes" in refused(user, id, "--processes", 6)
    assert "give one of them" in refused(user, id)
    user.jsdl("resize", id, "--nodes", 1)
    user.jsdl("resize", id, "--processes", 4)
    user.run("scancel", filler)

    assert size(user.wait(id)) == (2, 4, 1)
    assert reported(user.jsdl("logs", id).stdout) == [(2, 1)] * 2
    assert "is finished" in refused(user, id, "--nodes", 1)


def test_a_held_job_stays_held(user):
    occupy(user, 4)
    id = user.submit(job(), "--backend", "slurm")
    user.jsdl("hold", id)

    user.jsdl("resize", id, "--nodes", 3)

    status = user.status(id)
    assert (status["state"], queued(user, status["native_id"], "%D")) == ("held", "3")


def test_a_job_that_starts_just_as_it_is_resized_keeps_its_nodes(user):
    filler = occupy(user, 4)
    id = user.submit(job(malleable=False, most=8), "--backend", "slurm")
    start = f"scancel {filler}; until [ -e {user.home}/up.0 ]; do sleep 0.1; done"

    reply = user.jsdl("resize", id, "--nodes", 1, env=before_scontrol(user, start), expect=2)

    assert "has just started" in reply.stderr
    status = user.status(id)
    assert queued(user, status["native_id"], "%T %D") == f"RUNNING {status['nodes']}"


def test_a_running_job_that_is_not_malleable_is_left_alone(user):
    id = running(user, job(malleable=False))

    assert "not malleable" in refused(user, id, "--nodes", 2)

    user.write("stop", "")
    status = user.wait(id)
    assert (status["state"], size(status)) == ("finished", (3, 6, 1))


def test_a_job_of_one_size_is_refused(user):
    id = user.submit(level_job(2), "--backend", "slurm")

    assert "has only one size" in refused(user, id, "--nodes", 1)


def test_the_remaining_processes_are_told_and_go_on(user):
    listen = """trap 'grep -h ^processes= "$JSDL_SIZE_FILE" >>told.$SLURM_PROCID' USR1"""
    id = running(
        user, job(f"{listen}; {WORK}; echo $SLURM_PROCID", most=5, resize_signal="USR1"), processes=5
    )

    shrink(user, id, "--processes", 2)

    assert "cannot add nodes to a running job" in refused(user, id, "--nodes", 2)
    occupy(user, 3)
    told = [user.home / f"told.{rank}" for rank in (0, 1)]
    until(lambda: all(file.exists() for file in told))
    user.write("stop", "")
    status = user.wait(id)
    assert (status["state"], size(status)) == ("finished", (1, 2, 1))
    assert sorted(user.jsdl("logs", id).stdout.split()) == ["0", "1"]
    assert [file.read_text() for file in told] == ["processes=2\n"] * 2


ENDINGS = {
    "an exit code": ("exit 7", "exit-code", 7),
    "a signal": ("kill -KILL $$", "signal", 137),
}


@pytest.mark.parametrize(("ending", "reason", "exit_code"), ENDINGS.values(), ids=ENDINGS)
def test_a_remaining_process_that_fails_ends_the_job(user, ending, reason, exit_code):
    site = user.write("site.toml", 'backend = "slurm"\ngrace = 1\n')
    others_hang = f"{WORK}; ((SLURM_PROCID != 1)) || {ending}; trap '' TERM; sleep 600"
    id = running(user, job(others_hang), "--site", site)
    shrink(user, id, "--nodes", 2)

    user.write("stop", "")

    status = user.wait(id)
    assert (status["state"], status["reason"], status["exit_code"]) == ("failed", reason, exit_code)


def test_a_remaining_process_that_vanishes_is_not_taken_for_one_that_left(user):
    vanishes = f"{WORK}; ((SLURM_PROCID != 1)) || kill -KILL $PPID"
    id = running(user, job(vanishes, topology="power2", most=8), processes=8)
    shrink(user, id, "--nodes", 2)

    user.write("stop", "")

    assert user.wait(id)["state"] == "failed"


def test_a_shrink_that_slurm_refused_can_be_repeated(user):
    id = running(user, job())
    denying = before_scontrol(user, "echo Access denied >&2; exit 1")

    reply = user.jsdl("resize", id, "--nodes", 1, "--notice", "0", env=denying, expect=2)
    assert "no node was taken" in reply.stderr
    assert "Access denied" in reply.stderr
    shrink(user, id, "--nodes", 1)

    assert queued(user, user.status(id)["native_id"], "%D") == "1"


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_an_mpi_program_shrinks(user, build, mpi):
    program = build(f"mpicc.{mpi}", PROJECT / "examples/shrinking.c")
    processes = Level(parallelism=Range.between(1, 3), malleable=True)
    id = user.submit(
        level_job(processes, kind="mpi", command=[program], individual_cpu_count=1), "--backend", "slurm"
    )
    output = user.home / "store/jobs" / id / "stdout"
    until(lambda: output.exists() and "3 ranks" in output.read_text())

    # The nodes go once the ranks have regrouped, however long that takes here.
    regrouped = f"until grep -q 'has left' {output}; do sleep 0.1; done"
    user.jsdl("resize", id, "--nodes", 2, "--notice", "0", env=before_scontrol(user, regrouped))

    user.write("stop", "")
    status = user.wait(id)
    assert (status["state"], size(status)) == ("finished", (2, 2, 1)), output.with_name("stderr").read_text()
    assert sorted(output.read_text().splitlines()) == [
        "2 ranks at work",
        "3 ranks at work",
        "rank 2 has left",
    ]
