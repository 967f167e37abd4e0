"""Parallel jobs on a Slurm that gives whole nodes, one of them with two threads a core."""

import os
import subprocess

import pytest

from jsdl_lrms import Application, Job, Resources, Spmd
from jsdl_lrms.backends.slurm.srun import pmi_for
from jsdl_lrms.testing import Sandbox
from jsdl_lrms.transports.base import Reply

from ....requirements import require
from ....support import PROJECT, shell_job
from ..support import site, wrap

NO_PMIX = '[[ $1 == --mpi=list ]] && exec echo none pmi2; [[ $* != *--mpi=pmix* ]] && exec "$real" "$@"'


@pytest.fixture(scope="module")
def sandbox():
    require("sbatch", "slurmctld", "slurmd", "munged")
    with Sandbox.start(cpus=[2, 2], smt=True, presets=["whole-nodes"]) as running:
        yield running


def on_two_nodes(program):
    return Job(
        application=Application(
            executable=str(program), spmd=Spmd(variation="MPI", processes=2, processes_per_host=1)
        )
    )


def test_a_process_for_each_cpu_is_one_for_each_core(user):
    job = shell_job(
        "true", Resources(candidate_hosts=["n2"]), spmd=Spmd(variation="other", processes="actual")
    )

    assert user.outcome(job)["processes"] == 2


def test_mpiexec_starts_open_mpi_where_srun_has_no_pmix(user, hello):
    wrap(user, "srun", NO_PMIX)

    status = user.outcome(on_two_nodes(hello["openmpi"]))

    assert (status["state"], status["stdout"].count("of 2")) == ("finished", 2), status


def test_mpiexec_reaches_other_nodes_from_a_job_folder_that_runs_no_programs(user, hello):
    folder = user.home / "noexec"
    folder.mkdir()
    if os.getuid() or subprocess.run(["mount", "-t", "tmpfs", "-o", "noexec", "tmpfs", folder]).returncode:
        pytest.skip("cannot mount a file system")
    try:
        wrap(user, "srun", NO_PMIX)
        status = user.outcome(on_two_nodes(hello["openmpi"]), *site(user, f'job_folders = "{folder}"'))
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)

    assert (status["state"], status["processes"]) == ("finished", 2), status


@pytest.mark.parametrize(
    ("pmi", "default", "used"),
    [
        ("pmi2", "cray_shasta", "cray_shasta"),
        ("pmix", "cray_shasta", "pmix"),
        ("pmix", "pmix_v3", "pmix_v3"),
        ("pmi2", "pmix", "pmi2"),
        ("pmix_v9", "none", None),
    ],
)
def test_the_sites_default_protocol_counts_where_it_suits_the_mpi(pmi, default, used):
    assert pmi_for(pmi, Reply(0, "cray_shasta\nnone\npmi2\npmix\n", ""), default) == used


def test_a_posix_application_beside_an_spmd_one_runs_in_parallel(user, hello):
    text = (
        (PROJECT / "tests/cases/posix-beside-spmd.jsdl")
        .read_text()
        .replace("/opt/solver", str(hello["mpich"]))
    )

    status = user.outcome(text)

    assert (status["state"], status["stdout"].count("of 4")) == ("finished", 4), status
