"""A job is queued exactly once, whatever sbatch says and whatever becomes of the client."""

import json
import os
import signal
import sys

import pytest

from jsdl_lrms import Resources

from ...support import shell_job, stored_ids, until
from .support import DELAYED, LATER, TIMED_OUT, calls, folder, native_id, queue, site, stored, unwrap, wrap

COUNTED = shell_job("echo ran >>runs")


def runs(user):
    return (user.home / "runs").read_text().count("ran")


def test_banners_and_errors_around_an_id_are_only_notices(user):
    noise = "echo 'Welcome to Stampede3, 2 checks'; echo 'sbatch: error: spank: 1 stale plugin' >&2"
    wrap(user, "sbatch", f'{noise}; "$real" "$@"; echo "Balance: 17"')

    done = user.jsdl("submit", user.save(LATER))

    assert queue(user, "%i") == [native_id(user, done.stdout.strip())]
    assert "the site says: sbatch: error: spank: 1 stale plugin" in done.stderr


def test_the_cluster_that_sbatch_names_is_named_in_later_commands(user):
    wrap(user, "sbatch", 'echo "$("$real" "$@");far"')
    for program in ("squeue", "scancel"):
        only_far = (
            '[[ " $* " == *" --clusters=far "* ]] || exit 1; [[ $real != *squeue ]] || echo "CLUSTER: far"'
        )
        others = 'for word; do [[ $word == --clusters=* ]] || words+=("$word"); done'
        wrap(user, program, f'{only_far}; {others}; exec "$real" "${{words[@]}}"')

    id = user.submit(LATER)
    status = json.loads(user.jsdl("cancel", "--json", id).stdout)

    unwrap(user, "squeue")
    unwrap(user, "scancel")
    assert (status["state"], status["native_state"]) == ("cancelled", "CANCELLED")


@pytest.mark.parametrize(
    "then",
    [TIMED_OUT, "echo 'sbatch: error: spank' >&2; exit 137", "echo Thanks", "exec sleep 600"],
    ids=["timed out", "killed", "no id", "hangs"],
)
def test_a_job_whose_reply_is_lost_is_found_by_its_token(user, then):
    wrap(user, "sbatch", f'"$real" "$@" >/dev/null; {then}')

    id = user.submit(LATER, *site(user, "command_timeout = 10"))

    assert queue(user, "%i") == [native_id(user, id)]
    assert calls(user, "sbatch") == 1


def test_a_job_that_may_yet_arrive_is_unknown_and_is_followed_when_it_does(user):
    wrap(user, "sbatch", DELAYED)
    done = user.jsdl("submit", user.save(COUNTED), expect=3)
    id = done.stdout.strip()
    assert "do not submit it again" in done.stderr
    assert user.status(id)["state"] == "unknown"

    unwrap(user, "sbatch")
    user.run("sbatch", "delayed.sh")

    assert user.wait(id)["state"] == "finished"


@pytest.mark.parametrize("winner", ["late", "repeated"])
def test_of_twins_only_one_runs_and_it_is_the_one_reported(user, winner):
    job = shell_job("echo ran >>runs; echo $SLURM_JOB_ID >winner; exit 4", LATER.resources)
    wrap(user, "sbatch", DELAYED)
    id = user.submit(job, "--key", "k", expect=3)
    unwrap(user, "sbatch")
    assert user.submit(job, "--key", "k") == id
    twins = {"late": user.run("sbatch", "--parsable", "delayed.sh").stdout.strip()}
    twins["repeated"] = native_id(user, id)

    for name in sorted(twins, key=lambda name: name != winner):
        user.run("scontrol", "update", f"JobId={twins[name]}", "StartTime=now")
        until(lambda name=name: twins[name] not in queue(user, "%i"))

    status = user.wait(id)
    assert (status["state"], status["exit_code"], status["native_id"]) == ("failed", 4, twins[winner])
    assert runs(user) == 1


def test_cancelling_takes_both_twins(user):
    id = user.submit(LATER)
    user.run("sbatch", folder(user, id) / "job.sh")

    user.jsdl("cancel", id)

    assert queue(user) == []


@pytest.mark.parametrize("before", ['"$real" "$@"', ":"], ids=["after it queued", "before it queued"])
def test_a_key_sees_through_a_client_that_was_killed_during_sbatch(user, before):
    wrap(user, "sbatch", f"{before}; kill -KILL $PPID")
    user.submit(LATER, "--key", "k", expect=-signal.SIGKILL)
    unwrap(user, "sbatch")

    id = user.submit(LATER, "--key", "k")

    assert queue(user, "%i") == [native_id(user, id)]


def test_a_repeated_key_queues_nothing_while_the_scheduler_cannot_be_asked(user):
    wrap(user, "sbatch", f'"$real" "$@" >/dev/null; {TIMED_OUT}')
    wrap(user, "squeue", "echo 'slurm_load_jobs error: Socket timed out' >&2; exit 1")

    for _ in range(2):
        user.submit(LATER, "--key", "k", expect=3)

    unwrap(user, "squeue")
    assert len(queue(user)) == calls(user, "sbatch") == 1


def test_a_key_names_one_job_for_ever(user):
    id = user.submit(COUNTED, "--key", "k")
    user.wait(id)

    assert user.submit(COUNTED, "--key", "k") == id
    assert "another job" in user.jsdl("submit", "--key", "k", user.save(LATER), expect=2).stderr
    user.jsdl("clean")
    assert "has been cleaned" in user.jsdl("submit", "--key", "k", user.save(COUNTED), expect=2).stderr
    assert runs(user) == 1


def test_threads_and_processes_that_race_with_a_key_get_one_job(user):
    racer = """if True:
        import sys
        from concurrent.futures import ThreadPoolExecutor
        from jsdl_lrms import Client, load
        job, client = load(sys.argv[1]), Client("slurm")
        client.explain(job)
        print("set", flush=True)
        input()
        print(*ThreadPoolExecutor(4).map(lambda _: client.submit(job, key="k").id, range(4)))
    """
    wrap(user, "sbatch", 'exec "$real" "$@"')
    racers = [user.start(sys.executable, "-c", racer, user.save(LATER)) for _ in range(3)]
    assert [each.stdout.readline() for each in racers] == ["set\n"] * 3

    for each in racers:
        os.write(each.stdin.fileno(), b"\n")
    ids = [id for each in racers for id in each.communicate()[0].split()]

    assert (len(ids), len(set(ids))) == (12, 1)
    assert len(queue(user)) == calls(user, "sbatch") == 1
    assert stored_ids(user.home) == ids[:1]


def test_a_refusal_for_now_leaves_nothing_and_frees_the_key(user):
    wrap(user, "sbatch", "echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1")
    assert "try again later" in user.jsdl("submit", "--key", "k", user.save(LATER), expect=2).stderr
    assert stored(user) == []

    unwrap(user, "sbatch")

    assert user.wait(user.submit(COUNTED, "--key", "k"))["state"] == "finished"


def test_slurms_own_refusal_is_passed_on_and_leaves_nothing(user):
    done = user.jsdl("submit", user.save(shell_job("true", Resources(queue="nowhere"))), expect=2)

    assert "invalid partition specified: nowhere" in done.stderr
    assert stored(user) == []
