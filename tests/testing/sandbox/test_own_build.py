"""Rehearsing with another build of Slurm, and other settings."""

import shutil
from pathlib import Path

import pytest

from jsdl_lrms.testing import Sandbox, SandboxError
from jsdl_lrms.testing.sandbox import daemons

from .support import COMMAND, call, slurm


@pytest.fixture
def build(scratch):
    """A copy of the installed programs."""
    for program in daemons.BUILD_PROGRAMS:
        copy = scratch / "build" / program
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(shutil.which(copy.name, path=daemons.search_path()), copy)
    return scratch / "build"


def test_daemons_come_from_the_build_also_when_another_process_restarts_them(scratch, build):
    with Sandbox.start(scratch / "box", cpus=[1], slurm=build) as sandbox:
        attached = Sandbox(sandbox.folder)
        attached.stop_daemon("n1")
        attached.start_daemon("n1")

        for name, program in (("slurmctld", "slurmctld"), ("n1", "slurmd")):
            process = min(daemons.Daemon(sandbox.folder, name).find(), key=lambda each: each.create_time())
            assert Path(f"/proc/{process.pid}/exe").readlink() == build / "sbin" / program
        assert slurm(attached, "sh", "-c", "command -v sbatch") == f"{build}/bin/sbatch\n"
    assert (build / "sbin/slurmd").exists()


def test_the_command_takes_a_build_and_settings(scratch, build):
    (scratch / "ours.conf").write_text("# NodeName=real\nKillWait=7\nPartitionName=short Nodes=n1\n")
    options = ["--slurm", build, "--settings", scratch / "ours.conf", "--setting", "MaxArraySize=12"]
    code = "command -v sinfo; sinfo -hp short -o %N; scontrol show config | tr -d ' '"

    done = call(*COMMAND, "run", "--folder", scratch / "box", *options, "--", "sh", "-c", code)

    assert {f"{build}/bin/sinfo", "n1", "KillWait=7sec", "MaxArraySize=12"} <= set(done.stdout.splitlines())


def test_a_build_that_lacks_a_program_is_refused(scratch, build):
    (build / "bin/srun").unlink()

    done = call(*COMMAND, "start", "--folder", scratch / "box", "--slurm", build)

    assert (done.returncode, "has no bin/srun" in done.stderr) == (2, True)
    assert not (scratch / "box").exists()


@pytest.mark.parametrize("line", ["SlurmctldHost=localhost", "KillWait=1 stateSaveLocation = state"])
def test_settings_that_belong_to_a_real_cluster_are_refused(scratch, line):
    with pytest.raises(SandboxError, match="out of its folder"):
        Sandbox.start(scratch / "box", settings=[line])
