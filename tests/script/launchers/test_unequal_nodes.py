import pytest

from jsdl_lrms import Application, Job, Resources, Spmd
from jsdl_lrms.testing import Sandbox

from ...requirements import require
from .support import lines, run


@pytest.fixture(scope="module")
def sandbox():
    require("sbatch", "slurmctld", "slurmd", "munged")
    with Sandbox.start(cpus=[3, 5]) as running:
        yield running


@pytest.mark.parametrize(("variation", "path"), [("other", "srun"), ("other", "own"), ("OpenMPI", "own")])
def test_each_process_gets_as_many_threads_as_its_own_node_has_cpus(user, variation, path):
    application = Application(
        executable="sh",
        arguments=["-c", "echo $SLURMD_NODENAME $OMP_NUM_THREADS $JSDL_THREADS"],
        spmd=Spmd(variation=variation, processes=2, processes_per_host=1, threads="actual"),
    )
    job = Job(application=application, resources=Resources(exclusive_execution=True))

    assert lines(run(user, job, path)) == ["n1 3 3", "n2 5 5"]
