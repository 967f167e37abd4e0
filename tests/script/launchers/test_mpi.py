import shutil

import pytest

from jsdl_lrms import Resources

from ...doctor.support import wrap
from .support import ONE_WORLD, lines, run, site, spmd

BOTH = pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
PATHS = pytest.mark.parametrize("path", ["srun", "own"])
OTHER_MPI = {"openmpi": "MPICH2", "mpich": "OpenMPI"}


@BOTH
@PATHS
def test_generic_mpi_starts_a_binary_as_one_world(user, hello, mpi, path):
    assert lines(run(user, spmd("MPI", hello[mpi]), path)) == ONE_WORLD


@BOTH
def test_generic_mpi_finds_the_binary_that_a_script_starts(user, hello, mpi):
    shutil.copy(hello[mpi], user.home / "solver")
    user.write("start", '#!/bin/sh\nexec "$(dirname "$0")/solver"\n', 0o755)

    assert lines(run(user, spmd("MPI", "start"))) == ONE_WORLD


@BOTH
def test_generic_mpi_finds_a_binary_that_only_the_wrapper_sees(user, hello, mpi):
    wrapper = Resources(wrapper=["env", f"PATH={hello[mpi].parent}:/usr/bin:/bin"])

    assert lines(run(user, spmd("MPI", hello[mpi].name, resources=wrapper))) == ONE_WORLD


@BOTH
def test_a_binary_of_another_mpi_is_not_started(user, hello, mpi):
    status = run(user, spmd(OTHER_MPI[mpi], hello[mpi]))

    assert (status["state"], status["reason"], status["stdout"]) == ("failed", "setup", "")
    assert f"not {OTHER_MPI[mpi]}" in status["message"]


@BOTH
@PATHS
def test_a_hidden_binary_of_another_mpi_fails_rather_than_run_as_worlds_of_one(user, hello, mpi, path):
    variation = {"openmpi": "MPICH", "mpich": "OpenMPI"}[mpi]

    status = run(user, spmd(variation, "sh", "-c", f"echo started; {hello[mpi]}"), path)

    assert status["state"] == "failed", status
    assert "started" in status["stdout"]
    assert "rank 0 of 1" not in status["stdout"]


def test_a_pmi_that_slurm_lacks_is_named(user, hello):
    status = user.outcome(spmd("OpenMPI", hello["openmpi"]), *site(user, '[launchers.OpenMPI]\npmi = "pmi9"'))

    assert (status["state"], status["reason"]) == ("failed", "setup")
    assert "no pmi9 plugin" in status["message"]


def test_the_slotfile_counts_the_processes_on_each_host(user):
    profile = """[launchers.OpenMPI]\ncommand = ["sh", "-c", 'cat "$0"', "{slotfile}"]"""

    status = user.outcome(spmd("OpenMPI", "true"), *site(user, profile))

    assert status["stdout"] == "n1 slots=2\nn2 slots=1\n"


@pytest.mark.parametrize(("domain", "told"), [("", "0\n"), (".example.org", "2\n")])
def test_open_mpi_is_told_to_keep_domains_only_where_the_scheduler_gives_them(user, domain, told):
    wrap(user, "scontrol", f'[[ $2 != hostnames ]] || {{ "$real" "$@" | sed "s/$/{domain}/"; exit; }}')
    profile = '[launchers.OpenMPI]\ncommand = ["sh", "-c", "env | grep -c _keep_fqdn_hostnames=1; :"]'

    status = user.outcome(spmd("OpenMPI", "true"), *site(user, profile))

    assert status["stdout"] == told


def test_a_job_folder_that_mpiexec_would_hang_on_is_named(user, hello):
    user.environment["JSDL_LRMS_HOME"] = str(user.home / "it's a store")

    status = run(user, spmd("MPICH", hello["mpich"]), "own")

    assert (status["state"], status["reason"]) == ("failed", "setup")
    assert "set job_folders" in status["message"]


CLEARS = '#!/bin/sh\n# A clean start.\nexec /usr/bin/env \\\n  -i PATH=/usr/bin:/bin "$@" # not PMI\n'


@pytest.mark.parametrize("way", ["wrapper", "executable", "shell", "wrapping script", "script"])
def test_a_cleared_environment_fails_rather_than_give_worlds_of_one(user, hello, way):
    user.write("clean", CLEARS, 0o755)
    program = str(hello["mpich"])
    wrapper, *command = {
        "wrapper": (["env", "--ignore-environment"], program),
        "executable": ([], "env", "-u", "A", "-i", program),
        "shell": ([], "sh", "-c", f"cd . && env - {program}"),
        "wrapping script": (["./clean"], program),
        "script": ([], "clean", program),
    }[way]

    status = run(user, spmd("MPICH", *command, resources=Resources(wrapper=wrapper)))

    assert (status["state"], status["stdout"]) == ("failed", "")
    assert "worlds of one" in status["message"]


def test_a_mere_mention_of_clearing_is_no_obstacle(user, hello):
    script = '#!/bin/sh\necho "not env -i here" >/dev/null\nexec "$1" # rather than env -i "$1"\n'
    user.write("start", script, 0o755)

    assert lines(run(user, spmd("MPICH", "start", str(hello["mpich"]), "without env -i today"))) == ONE_WORLD


def test_a_script_that_keeps_the_launchers_variables_may_clear_the_rest(user, hello):
    user.write("clean", '#!/bin/sh\nexec env -i $(env | grep -E "^(PMI|OMP_|SLURMD_)") "$@"\n', 0o755)

    assert lines(run(user, spmd("MPICH", "clean", str(hello["mpich"])))) == ONE_WORLD
