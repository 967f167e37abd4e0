import shutil

from ...support import PROJECT


def test_the_hybrid_example_runs_as_one_world_of_six_on_three_nodes(user, hello):
    shutil.copy(hello["openmpi"], user.home / "hello")

    status = user.outcome((PROJECT / "examples/hybrid.jsdl").read_text(), "--backend", "slurm")

    assert (status["state"], status["nodes"], status["processes"], status["threads"]) == ("finished", 3, 6, 4)
    expected = [f"rank {rank} of 6 on n{rank // 2 + 1} with 4 threads" for rank in range(6)]
    assert sorted((user.home / "hello.out").read_text().splitlines()) == expected
