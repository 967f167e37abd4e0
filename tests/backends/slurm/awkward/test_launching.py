"""Parallel jobs on a Slurm that gives whole nodes, one of them with two threads a core."""

import re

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


def test_open_mpis_daemons_in_a_sandbox_share_no_folder(user):
    wrap(user, "srun", NO_PMIX)
    spmd = Spmd(variation="OpenMPI", processes=2, processes_per_host=1)

    status = user.outcome(shell_job("echo $OMPI_MCA_orte_jobfam_session_dir", spmd=spmd))

    assert len(set(status["stdout"].split())) == 2, status


def test_mpiexec_reaches_other_nodes_from_a_job_folder_that_runs_no_programs(user, hello, noexec_folder):
    # A node does not have the temporary files of another.
    hide = r'[[ $* =~ (/tmp/jsdl-[[:alnum:]]+)[\ \"] ]] && set -- "${@//${BASH_REMATCH[1]}//nowhere}"'
    wrap(user, "srun", f"{hide}\n{NO_PMIX}")

    status = user.outcome(on_two_nodes(hello["openmpi"]), *site(user, f'job_folders = "{noexec_folder}"'))

    assert (status["state"], status["processes"]) == ("finished", 2), status


@pytest.mark.parametrize("place", ["home", "noexec_folder"])
def test_mpiexec_is_not_started_from_a_job_folder_that_it_would_misread(user, hello, request, place):
    wrap(user, "srun", NO_PMIX)
    settings = f'job_folders = "{request.getfixturevalue(place)}/my jobs"'

    status = user.outcome(on_two_nodes(hello["openmpi"]), *site(user, settings))

    assert (status["state"], status["reason"]) == ("failed", "setup")
    assert "no spaces or special characters" in status["message"]


@pytest.mark.parametrize("habit", ["noexec", "no tree spawn"])
def test_open_mpis_daemons_stay_in_their_job_steps(user, request, habit):
    """Where control groups track processes, Slurm kills what a step leaves behind."""
    wrap(user, "srun", NO_PMIX)
    settings = ""
    if habit == "noexec":
        settings = f'job_folders = "{request.getfixturevalue("noexec_folder")}"'
    else:
        (user.home / ".openmpi").mkdir()
        user.write(".openmpi/mca-params.conf", "plm_rsh_no_tree_spawn = 1\n")
    job = shell_job(
        "pid=$$; while ((pid > 1)); do ps -o args= -p $pid; pid=$(($(ps -o ppid= -p $pid))); done",
        spmd=Spmd(variation="OpenMPI", processes=2, processes_per_host=1),
    )

    status = user.outcome(job, *site(user, settings))

    steps = re.findall(r"^slurmstepd: \[\d+\.\w+\]", user.jsdl("logs", status["id"]).stdout, re.MULTILINE)
    assert (status["state"], len(set(steps))) == ("finished", 2), status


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
