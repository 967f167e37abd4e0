"""The manual's tables, reruns and functions."""

import csv
import sys

from .pages import example, typed


def test_a_study_from_a_table(user):
    user.write("runs.csv", example("docs/guides/sweeps.md", "mesh,cores"))
    user.write("solve", '#!/bin/bash\necho "$@" "$OMP_NUM_THREADS"\n', 0o755)
    printed = typed(user, example("docs/guides/sweeps.md", "--table runs.csv"))
    rows = csv.DictReader(printed.splitlines())
    assert [(row["mesh"], row["threads"], row["state"]) for row in rows] == [
        ("coarse", "1", "finished"),
        ("fine", "4", "finished"),
    ]
    assert (user.home / "fine.out").read_text() == "--mesh fine.msh 4\n"


def test_a_sweep_built_in_code(local_user):
    program = example("docs/guides/sweeps.md", "Sweep(job, rows)", {"Client()": 'Client("local")'})
    lines = local_user.run(sys.executable, "-c", program).stdout.splitlines()
    assert (len(lines), lines[-1]) == (4, "{'method': 'secant', 'n': '20'} finished")


def test_functions(user):
    program = example("docs/guides/executor.md", "pool.map")
    assert user.run(sys.executable, "-c", program).stdout == "2646700\n144\n"
