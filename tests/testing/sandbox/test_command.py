"""`jsdl sandbox`, as a user calls it."""

import signal
import subprocess
from pathlib import Path

import pytest

from jsdl_lrms.testing import Sandbox
from jsdl_lrms.testing.sandbox import daemons
from jsdl_lrms.testing.sandbox.folder import LONGEST_PATH
from tests.requirements import require
from tests.testing.sandbox.support import (
    COMMAND,
    as_each_user,
    call,
    needs_root,
    processes_naming,
    wait_until,
)

HELLO = Path(__file__).parents[3] / "examples/hello.c"


@pytest.fixture
def user():
    return {}


@pytest.fixture
def command(scratch, user):
    """Call `jsdl sandbox` with `scratch` as its temporary folder, and see that it leaves nothing."""
    try:
        call(*COMMAND, "--help", **user).check_returncode()
    except (PermissionError, subprocess.CalledProcessError):
        if not user:
            raise
        pytest.skip("the user nobody cannot read this checkout")

    def command(*arguments):
        return call(*COMMAND, *arguments, environment={"TMPDIR": str(scratch)}, **user)

    yield command
    left = processes_naming(scratch), list(scratch.glob("jsdl-*"))
    command("stop")
    assert left == (set(), [])


@as_each_user
def test_start_use_and_stop(command, user):
    assert command("status").returncode == 3
    started = command("start", "--gpus", "1", "--smt")
    assert started.returncode == 0, started.stderr
    assert command("start").stdout == started.stdout
    job = call("sh", "-c", f"{started.stdout} srun --gpus=1 -w n4 printenv SLURM_CPUS_ON_NODE", **user)
    assert job.stdout == "2\n"
    status = command("status")
    assert (status.returncode, status.stdout.count("running")) == (0, 6)
    assert command("stop").returncode == 0
    assert command("stop").returncode == 0


def test_start_mends_a_sandbox_that_lost_daemons(command, scratch):
    command("start")
    sandbox = Sandbox(next(scratch.iterdir()))
    sandbox.stop_daemon("n2")
    assert command("status").returncode == 3
    command("start")
    assert command("status").returncode == 0
    wait_until(lambda: not daemons.kill_all(daemons.of(sandbox.folder)))  # As a reboot would.
    command("start")
    assert command("status").returncode == 0
    command("stop")


@as_each_user
def test_mpi_runs_in_the_longest_folder(command, scratch):
    require("mpicc.openmpi")
    call("mpicc.openmpi", "-fopenmp", HELLO, "-o", scratch / "hello", umask=0o022)
    folder = f"{scratch}/jsdl-".ljust(LONGEST_PATH, "x")
    result = command("run", "--folder", folder, "--", "srun", "--mpi=pmix", "-N2", scratch / "hello")
    assert result.stdout.count(" of 2 ") == 2, result.stderr


def test_run_passes_the_exit_status_on(command):
    assert command("run", "--", "srun", "sh", "-c", "exit 7").returncode == 7


def test_run_cleans_up_when_terminated(command, scratch):
    arguments = ["run", "--folder", scratch / "jsdl-run", "sh", "-c", "echo ready; exec sleep 600"]
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        run.terminate()
    assert run.returncode == 128 + signal.SIGTERM


@pytest.mark.parametrize("arguments", [["start", "--folder", "/a b"], ["run", "no-such-program"]])
def test_a_refused_call_gets_one_line(command, arguments):
    result = command(*arguments)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)


def test_a_slurm_that_does_not_come_up_is_exit_3(command, scratch):
    broken = scratch / "slurmctld"
    broken.write_text("#!/bin/sh\necho out of order\nexit 1\n")
    broken.chmod(0o755)
    result = call(*COMMAND, "start", environment={"PATH": f"{scratch}:/usr/bin", "TMPDIR": str(scratch)})
    assert result.returncode == 3
    assert result.stderr == "Error: slurmctld did not come up. Its log ends:\nout of order\n"


@needs_root
def test_the_host_name_need_not_mean_127_0_0_1(scratch):
    """It does not on Debian as installed, nor in a container."""
    require("unshare", "ip", "ss", "hostname", "mpicc.openmpi")
    private_network = ["unshare", "--uts", "--net"]
    if call(*private_network, "true").returncode:
        pytest.skip("this machine does not allow namespaces")
    call("mpicc.openmpi", "-fopenmp", HELLO, "-o", scratch / "hello")
    # Slurm resolves no name at all unless there is a second address.
    script = 'ip link set lo up && ip address add 127.0.1.1 dev lo && hostname 127.0.1.1 && exec "$@"'
    prepare = ["sh", "-c", script, "-"]
    job = f"ss -Hltn; sbatch -W -N2 -o {scratch}/out --wrap 'srun --mpi=pmix {scratch}/hello'"
    result = call(*private_network, *prepare, *COMMAND, "run", "sh", "-c", job)
    assert result.stdout.count("LISTEN") == result.stdout.count("127.0.0.1:") == 5, result.stderr
    assert (scratch / "out").read_text().count(" of 2 ") == 2
