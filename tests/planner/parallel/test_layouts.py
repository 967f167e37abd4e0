"""Where processes land, and how many threads they get."""

from pathlib import Path

import pytest

from jsdl_lrms import Level, Range

from .support import finished, layout, level_job, spmd_job

EVEN = {
    "a remainder on the last host": (spmd_job(7, 3, 2), [(3, 2), (3, 2), (1, 2)]),
    "overcommitted processes": (spmd_job(6, total_resource_count=2, individual_cpu_count=1), [(3, 1)] * 2),
    "overcommitted threads": (spmd_job(2, 1, 8, total_cpu_count=4), [(1, 8)] * 2),
    "an overcommitted remainder": (spmd_job(5, 3, individual_cpu_count=2), [(3, 1), (2, 1)]),
    "a process for each CPU": (spmd_job("actual", total_cpu_count=18), [(16, 1), (2, 1)]),
    "exclusive, within the CPU count": (
        spmd_job("actual", individual_cpu_count=3, total_resource_count=2, exclusive_execution=True),
        [(3, 1)] * 2,
    ),
}
# The nodes have 2, 6 and 4 cores.
UNEVEN = {
    "a process for each CPU": (spmd_job("actual", total_cpu_count=12), [(2, 1), (6, 1), (4, 1)]),
    "a process for each core of whole nodes": (
        spmd_job("actual", total_resource_count=3, exclusive_execution=True),
        [(2, 1), (6, 1), (4, 1)],
    ),
    "a thread for each core of whole nodes": (
        spmd_job(None, 1, "actual", total_resource_count=Range.between(1, 3), exclusive_execution=True),
        [(1, 2), (1, 6), (1, 4)],
    ),
    "a thread for each CPU of shared nodes": (
        spmd_job(None, 1, "actual", individual_cpu_count=3, total_resource_count=Range.between(1, 3)),
        [(1, 3)] * 2,
    ),
    "a range that skips the small node": (
        level_job(Range.between(1, 8), 2, individual_cpu_count=4),
        [(2, 2)] * 2,
    ),
    "fixed counts on whole nodes": (spmd_job(6, 2, exclusive_execution=True), [(2, 1)] * 3),
    "threads that fit the smallest whole node": (
        level_job(3, Range.between(1, 8), total_resource_count=3, exclusive_execution=True),
        [(1, 2)] * 3,
    ),
}


@pytest.mark.parametrize(("job", "expected"), EVEN.values(), ids=EVEN)
def test_on_equal_nodes(user, job, expected):
    assert layout(user, job) == expected


@pytest.mark.parametrize(("job", "expected"), UNEVEN.values(), ids=UNEVEN)
def test_on_unequal_nodes(uneven_user, job, expected):
    assert layout(uneven_user, job) == expected


def test_a_full_host_has_a_cpu_for_each_thread_beside_a_remainder(user):
    job = spmd_job(6, 5, 2, code="echo $SLURM_NODEID $SLURM_JOB_CPUS_PER_NODE")

    assert sorted(finished(user, job)["stdout"].splitlines()) == ["0 10(x2)"] * 5 + ["1 10(x2)"]


@pytest.fixture(scope="module")
def teams(build):
    return build("gcc", Path(__file__).with_name("teams.c"))


def counted(user, job):
    lines = finished(user, job)["stdout"].splitlines()
    return [{key: int(n) for key, n in (word.split("=") for word in line.split())} for line in lines]


def test_deeper_levels_are_nested_teams(user, teams):
    job = level_job(
        2, 3, Range.between(1, 4), command=[teams], total_resource_count=1, individual_cpu_count=14
    )

    assert counted(user, job) == [{"ceiling": 3, "dynamic": 0, "outer": 3, "inner": 6}] * 2


def test_malleable_threads_never_outnumber_the_cpus(user, teams):
    job = level_job(Level(parallelism=16, malleable=True), kind="openmp", command=[teams], total_cpu_count=3)

    (team,) = counted(user, job)

    assert (team["ceiling"], team["dynamic"]) == (3, 1)
    assert 1 <= team["outer"] <= 3
