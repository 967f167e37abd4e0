"""What jobs really get from a real PBS."""

import re
import shutil
from collections import Counter

import pytest

from jsdl_lrms import Application, Job, Resources, Spmd

from ...support import shell_job, until
from .live import CASES, ON_SITE, attributes, copies, hosts, needs_chunks, reaches, until_go

HELD = ["-h"]


def world(user):
    """The size of the world, the ranks on each host, and the threads of each."""
    text = (user.home / "hello.out").read_text()
    rows = sorted(re.findall(r"rank (\d+) of (\d+) on (\S+) with (\d+) threads", text))
    assert [int(row[0]) for row in rows] == list(range(len(rows))), text
    (size,), (threads,) = {int(row[1]) for row in rows}, {int(row[3]) for row in rows}
    return size, list(Counter(row[2] for row in rows).values()), threads


def occupy(user, names):
    """Until the test ends."""
    resources = Resources(candidate_hosts=names, total_resource_count=len(names), exclusive_execution=True)
    reaches(user, user.submit(shell_job("sleep 600", resources), *ON_SITE), "running")


def test_the_hybrid_case_is_one_world_of_six_on_three_hosts(user, hello):
    shutil.copy(hello["openmpi"], user.home / "hello")

    status = user.outcome((CASES / "hybrid-spmd.jsdl").read_text(), *ON_SITE)

    assert (status["state"], status["nodes"]) == ("finished", 3), status
    assert world(user) == (6, [2, 2, 2], 4)


@pytest.mark.parametrize(("mpi", "free", "ranks"), [("openmpi", 3, 4), ("mpich", 2, 4), ("openmpi", 1, 2)])
def test_the_moldable_case_takes_the_largest_size_that_is_free(user, hello, mpi, free, ranks):
    shutil.copy(hello[mpi], user.home / "hello")
    if others := list(hosts(user))[free:]:
        occupy(user, others)

    status = user.outcome((CASES / "moldable.jsdl").read_text(), *ON_SITE)

    assert (status["state"], status["processes"]) == ("finished", ranks), status
    assert world(user) == (ranks, [2] * (ranks // 2), 4)


@pytest.mark.parametrize(
    ("mpi", "variation", "per_host", "nodes", "expected"),
    [("openmpi", "OpenMPI", 2, None, [2, 2, 1]), ("mpich", "MPICH", None, 2, [3, 2])],
)
def test_uneven_counts(user, hello, mpi, variation, per_host, nodes, expected):
    spmd = Spmd(variation=variation, processes=5, processes_per_host=per_host, threads=2)
    job = Job(
        application=Application(executable=str(hello[mpi]), output="hello.out", spmd=spmd),
        resources=Resources(total_resource_count=nodes, wall_time=120),
    )

    status = user.outcome(job, *ON_SITE)

    assert status["state"] == "finished", status
    assert world(user) == (5, expected, 2)


@needs_chunks
def test_pbs_is_told_the_amounts_the_account_and_a_legal_name(user):
    account = """a "b" 'c' \\d, #é"""
    resources = Resources(
        total_resource_count=2,
        individual_cpu_count=3,
        individual_physical_memory=2**30 + 1,
        wall_time=90_061,
        exclusive_execution=True,
        scheduler_options=["-h", "-p -5", "-m n -M me@localhost"],
    )
    job = Job(
        application=Application(executable="true"), resources=resources, name="my job/é", projects=[account]
    )

    got = attributes(user, user.submit(job, *ON_SITE))

    assert got["Resource_List.select"] == "2:ncpus=3:mpiprocs=3:ompthreads=3:mem=1025mb"
    assert (got["Resource_List.place"], got["Resource_List.walltime"]) == ("scatter:exclhost", "25:01:01")
    assert (got["Job_Name"], got["Rerunable"], got["Priority"]) == ("my_job__", "False", "-5")
    assert (got["Mail_Points"], got["Mail_Users"]) == ("n", "me@localhost")
    assert got["Account_Name"].startswith(account[:-1])


def test_a_candidate_host_that_is_free_is_chosen(user):
    busy, free, *_ = hosts(user)
    occupy(user, [busy])

    status = user.outcome(shell_job('cat "$PBS_NODEFILE"', Resources(candidate_hosts=[busy, free])), *ON_SITE)

    assert status["stdout"].strip().partition(".")[0] == free.partition(".")[0]


@needs_chunks
def test_a_waiting_job_is_resized(user):
    id = user.submit(copies("uname -n >>hosts", scheduler_options=HELD), *ON_SITE)
    assert attributes(user, id)["Resource_List.nodect"] == "3"

    user.jsdl("resize", id, "--nodes", 1)
    user.jsdl("resize", id, "--nodes", 2)
    user.jsdl("release", id)

    status = user.wait(id)
    assert (status["state"], status["nodes"], status["processes"]) == ("finished", 2, 2)
    assert len(set((user.home / "hosts").read_text().split())) == 2


def test_a_running_malleable_job_gives_a_host_back_and_finishes(user):
    id = user.submit(copies(until_go(), malleable=True), *ON_SITE)
    until(lambda: len(list(user.home.glob("started-*"))) == 3)

    # PBS takes no host back in a job's first seconds.
    until(lambda: user.jsdl("resize", id, "--nodes", 2, "--notice", 0, expect=None).returncode == 0)

    assert attributes(user, id)["exec_host"].count("/") == 2
    user.write("go", "")
    status = user.wait(id)
    assert (status["state"], status["nodes"]) == ("finished", 2), status


def test_one_failure_ends_a_malleable_job(user):
    status = user.outcome(copies("((JSDL_RANK == 1)) && exit 7; sleep 600", malleable=True), *ON_SITE)

    assert (status["state"], status["exit_code"]) == ("failed", 7)


def test_check_agrees_with_the_scheduler_and_submits_nothing(user):
    fits, too_large = (user.save(shell_job("true", Resources(individual_cpu_count=n))) for n in (1, 4000))
    before = user.run("qselect", "-u", user.account.pw_name).stdout

    assert "within the limits" in user.jsdl("explain", "--check", *ON_SITE, fits).stdout
    assert "could never run" in user.jsdl("explain", "--check", *ON_SITE, too_large, expect=2).stderr
    assert set(user.run("qselect", "-u", user.account.pw_name).stdout.split()) <= set(before.split())
    id = user.jsdl("submit", *ON_SITE, too_large).stdout.strip()
    until(lambda: "can never start" in user.status(id)["message"])
