"""The parallel environments other than MPI, each with a program that reports its own size."""

import subprocess
from pathlib import Path

import pytest

from jsdl_lrms import Application, Job, Level, Parallel, Resources

from ...requirements import require
from .support import lines, run, spmd

SOURCES = Path(__file__).parent / "programs"


def build(user, compiler, source, *options):
    require(compiler)
    subprocess.run([compiler, SOURCES / source, "-o", "program", *options], cwd=user.home, check=True)
    return "program"


def parallel(kind, executable, *sizes, arguments=(), **resources):
    levels = Parallel(type=kind, levels=[Level(parallelism=size) for size in sizes])
    return Job(
        application=Application(executable=executable, arguments=arguments, parallel=levels),
        resources=Resources(**resources),
    )


@pytest.mark.parametrize(("sizes", "teams"), [((3,), "3 teams, 3 threads"), ((3, 2), "3 teams, 6 threads")])
def test_openmp_starts_once_with_its_levels_of_threads(user, sizes, teams):
    program = build(user, "gcc", "teams.c", "-fopenmp")

    assert lines(run(user, parallel("openmp", program, *sizes))) == [teams]


def test_a_threaded_program_starts_once_and_is_told_its_threads_and_binding(user):
    job = parallel("threads", "printenv", 5, arguments=["JSDL_THREADS", "OMP_PLACES"], binding="cores")

    assert lines(run(user, job)) == ["5", "cores"]


def test_coarray_images_form_one_team_across_nodes(user):
    program = build(user, "gfortran", "images.f90", "-fcoarray=lib", "-lcaf_openmpi")

    status = run(user, parallel("caf", program, 4, total_resource_count=2))

    assert (lines(status), status["nodes"]) == (["4 images, whose numbers add up to 10"], 2)


def test_pvm_tasks_meet_in_one_virtual_machine_on_loopback(user):
    require("pvmd")
    program = build(user, "gcc", "group.c", "-lgpvm3", "-lpvm3")

    status = run(user, parallel("pvm", program, 3, total_resource_count=1))

    assert lines(status) == [f"task {task} of 3 on localhost" for task in range(3)]


def test_binding_reaches_srun(user):
    job = spmd("other", "printenv", "SLURM_CPU_BIND_TYPE", resources=Resources(binding="none"))

    assert lines(run(user, job)) == ["none"] * 3
