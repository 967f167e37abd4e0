"""A short fault run, and that it can fail."""

import subprocess
import sys
from datetime import UTC, datetime

import pytest

from benchmarks.faults.tally import tally
from benchmarks.faults.work import Document
from jsdl_lrms import Reason, State, Status

from ...requirements import require
from ...support import PROJECT

pytestmark = pytest.mark.slow


def run(*arguments):
    require("sbatch", "slurmctld", "slurmd", "munged", "unshare", "mount")
    command = [sys.executable, "-m", "benchmarks.faults", "--timeout=10", *arguments]
    done = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True, timeout=1200)
    if done.stderr.startswith(("unshare:", "mount:")):
        pytest.skip(f"needs a mount namespace: {done.stderr}")
    return done


@pytest.mark.parametrize(("route", "submissions"), [("commands", 90), ("ssh", 45), ("slurmrestd", 45)])
def test_no_job_is_lost_or_doubled_and_no_ending_is_wrong(route, submissions):
    require(*{"ssh": ("ssh", "sshd"), "slurmrestd": ("slurmrestd",)}.get(route, ()))

    done = run(f"--through={route}", f"--submissions={submissions}")

    harms = "0 lost, 0 run twice, 0 wrong endings, 0 left in the queue"
    assert done.stdout.endswith(f"{route}: {submissions} submissions, {harms}\n"), done
    for trouble in ("client killed", "disk filled", "reply dropped", "reply delayed", "slurmctld restarted"):
        assert trouble in done.stdout


def test_with_no_claims_it_finds_duplicates_that_ran():
    done = run("--through=commands", "--submissions=40", "--without-claims")

    assert (done.returncode, "run twice: [" in done.stdout) == (1, True), done


FAILED = {"state": State.FAILED, "reason": Reason.EXIT_CODE, "exit_code": 1}


@pytest.mark.parametrize(
    ("ran", "said", "harms"),
    [
        ([1], FAILED, []),
        ([], {"state": State.UNKNOWN}, ["lost"]),
        ([], FAILED, ["lost", "wrong endings"]),
        ([1, 1], FAILED, ["run twice"]),
        ([1], {"state": State.FINISHED, "exit_code": 0}, ["wrong endings"]),
        ([1], {"state": State.FAILED, "reason": Reason.SETUP}, ["wrong endings"]),
        ([1], {"state": State.UNKNOWN}, ["wrong endings"]),
        ([], {"state": State.CANCELLED, "reason": Reason.DEPENDENCY}, ["lost", "wrong endings"]),
        ([], {"state": State.FAILED, "reason": Reason.STAGE_IN}, ["lost", "wrong endings"]),
        ([1], FAILED | {"reason": Reason.STAGE_OUT}, ["wrong endings"]),
    ],
)
def test_each_harm_is_counted(ran, said, harms):
    status = Status(id="a", submission="a", name="1", submitted=datetime.now(UTC), **said)

    counted = tally([Document(range(1, 2), has_key=True, id="a")], ran, [status])

    assert [harm for harm, numbers in counted.items() if numbers] == harms


@pytest.mark.parametrize(("sent", "harms"), [([3], []), ([], ["wrong endings"]), ([3, 3], ["run twice"])])
def test_a_finished_jobs_result_must_arrive_once(sent, harms):
    said = {"state": State.FINISHED, "exit_code": 0, "submitted": datetime.now(UTC)}
    document = Document(range(3, 4), has_key=True, id="a", kind="transfers")

    counted = tally([document], [3], [Status(id="a", submission="a", name="3", **said)], sent)

    assert [harm for harm, numbers in counted.items() if numbers] == harms
