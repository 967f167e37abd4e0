"""A range starts at the largest allowed size that is free."""

import shutil

import pytest

from jsdl_lrms import Level, Range

from ...support import PROJECT, until
from .support import PROBE, layout, level_job, occupy, queued, reported, size, spmd_job


@pytest.mark.parametrize(("free", "nodes"), [(4, 4), (3, 2), (2, 2), (1, 1)])
def test_the_example_has_the_sizes_in_its_comment(user, hello, free, nodes):
    shutil.copy(hello["openmpi"], user.home / "hello")
    if free < 4:
        occupy(user, 4 - free)

    status = user.outcome((PROJECT / "examples/moldable.jsdl").read_text(), "--backend", "slurm")

    assert (status["state"], size(status)) == ("finished", (nodes, 2 * nodes, 4))
    assert reported((user.home / "hello.out").read_text()) == [(2, 4)] * nodes
    assert f"{nodes}n {2 * nodes}p 4t" in user.jsdl("status", status["id"]).stdout


def test_a_node_that_the_topology_cannot_use_goes_to_another_job(user):
    powers = Level(parallelism=Range.between(1, 4), topology="power2")
    job = level_job(powers, 16, command=("bash", "-c", f"{PROBE}; sleep 600"), individual_cpu_count=16)
    # Made with no scheduler in sight, the script asks for a range on any release of Slurm.
    blind = {"PATH": user.environment["PATH"].partition(":")[0]}
    script = user.jsdl("submit", "--dry-run", "--backend", "slurm", user.save(job), env=blind).stdout
    assert "#SBATCH --nodes=1-4\n" in script
    occupy(user, 1)

    native_id = user.run("sbatch", "--parsable", "--output=out", stdin=script).stdout.strip()

    output = user.home / "out"
    until(lambda: output.exists() and output.read_text().count("rank") == 2)
    occupy(user, 1)
    assert queued(user, native_id, "%T %D %C") == "RUNNING 2 32"
    assert reported(output.read_text()) == [(1, 16)] * 2


def test_a_job_that_waited_takes_what_is_free_when_it_starts(user):
    first, _ = occupy(user, 3), occupy(user, 1)
    id = user.submit(spmd_job(per_host=2, total_resource_count=Range.between(2, 4)), "--backend", "slurm")
    assert user.status(id)["state"] == "pending"

    user.run("scancel", first)

    # The three nodes come back one by one.
    status = user.wait(id)
    assert status["nodes"] in (2, 3)
    assert reported(user.jsdl("logs", id).stdout) == [(2, 1)] * status["nodes"]


RANGES = {
    "nodes": (spmd_job(per_host=2, threads=3, total_resource_count=Range.between(1, 4)), [(2, 3)] * 3),
    "nodes with a gap": (spmd_job(per_host=1, total_resource_count=Range.exact(1, 2, 4)), [(1, 1)] * 2),
    "CPUs": (spmd_job("actual", 3, total_cpu_count=Range.between(3, 12)), [(3, 1)] * 3),
    "CPUs, with threads": (spmd_job(None, 2, 2, total_cpu_count=Range.between(4, 9)), [(2, 2)] * 2),
    "a launch that cannot grow": (spmd_job(2, total_resource_count=Range.between(1, 4)), [(2, 1)]),
    "a remainder": (level_job(Range.between(2, 5), 4, individual_cpu_count=8), [(2, 4), (2, 4), (1, 4)]),
}


@pytest.mark.parametrize(("job", "expected"), RANGES.values(), ids=RANGES)
def test_ranges_with_three_nodes_free(user, job, expected):
    occupy(user, 1)

    assert layout(user, job) == expected
