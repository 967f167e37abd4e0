"""One MPI world on hosts that share only a network and a home."""

import tomllib

import pytest
import tomli_w

from jsdl_lrms import Client, Spmd, State
from jsdl_lrms.launchers import OPEN_MPI

from ...support import PROJECT
from .support import CGROUPS, PATIENCE

WORLD = [f"rank {rank} of 5 on n{rank // 2 + 1} with 2 threads" for rank in range(5)]


@pytest.fixture
def hello_job(cluster, bench):
    def build(mpi):
        bench.write("hello.c", (PROJECT / "examples/hello.c").read_text())
        program = f"{bench.folder}/hello"
        cluster.run("login", f"mpicc.{mpi}", "-fopenmp", f"{program}.c", "-o", program, user="alice")
        spmd = Spmd(variation="MPI", processes=5, processes_per_host=2, threads=2)
        return bench.job("", executable=program, arguments=[], spmd=spmd)

    return build


def test_open_mpis_ranks_form_one_world(bench, hello_job):
    status = bench.run(hello_job("openmpi"))

    assert (status.state, status.nodes) == (State.FINISHED, 3), bench.log(status.id, "stderr")
    assert sorted(bench.log(status.id).splitlines()) == WORLD


def check_own_starter(cluster, job, tmp_path, **settings):
    profile = tomllib.loads(cluster.site.read_text()) | settings
    profile.setdefault("launchers", {"OpenMPI": {"command": list(OPEN_MPI.command)}})
    (tmp_path / "own.toml").write_text(tomli_w.dumps(profile))

    with Client(site=tmp_path / "own.toml") as client:
        (status,) = client.submit(job).wait(PATIENCE)
        output, errors = (
            b"".join(client.logs(status.id, stream=name)).decode() for name in ("stdout", "stderr")
        )

    assert (status.state, sorted(output.splitlines())) == (State.FINISHED, WORLD), errors
    assert "unhandled shell" not in errors


def test_open_mpis_own_starter_reaches_hosts_that_slurm_knows_without_their_domain(
    cluster, hello_job, tmp_path
):
    check_own_starter(cluster, hello_job("openmpi"), tmp_path)


@pytest.mark.skipif(not CGROUPS, reason="only with cgroups may the nodes mount")
def test_open_mpis_own_starter_works_from_a_job_folder_that_runs_no_programs(
    cluster, bench, hello_job, tmp_path
):
    folder = f"{bench.folder}/noexec"
    cluster.run("login", "mkdir", folder, user="alice")
    for node in ("n1", "n2", "n3"):
        cluster.run(node, "mount", "-o", "bind,noexec", folder, folder)

    check_own_starter(cluster, hello_job("openmpi"), tmp_path, job_folders=folder)


def test_mpichs_ranks_form_one_world(bench, hello_job):
    id = bench.submit(hello_job("mpich"))

    # Its end is not waited for: over TCP, Debian's MPICH often hangs in MPI_Finalize, whatever starts it.
    bench.until(lambda: bench.client.status(id)[0].ended or bench.log(id).count("\n") == len(WORLD))

    assert sorted(bench.log(id).splitlines()) == WORLD, bench.log(id, "stderr")
