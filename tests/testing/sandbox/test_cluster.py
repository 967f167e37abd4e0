"""What jobs find in a running sandbox."""

import re
import stat
from pathlib import Path

import pytest

from jsdl_lrms.testing import Sandbox
from tests.requirements import require
from tests.testing.sandbox.support import (
    NOBODY,
    as_each_user,
    call,
    needs_root,
    processes_naming,
    slurm,
    wait_until,
)

HELLO = Path(__file__).parents[3] / "examples/hello.c"


@pytest.fixture(scope="module")
def cluster():
    settings = ["KillWait=1", "PartitionName=short Nodes=n1 MaxTime=5", "PartitionName=more Nodes=n2"]
    with Sandbox.start(cpus=(16, 8, 16, 16), gpus=2, smt=True, settings=settings) as sandbox:
        yield sandbox


def test_nodes_are_as_asked(cluster):
    assert slurm(cluster, "sinfo", "-hN", "-p", "main", "-o", "%N %c %z %m %f %G").splitlines() == [
        "n1 16 1:16:1 32768 (null) gpu:dummy:2",
        "n2 8 1:8:1 32768 (null) gpu:dummy:2",
        "n3 16 1:16:1 32768 fast gpu:dummy:2",
        "n4 32 1:16:2 32768 fast gpu:dummy:2",
    ]


def test_settings_override_defaults_without_a_complaint(cluster):
    result = call("scontrol", "show", "config", environment=cluster.environment)
    assert re.search(r"KillWait += 1 sec", result.stdout)
    assert result.stderr == ""
    partitions = set(slurm(cluster, "sinfo", "-ah", "-o", "%P %l").splitlines())
    assert partitions == {"main* infinite", "hidden infinite", "short 5:00", "more infinite"}


def test_jobs_share_a_node(cluster):
    inner = "env -i PATH=$PATH SLURM_CONF=$SLURM_CONF srun -w n1 squeue -h -t R -o %N"
    assert slurm(cluster, "srun", "-w", "n1", "sh", "-c", inner).split() == ["n1", "n1"]


@pytest.mark.parametrize(
    ("options", "devices"),
    [
        ("--gres=gpu:dummy:2", ["0,1"]),
        ("-N2 --gpus-per-node=2", ["0,1", "0,1"]),
        ("-N1 -n2 --gpus-per-task=1", ["0", "1"]),
    ],
)
def test_gpus_are_handed_out(cluster, options, devices):
    output = slurm(cluster, "srun", *options.split(), "printenv", "CUDA_VISIBLE_DEVICES")
    assert sorted(output.split()) == devices


@as_each_user
@pytest.mark.parametrize(("compiler", "plugin"), [("mpicc.openmpi", "pmix"), ("mpicc.mpich", "pmi2")])
def test_mpi_forms_one_world(cluster, scratch, user, compiler, plugin):
    require(compiler)
    assert call(compiler, "-fopenmp", HELLO, "-o", scratch / "hello", umask=0o022).returncode == 0
    launch = ["srun", f"--mpi={plugin}", "-N3", "--ntasks-per-node=2", "-w", "n[1-3]"]
    output = slurm(cluster, *launch, "env", "OMP_NUM_THREADS=4", scratch / "hello", **user)
    assert sorted(output.splitlines()) == [
        f"rank {rank} of 6 on n{rank // 2 + 1} with 4 threads" for rank in range(6)
    ]


def test_daemons_listen_only_on_loopback(cluster):
    require("ss")
    ours = {str(pid) for pid in processes_naming(cluster.folder)}
    sockets = call("ss", "-Hlntup").stdout.splitlines()
    addresses = [line.split()[4] for line in sockets if ours & set(re.findall(r"pid=(\d+)", line))]
    assert [address.rpartition(":")[0] for address in addresses] == ["127.0.0.1"] * 5


@needs_root
def test_other_users_can_change_nothing_and_cannot_read_the_key(cluster):
    wait_until(lambda: not slurm(cluster, "squeue", "-h"))  # A running job owns some files.
    assert call("find", cluster.folder, "-type", "f,d", "-writable", **NOBODY).stdout == ""
    assert stat.S_IMODE((cluster.folder / "state/munge.key").stat().st_mode) == 0o600
    drain = ["scontrol", "update", "NodeName=n1", "State=DRAIN", "Reason=test"]
    assert call(*drain, environment=cluster.environment, **NOBODY).returncode != 0
