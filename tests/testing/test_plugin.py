"""The pytest plugin, in a pytest of its own, as an admin runs it."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from jsdl_lrms.testing import Sandbox

from ..docs.pages import example
from ..requirements import require_fuse
from ..support import PROJECT, User, shell_job
from .sandbox.support import slurm

PYTEST = (sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-q")
UNTIDY = """
import subprocess
from pathlib import Path
from jsdl_lrms import Application, Job, dumps

JOB = Job(name="untidy", application=Application(executable="sleep", arguments=["600"]))

def test_that_fails_and_leaves_jobs(jsdl_client, jsdl_scratch):
    Path("scratch-path").write_text(jsdl_scratch.write("a/b", "text"))
    jsdl_client.submit(JOB)
    subprocess.run(["jsdl", "submit", "-"], input=dumps(JOB), text=True, check=True)
    assert len(jsdl_client.jobs()) == 3
"""
LATE = """
import os
from jsdl_lrms import Application, Job

def test_it(jsdl_client, jsdl_scratch):
    late = f"{jsdl_scratch}/late"
    assert not os.path.exists(late)
    jsdl_client.submit(Job(application=Application(executable="touch", arguments=[late]))).wait()
    assert (os.path.exists(late), jsdl_scratch.read("late")) == (False, "")
