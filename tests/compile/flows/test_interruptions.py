"""Clients that die, and requests that come late, on a real Slurm."""

import json
import signal
from dataclasses import replace

import pytest

from jsdl_lrms import DataStaging

from ...backends.slurm.support import calls, native_id, unwrap, wrap
from ...support import stored_ids, until
from .support import WAIT, endings, flow, has_started, ran, statuses, step, without_network

pytestmark = pytest.mark.parametrize("runner", ["slurm"], indirect=True)

# Keeps the request, as a slow controller does, and kills the client that waits for the reply.
KEPT = 'cat >late.sh; echo "$@" >late.options; kill -KILL $PPID'


def killed(runner, document, program, code):
    wrap(runner, program, code)
    runner.submit(document, "--key", "k", expect=-signal.SIGKILL)
    unwrap(runner, program)


def arrives(runner):
    return runner.run("bash", "-c", "sbatch $(<late.options) <late.sh").stdout.strip()


@pytest.mark.parametrize(
    ("program", "code"),
    [
        ("sbatch", '(($(wc -l <sbatch.calls) < 3)) || exec kill -KILL $PPID; exec "$real" "$@"'),
        ("scontrol", '[[ $* != *release* ]] || exec kill -KILL $PPID; exec "$real" "$@"'),
    ],
    ids=["third sbatch", "release"],
)
def test_a_job_with_transfer_jobs_runs_when_its_key_is_repeated(runner, program, code):
    without_network(runner)
    runner.write("given", "given\n")
    staging = [DataStaging(file_name="data", source="far:/given", target="far:/sent")]
    job = replace(step("a", "echo more >>data"), data_staging=staging)
    killed(runner, job, program, code)
    id = runner.unattended(job, "--key", "k")

    assert (endings(runner, id, 0), ran(runner)) == ({"a": "finished"}, ["a"])
    assert (runner.home / "sent").read_text() == "given\nmore\n"


@pytest.mark.parametrize("winner", ["late", "repeated"])
def test_a_follower_waits_for_whichever_copy_runs(runner, winner):
    job = step("first", f"{WAIT}; echo ended >>ran", scheduler_options=["--begin=now+1hour"])
    killed(runner, job, "sbatch", KEPT)
    id = runner.submit(job, "--key", "k")
    follower = runner.submit(step("follower"), "--after", id)
    copies = {"late": arrives(runner), "repeated": native_id(runner, id)}

    runner.run("scontrol", "update", f"JobId={copies.pop(winner)}", "StartTime=now")
    has_started(runner, "first")
    (loser,) = copies.values()
    runner.run("scontrol", "update", f"JobId={loser}", "StartTime=now")
    until(lambda: loser not in runner.queued())
    runner.write("go", "")
    runner.drains()

    assert ran(runner) == ["first", "ended", "follower"]
    assert endings(runner, follower, 0) == {"follower": "finished"}


def test_a_request_that_arrives_after_the_cancel_runs_nothing(runner):
    job = step("a", scheduler_options=["--begin=now+1hour"])
    killed(runner, job, "sbatch", KEPT)
    id = runner.submit(job, "--key", "k")
    runner.jsdl("cancel", id)
    runner.run("scontrol", "update", f"JobId={arrives(runner)}", "StartTime=now")
    runner.drains()

    assert (endings(runner, id, 1), ran(runner)) == ({"a": "user"}, [])


def test_a_flow_that_was_cleaned_unfinished_is_submitted_anew_and_its_late_request_removed(runner):
    document = flow("a ; b", "a", "b")
    killed(runner, document, "sbatch", KEPT)
    runner.jsdl("clean")
    late = arrives(runner)
    id = runner.submit(document, "--key", "k")

    assert endings(runner, id, 0) == {"a": "finished", "b": "finished"}
    assert late in runner.queued()
    runner.jsdl("clean")
    runner.drains()
    assert ran(runner) == ["a", "b"]


def test_cancel_removes_a_job_that_was_put_back_in_the_queue_after_its_end(runner):
    id = runner.submit(step("a", rerunnable=True))
    assert endings(runner, id, 0) == {"a": "finished"}
    runner.drains()
    runner.run("scontrol", "requeuehold", native_id(runner, id))
    assert runner.queued()

    runner.jsdl("cancel", id)
    runner.drains()
    assert (endings(runner, id, 0), ran(runner)) == ({"a": "finished"}, ["a"])


def test_a_wait_tells_the_true_endings_while_another_process_cleans(runner):
    ids = [runner.submit(step(f"job {number}", "sleep 600", wall_time=3)) for number in range(3)]
    wrap(runner, "squeue", 'exec "$real" "$@"')
    with runner.start("jsdl", "wait", "--json", *ids) as waiting:
        until(lambda: calls(runner, "squeue"))
        until(lambda: runner.jsdl("clean", "--older-than", "0s") and not stored_ids(runner.home), timeout=240)
        told = waiting.communicate(timeout=240)[0]

    assert (waiting.returncode, [json.loads(it)["reason"] for it in told.splitlines()]) == (
        1,
        ["time-limit"] * 3,
    )


def test_whoever_looks_during_a_slow_cancel_sees_that_the_user_did_it(runner):
    id = runner.submit(flow("a ; b ; c", step("a", WAIT), "b", "c"))
    has_started(runner, "a")
    wrap(runner, "scancel", '"$real" "$@"; touch cancelled; until [ -e looked ]; do sleep 0.1; done')
    with runner.start("jsdl", "cancel", id):
        until((runner.home / "cancelled").exists)
        runner.drains()
        seen = statuses(runner, "wait", id)
        runner.write("looked", "")

    assert [each["reason"] for each in seen.values()] == ["user"] * 3
