"""Starting, breaking and stopping sandboxes."""

import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from jsdl_lrms.testing import Sandbox, SandboxError
from jsdl_lrms.testing.sandbox import configuration, daemons
from tests.testing.sandbox.support import is_alive, needs_root, processes_naming, slurm, wait_until


def test_sandboxes_run_side_by_side():
    with Sandbox.start() as first:
        assert slurm(first, "sinfo", "-ah", "-o", "%P %D %T %l").splitlines() == [
            "main* 4 idle infinite",
            "short 4 idle 10:00",
            "hidden 4 idle infinite",
        ]
        with Sandbox.start(cpus=[2]) as second:
            assert slurm(second, "srun", "printenv", "SLURM_CONF").strip() == second.environment["SLURM_CONF"]
        assert slurm(first, "srun", "echo", "still here") == "still here\n"


def test_a_port_that_was_chosen_is_not_free_for_others_while_its_daemon_starts():
    (port,) = configuration._free_ports(1)
    with socket.socket() as other, pytest.raises(OSError, match="in use"):
        other.bind((configuration.LOOPBACK, port))


@pytest.mark.parametrize("crashed", [(), ("slurmctld", "n1")], ids=["healthy", "crashed"])
def test_stop_ends_jobs_and_what_escaped_from_them(scratch, crashed):
    pids = scratch / "pids"
    script = f"""
        (setsid env -i sleep 600 & echo $! >>{pids})
        srun sh -c 'echo $$ $PPID >>{pids}; exec sleep 600'
    """
    with Sandbox.start() as sandbox:
        slurm(sandbox, "sbatch", "-w", "n1", "-o", "/dev/null", "--wrap", script)
        wait_until(lambda: pids.exists() and len(pids.read_text().split()) == 3)
        for name in crashed:
            for process in daemons.Daemon(sandbox.folder, name).find():
                process.kill()
        Sandbox(sandbox.folder).stop()
        assert not [pid for pid in pids.read_text().split() if is_alive(int(pid))]
        assert not processes_naming(sandbox.folder)
        assert not sandbox.folder.exists()


def test_stop_spares_a_process_that_only_uses_the_sandbox():
    with Sandbox.start(cpus=[1]) as sandbox:
        command = ["tail", "-f", sandbox.folder / "daemons.conf"]
        bystander = subprocess.Popen(
            command, env=os.environ | sandbox.environment, cwd=sandbox.folder, stdout=subprocess.PIPE
        )
        bystander.stdout.readline()
    with bystander:
        bystander.terminate()
    assert bystander.returncode == -signal.SIGTERM


def test_stop_works_after_the_folder_was_deleted():
    with Sandbox.start(cpus=[1]) as sandbox:
        shutil.rmtree(sandbox.folder, ignore_errors=True)
    assert not processes_naming(sandbox.folder)


@pytest.mark.parametrize("name", ["slurmctld", "n1"])
def test_a_job_outlives_a_restart(scratch, name):
    script = f"touch started; until [ -e go ]; do sleep 0.05; done; srun touch {scratch}/done"
    with Sandbox.start(cpus=[2]) as sandbox:
        slurm(sandbox, "sbatch", "-D", scratch, "--wrap", script)
        wait_until((scratch / "started").exists)
        daemon = daemons.Daemon(sandbox.folder, name)
        pid = int(daemon.pid_file.read_text())
        sandbox.stop_daemon(name)
        assert not daemon.find()
        assert not Path(f"/proc/{pid}").exists()
        sandbox.start_daemon(name)
        (scratch / "go").touch()
        wait_until((scratch / "done").exists)
        with pytest.raises(SandboxError, match="no daemon 'n2'"):
            sandbox.stop_daemon("n2")


def test_a_failed_start_shows_the_log_and_leaves_nothing(scratch):
    with pytest.raises(SandboxError, match=r"(?s)slurmctld did not come up.*NoSuchKey"):
        Sandbox.start(scratch / "slurm", settings=["NoSuchKey=1"])
    assert not processes_naming(scratch)
    assert not any(scratch.iterdir())


def test_missing_programs_are_named_with_their_packages(monkeypatch, scratch):
    monkeypatch.setattr(daemons, "search_path", lambda _: str(scratch))
    with pytest.raises(SandboxError, match=r"needs munged, .*install munge slurmctld slurmd slurm-client"):
        Sandbox.start()


def test_a_folder_that_was_there_is_emptied_and_kept(scratch):
    folder = scratch / "mine"
    folder.mkdir(0o755)
    Sandbox.start(folder, cpus=[1]).stop()
    assert list(folder.iterdir()) == []


def test_a_folder_with_files_is_left_alone(scratch):
    scratch.chmod(0o700)
    (scratch / "thesis").touch()
    with pytest.raises(SandboxError, match="not empty"):
        Sandbox.start(scratch)
    with pytest.raises(SandboxError, match="no sandbox"):
        Sandbox(scratch)
    assert list(scratch.iterdir()) == [scratch / "thesis"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("my slurm", "' '"), ("100%n", "'%'"), ("x" * 80, "too long"), ("no/parent", "No such file")],
)
def test_unusable_names_are_refused(scratch, name, cause):
    with pytest.raises(SandboxError, match=cause):
        Sandbox.start(scratch / name)
    assert not any(scratch.iterdir())


def test_a_link_is_refused(scratch):
    (scratch / "link").symlink_to(scratch / "elsewhere")
    with pytest.raises(SandboxError, match="a link"):
        Sandbox.start(scratch / "link")


def test_a_folder_that_others_can_replace_is_refused(scratch):
    scratch.chmod(0o777)
    with pytest.raises(SandboxError, match="other users can change"):
        Sandbox.start(scratch / "slurm")


@needs_root
def test_another_users_folder_is_refused(scratch):
    folder = scratch / "theirs"
    folder.mkdir()
    shutil.chown(folder, "nobody")
    with pytest.raises(SandboxError, match="belongs to another user"):
        Sandbox.start(folder)