"""


@pytest.fixture
def examples(user):
    return shutil.copytree(PROJECT / "examples/admin-tests", user.home / "admin-tests")


def test_it_imports_nothing_of_ours_until_it_is_used(laptop):
    code = "import sys\ndef test_it(): assert [m for m in sys.modules if 'jsdl' in m] == ['pytest_jsdl']\n"
    assert "1 passed" in laptop.run(*PYTEST, laptop.write("test_other.py", code)).stdout


def test_the_example_runs_on_a_sandbox_of_its_own_whatever_site_is_set(user, examples):
    code = "import os\ndef test_it(jsdl_client): open('conf', 'w').write(os.environ['SLURM_CONF'])\n"
    site = user.write("real.toml", 'backend = "local"\n')

    done = user.run(*PYTEST, examples, user.write("test_where.py", code), env={"JSDL_LRMS_SITE": str(site)})

    assert "5 passed" in done.stdout
    configuration = user.home / (user.home / "conf").read_text()
    assert (str(configuration) != user.environment["SLURM_CONF"], configuration.parent.exists()) == (
        True,
        False,
    )


def test_the_example_runs_on_a_site_over_ssh_and_leaves_nothing_there(user, examples, sandbox, server):
    server.log_in_with(**sandbox.environment)

    done = user.run(
        *PYTEST,
        examples,
        "--jsdl-site",
        server.profile(backend="slurm"),
        env={"XDG_RUNTIME_DIR": str(user.home)},
    )

    assert "4 passed" in done.stdout
    assert list((server.home / ".local/state/jsdl-lrms/jobs").iterdir()) == []


def test_the_options_give_every_job_its_queue_account_and_reservation(home, examples):
    someone = User(home, {"SBATCH_ACCOUNT": "other"})
    with Sandbox.start(settings=["PartitionName=main Nodes=ALL"]) as sandbox:
        reservation = ("ReservationName=repair", "Nodes=n[3-4]", "StartTime=now", "Duration=60")
        slurm(sandbox, "scontrol", "create", "reservation", *reservation, f"Users={someone.account.pw_name}")
        options = ("--jsdl-queue=short", "--jsdl-account=p7", "--jsdl-reservation=repair")

        someone.run(*PYTEST, examples, f"--jsdl-site={sandbox.site}", *options)

        jobs = slurm(sandbox, "squeue", "--noheader", "--states=all", "--format=%P %a %v").splitlines()
    assert jobs == ["short p7 repair"] * 4


def test_a_wait_that_times_out_on_a_preset_says_why(laptop):
    laptop.environment["PATH"] += ":/usr/bin:/bin"
    code = UNTIDY.partition("def test")[0] + "def test_it(jsdl_client): jsdl_client.submit(JOB).wait(10)\n"
    options = ("--jsdl-preset=mandatory-qos", "--jsdl-qos=normal", "--tb=line")

    done = laptop.run(*PYTEST, laptop.write("test_wait.py", code), *options, expect=1)

    assert re.search(r"TimeoutError: .* is pending: .*QOS not permitted", done.stdout), done.stdout


def test_with_a_caching_store_the_scratch_folder_is_in_it_and_shows_a_late_file(tmp_path):
    require_fuse()
    (tmp_path / "test_late.py").write_text(LATE)
    done = subprocess.run(
        [*PYTEST, "--jsdl-preset=caching-store"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "1 passed" in done.stdout, done.stdout


def test_the_default_site_is_the_one_that_jsdl_would_use(laptop):
    code = "def test_it(jsdl_site): assert jsdl_site == 'alpha'\n"
    argv = (laptop.write("test_site.py", code), "--jsdl-site", "default")
    assert "1 passed" in laptop.run(*PYTEST, *argv, env={"JSDL_LRMS_SITE": "alpha"}).stdout


def test_exactly_the_jobs_of_a_failed_test_are_cleared_up(user):
    mine = user.submit(shell_job("sleep 600", name="mine"))
    user.run("sbatch", "--job-name=untidy", "--wrap=sleep 600")
    user.run("mkdir", "shared")
    options = ("--jsdl-site", "default", "--jsdl-scratch", user.home / "shared")

    done = user.run(*PYTEST, user.write("test_untidy.py", UNTIDY), *options, expect=1)

    assert "assert 2 == 3" in done.stdout
    assert "error" not in done.stdout.splitlines()[-1]
    names = user.run("squeue", "--me", "--noheader", "--states=PD,R", "--format=%j").stdout.split()
    assert sorted(names) == ["mine", "untidy"]
    assert [json.loads(line)["id"] for line in user.jsdl("list", "--json").stdout.splitlines()] == [mine]
    assert (user.home / "scratch-path").read_text().startswith(f"{user.home}/shared/")
    assert [*(user.home / "shared").iterdir(), *(user.home / "store").glob("pytest-*")] == []


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_run_that_is_terminated_clears_up(user, name):
    code = UNTIDY.replace("assert len", f"import signal; signal.raise_signal(signal.{name}); assert len")

    done = user.run(*PYTEST, user.write("test_untidy.py", code), "--jsdl-site", "default", expect=2)

    assert f"KeyboardInterrupt: {name}" in done.stdout
    assert user.run("squeue", "--me", "--noheader", "--states=PD,R").stdout == ""
    assert list((user.home / "store").glob("pytest-*")) == []


def test_jobs_that_cannot_be_cancelled_are_reported_and_stay_known(user):
    user.run("mkdir", "bin")
    user.write("bin/scancel", "#!/bin/sh\necho 'scancel: error: Access denied' >&2; exit 1\n", 0o755)
    path = {"PATH": f"{user.home}/bin:{user.environment['PATH']}"}

    done = user.run(
        *PYTEST, user.write("test_untidy.py", UNTIDY), "--jsdl-site", "default", env=path, expect=1
    )

    (store,) = (user.home / "store").glob("pytest-*")
    assert f"JSDL_LRMS_HOME={store} jsdl list" in done.stdout
    assert len(user.jsdl("list", "--json", env={"JSDL_LRMS_HOME": str(store)}).stdout.splitlines()) == 2


def test_the_tests_in_the_manual_pass(user):
    pages = [
        user.write("test_cluster.py", example("docs/guides/testing.md", "jsdl_scratch")),
        user.write("test_portal.py", example("docs/guides/testing.md", "jsdl_fake")),
    ]
    assert "3 passed" in user.run(*PYTEST, *pages).stdout
