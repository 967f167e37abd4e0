"""The manual's examples for administrators. tests/doctor runs all the checks; here one will do."""

import re
import sys

import pytest

from ..backends.native.relay import relay
from ..requirements import require
from ..support import User, shell_job
from .pages import example, typed

ONE_CHECK = {"--run": "--run --only streams"}


@pytest.fixture
def admin(home):
    """Has no cluster, and a temporary folder of their own for the sandbox."""
    require("sbatch", "slurmctld", "slurmd", "munged")
    someone = User(home, {"TMPDIR": str(home), "SLURM_CONF": "/dev/null"})
    yield someone
    someone.jsdl("sandbox", "stop", expect=None)


def test_a_sandbox(admin):
    assert sorted(typed(admin, example("docs/guides/sandbox.md", "srun -N4")).split()) == [
        "n1",
        "n2",
        "n3",
        "n4",
    ]
    assert list(admin.home.glob("jsdl-sandbox-*")) == []


def test_a_sandbox_in_python(admin):
    assert (
        "n[1-4]"
        in admin.run(sys.executable, "-c", example("docs/guides/sandbox.md", "with Sandbox.start")).stdout
    )


def test_rehearsing_an_upgrade(admin):
    admin.write("ours.conf", "PartitionName=new Nodes=ALL\n")
    printed = typed(
        admin, example("docs/guides/sandbox.md", "--baseline", ONE_CHECK | {"/opt/slurm-25.05": "/usr"})
    )
    assert "hidden, main, new, short" in printed.rpartition("before.xml")[2]


def test_the_doctors_commands(user):
    user.jsdl("site", "init", "alpha")
    printed = typed(user, example("docs/guides/doctor.md", "--baseline", ONE_CHECK | {"n17,n18": "n3,n4"}))
    assert len(re.findall(r"^streams +ok", printed, re.MULTILINE)) == 4
    assert 'name="streams"' in (user.home / "before.xml").read_text()


def test_the_doctors_table(user):
    require("mpicc")
    site = user.write("site.toml", '[queues.short]\nmax_wall_time = "1h"\n')
    printed = user.jsdl("doctor", "--site", site, "--run", "--only=world-size", expect=1).stdout
    shown = [line.split() for line in example("docs/guides/doctor.md", "OUTCOME").splitlines()]
    assert [words for line in printed.splitlines() if (words := line.split()) in shown] == shown


def test_a_profile_for_slurmrestd(rest_sandbox, home):
    user = User(home, {})
    user.environment["SLURM_JWT"] = rest_sandbox.token(user.account.pw_name)
    with relay(rest_sandbox) as server:
        profile = example("docs/guides/native.md", "rest_url", {"https://slurm.example.org:6820": server.url})
        status = user.outcome(shell_job("echo hello"), "--site", user.write("site.toml", profile))
    assert (status["state"], status["stdout"]) == ("finished", "hello\n")
