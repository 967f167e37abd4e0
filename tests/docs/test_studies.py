"""The manual's tables, reruns and functions."""

import csv
import re
import sys

from .pages import example, text, typed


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


def test_a_job_script_swept_in_code_keeps_its_directives(user):
    user.write("job.sbatch", '#!/bin/bash\n#SBATCH -c 2 -o %a.out\necho "$1" "$SLURM_CPUS_PER_TASK"\n')
    (sweep,) = re.findall(r"`(Sweep\(load.*?)`", text("docs/guides/sweeps.md"))
    rows = [{"mesh": "coarse"}, {"mesh": "very fine"}]
    program = f"from jsdl_lrms import *; rows = {rows}; Client().submit({sweep}).wait()"
    user.run(sys.executable, "-c", program)
    assert [log.read_text() for log in sorted(user.home.glob("*.out"))] == ["coarse 2\n", "very fine 2\n"]


def test_a_sweep_built_in_code(local_user):
    program = example("docs/guides/sweeps.md", "Sweep(job, rows)", {"Client()": 'Client("local")'})
    lines = local_user.run(sys.executable, "-c", program).stdout.splitlines()
    assert (len(lines), lines[-1]) == (4, "{'method': 'secant', 'n': '20'} finished")


def test_functions(user):
    program = example("docs/guides/executor.md", "pool.map")
    assert user.run(sys.executable, "-c", program).stdout == "2646700\n144\n"
