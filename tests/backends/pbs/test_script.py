"""The job script's part for PBS, run here with stand-ins that answer as PBS's commands did."""

import os
import subprocess

import pytest

from jsdl_lrms import Resources, Spmd
from jsdl_lrms.model.tracking import SubmitParams

from ...support import PROJECT, shell_job
from .replay import Planned, recorded

HOSTS = ["node2.cluster.test", "node3.cluster.test"]
# PBS's remote shell exits 0, with no word, when the host of its task is lost.
REMOTE_SHELL = '[ "$1" != "$LOST" ] || exit 0; shift; exec "$@"'
DOWN = "node3.cluster.test   down node down: communication closed"


class Node:
    """The first host of a job."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "bin").mkdir()
        (folder / "pbs.conf").write_text(f"PBS_EXEC={folder}\n")

    def install(self, program, code):
        (path := self.folder / "bin" / program).write_text(f"#!/bin/sh\n{code}\n")
        path.chmod(0o755)

    def run(self, code, hosts=HOSTS, **variables):
        """As pbs_mom does, under a shell that stays."""
        (self.folder / "nodes").write_text("".join(f"{host}\n" for host in hosts))
        (self.folder / "job.sh").write_text(code)
        variables |= {"PATH": os.defpath, "PBS_JOBID": "5.head", "PBS_O_WORKDIR": str(self.folder)}
        variables |= {"PBS_CONF_FILE": f"{self.folder}/pbs.conf", "PBS_NODEFILE": f"{self.folder}/nodes"}
        argv = ["sh", "-c", "export OF_THE_PROFILE=set; bash job.sh; exit $?"]
        return subprocess.run(
            argv, cwd=self.folder, env=variables, capture_output=True, text=True, timeout=120
        )


@pytest.fixture
def node(tmp_path):
    return Node(tmp_path)


def copies(code):
    spmd = Spmd(variation="other", processes=2, processes_per_host=1)
    return Planned(shell_job(code, spmd=spmd)).script()


@pytest.mark.parametrize(
    ("code", "lost", "listed", "status", "words"),
    [
        ("true", "", "", 0, ""),
        ("exit 250", "", "", 250, "exit code 250"),
        ("exit 3", "", "node1.cluster.test   down", 3, "exit code 3"),
        ("exit 3", "", "node3.cluster.test   offline to be repaired", 3, "exit code 3"),
        ("true", HOSTS[1], DOWN, 69, "node3.cluster.test failed (PBS: node down: communication closed)"),
        ("true", HOSTS[1], "", 255, "exit code 255"),
    ],
    ids=["success", "any exit code", "another job's host", "a draining host", "lost", "lost, and back"],
)
def test_a_copy_that_went_with_its_host_has_not_succeeded(node, code, lost, listed, status, words):
    node.install("pbs_tmrsh", REMOTE_SHELL.replace("$LOST", lost))
    node.install("pbsnodes", f"echo '{listed}'")

    done = node.run(copies(code))

    assert (done.returncode, words in done.stderr) == (status, True), done.stderr


def test_each_host_of_a_large_job_is_counted_once(node):
    job = shell_job('echo "$JSDL_NODES"', Resources(total_resource_count=500))
    lines = [f"node{number}" for number in range(500) for _ in range(128)]

    assert node.run(Planned(job).script(), lines).stdout == "500\n"


def test_a_job_keeps_what_the_daemon_and_its_hooks_set_but_not_what_the_login_shell_did(node):
    params = SubmitParams(
        tag="t", folder=str(node.folder), directory=str(node.folder), job_folders=str(node.folder)
    )
    job = shell_job('echo "$KRB5CCNAME $SCRATCHDIR ${OF_THE_PROFILE-unset}"', output="seen")
    (node.folder / "environment").write_text("KRB5CCNAME=of-the-login-node\0")

    node.run(Planned(job).script(params), HOSTS[:1], KRB5CCNAME="of-the-job", SCRATCHDIR="/scratch/5")

    assert (node.folder / "seen").read_text() == "of-the-job /scratch/5 unset\n"


@pytest.mark.parametrize(
    ("case", "log", "event"),
    [
        ("success", "", ""),
        ("exit 3", "", ""),
        ("deleted while running", "", "stopped"),
        ("preempted by deletion", "", "preempted"),
        ("host lost", "", "node failure"),
        ("other host lost, exit 0", "", "node failure"),
        ("script dies of KILL", "jsdl: exit code 137\nCgroup mem limit exceeded: ", "out of memory"),
        ("success", "Cgroup mem limit exceeded: ", ""),
    ],
)
def test_a_control_job_draws_the_same_event_from_an_ending(node, case, log, event):
    listing = "".join(f"    {name} = {value}\n" for name, value in recorded("states")[case].items())
    node.install("qstat", f"[ \"$1\" = -f ] || exit 35; cat <<'END'\n{listing}END")
    (node.folder / "5.head.OU").write_text(log)
    files = (
        PROJECT / "templates" / name
        for name in ("runtime/flow/records.sh", "pbs/functions.sh", "pbs/other_jobs.sh")
    )

    done = node.run("".join(f"source {file}\n" for file in files) + 'jsdl_fate 5.head "$PWD"')

    assert (done.stdout.strip(), done.stderr) == (event, "")
