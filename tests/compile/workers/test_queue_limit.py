"""At a site that queues ten jobs of a user's, and whose file system remembers missing files."""

import secrets

import pytest

from jsdl_lrms import Client, Flow, Resources
from jsdl_lrms.testing import Sandbox

from ...requirements import require, require_fuse
from ...support import shell_job
from ..sweeps.support import statuses
from .support import FINISHED, endings, numbers, study

HELD = Resources(scheduler_options=["--hold"])


@pytest.fixture(scope="module")
def sandbox():
    require("sbatch", "slurmctld", "slurmd", "munged", "slurmdbd", "mariadbd")
    require_fuse()
    with Sandbox.start(presets=["job-limit", "caching-store"]) as running:
        yield running


@pytest.fixture(autouse=True)
def caching_store(user, sandbox):
    user.environment["JSDL_LRMS_HOME"] = str(sandbox.folder / "shared" / secrets.token_hex(4))


def queued(user):
    return len(user.run("squeue", "--me", "--array", "--noheader").stdout.splitlines())


def test_a_sweep_that_cannot_fit_runs_in_the_room_that_is_left(user):
    user.submit(study("true", 7, HELD))

    done = user.jsdl("submit", user.save(study('echo "$0" >>ran; echo "[$0]"', 200)))

    id = done.stdout.strip()
    assert "the site queues at most 10 jobs of yours" in done.stderr
    assert endings(user, id) == [FINISHED] * 200
    assert len({each["native_id"] for each in statuses(user, "status", id)}) <= 3
    assert numbers(user, "ran") == list(range(200))
    assert user.jsdl("logs", f"{id}.199").stdout == "[199]\n"


def test_a_flow_whose_sweep_cannot_fit_runs_in_the_room_that_is_left(user):
    user.submit(study("true", 3, HELD))
    solve = study('[ -e ready ] && echo "$0" >>ran', 60, name="solve")
    stages = [shell_job("touch ready", name="prepare"), solve, shell_job("cp ran merged", name="merge")]

    id = user.submit(Flow(order="prepare ; solve ; merge", jobs=stages))

    assert endings(user, id) == [FINISHED] * 62
    assert numbers(user, "merged") == list(range(60))


def test_try_later_is_only_for_what_could_succeed_later(user):
    user.submit(study("true", 8, HELD))
    assert "try again later" in user.jsdl("submit", user.save(study("true", 5)), expect=None).stderr

    timed = study("true", 11, Resources(waiting_time=600))
    names = [f"job{number}" for number in range(11)]
    long = Flow(order=" ; ".join(names), jobs=[shell_job("true", name=name) for name in names])
    for job, why in ((timed, "times or events"), (long, "not members of a sweep")):
        refused = user.jsdl("submit", user.save(job), expect=2).stderr

        assert "at most 10 jobs of yours, and this has 11" in refused
        assert why in refused
        assert "try again later" not in refused
    assert queued(user) == 8


@pytest.mark.parametrize("with_keys", [False, True])
def test_many_documents_go_into_workers_too(sandbox, home, monkeypatch, with_keys):
    monkeypatch.setenv("SLURM_CONF", sandbox.environment["SLURM_CONF"])
    monkeypatch.chdir(home)
    jobs = [shell_job(f"echo {n}; exit {n % 2}") for n in range(30)]
    with Client("slurm", home=sandbox.folder / "shared" / secrets.token_hex(4)) as client:
        made = client.submit_many(jobs, keys=map(str, range(30)) if with_keys else None)
        found = client.wait(*(each.id for each in made))
        assert [each.exit_code for each in found] == [n % 2 for n in range(30)]
        assert b"".join(client.logs(made[7].id)) == b"7\n"
