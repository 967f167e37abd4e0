"""A program that starts its own processes."""

import pytest

from jsdl_lrms import Application, Client, Job, Level, Parallel, Resources, Spmd

from ...backends.pbs.live import ON_SITE
from ...support import shell_job
from .support import site

AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
FOUR = {"spmd": Spmd(variation="MPI", processes=4)}


@pytest.mark.parametrize(
    ("element", "program", "wrapper", "parallel"),
    [
        ("Executable", "mpirun", [], FOUR),
        ("Executable", "/opt/bin/mpiexec.hydra", [], FOUR),
        ("Executable", "srun", [], {"parallel": Parallel(type="openmp", levels=[Level(parallelism=4)])}),
        ("Wrapper", "./solver", ["mpirun", "-n", "4"], FOUR),
    ],
)
def test_a_starter_is_refused_as_a_parallel_application(element, program, wrapper, parallel):
    job = Job(application=Application(executable=program, **parallel), resources=Resources(wrapper=wrapper))
    (fault,) = Client("pbs").explain(job).faults
    assert (fault.element, "starts processes" in fault.cause) == (element, True)


@pytest.mark.parametrize("cpus", [{"individual_cpu_count": 4}, {"total_cpu_count": 4}])
def test_a_posix_applications_own_mpirun_has_a_slot_for_each_cpu(user, hello, cpus):
    code = f"mpirun.openmpi --bind-to none {hello['openmpi']} | wc -l"
    job = shell_job(code, Resources(**cpus), environment=AS_ROOT)
    assert user.outcome(job, *site(user, ""))["stdout"] == "4\n"


def test_so_it_has_on_pbs(pbs_user, hello):
    job = shell_job(
        f"mpirun.openmpi --bind-to none {hello['openmpi']} | wc -l", Resources(individual_cpu_count=3)
    )
    assert pbs_user.outcome(job, *ON_SITE)["stdout"] == "3\n"


def test_one_that_states_its_threads_is_one_task(user):
    job = shell_job(
        "echo $SLURM_NTASKS $SLURM_CPUS_PER_TASK",
        Resources(individual_cpu_count=4),
        environment={"OMP_NUM_THREADS": "4"},
    )
    assert user.outcome(job, *site(user, ""))["stdout"] == "1 4\n"
