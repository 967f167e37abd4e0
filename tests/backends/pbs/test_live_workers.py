"""Workers on a real PBS: their successors, and a limit on queued jobs."""

import pytest

from jsdl_lrms import Flow, Resources

from ...compile.sweeps.support import states, statuses
from ...compile.workers.support import FINISHED, endings, numbers, study
from ...support import shell_job, until
from .live import ON_SITE, keeps_history, needs_chunks

pytestmark = needs_chunks


def let_jobs_submit(manager, may):
    """With flatuid, the server takes a user's word on any host."""
    before = "flatuid = True" in manager.run("list server")
    manager.run(f"set server flatuid={may}", f"set server flatuid={before}")


def slow(count, code=""):
    """In a worker of 60 s, there is no time for a second member."""
    return study(f'echo "$0" >>ran; sleep 1.1; {code}', count, Resources(wall_time=57), "slow")


def short_queue(user, manager, *settings):
    site = user.write("site.toml", 'backend = "pbs"\ngrace = 2\nfile_lag = 1\n')
    return "--site", site, "--queue", manager.queue("resources_max.walltime=60", *settings)


def test_successors_run_the_rest_and_what_follows_stays_queued(user, manager):
    let_jobs_submit(manager, True)
    gate = 'until [ -e followed ] && [ "$0" != 4 -o -e go ]; do sleep 0.2; done'
    stages = [slow(5, gate), shell_job("cp ran merged", name="merge"), shell_job("touch done", name="last")]
    options = short_queue(user, manager)
    id = user.submit(Flow(order="slow ; merge ; last", jobs=stages), *options, "--workers", 2)
    until(lambda: numbers(user, "ran") == [0, 1], 300)
    other = user.submit(shell_job("cp ran seen"), *options, "--after-any", f"{id}.0")
    user.write("followed", "")

    until(lambda: states(user, f"{id}.0") == [*["finished"] * 4, "running"], 300, pause=1)
    assert [user.status(each)["native_state"] for each in (f"{id}.1", f"{id}.2", other)] == ["H"] * 3
    user.write("go", "")
    until((user.home / "done").exists, 300)

    assert endings(user, id) + endings(user, other) == [FINISHED] * 8
    assert numbers(user, "merged") == numbers(user, "seen") == list(range(5))


def test_a_member_ends_as_the_successor_that_ran_it(user, manager):
    if not keeps_history(user):
        pytest.skip("only PBS's history tells that a job was deleted")
    let_jobs_submit(manager, True)
    id = user.submit(slow(3, '[ "$0" != 1 ] || sleep 600'), *short_queue(user, manager), "--workers", 1)
    until(lambda: numbers(user, "ran") == [0, 1], 300)

    user.run("qdel", user.status(f"{id}.1")["native_id"])
    until(lambda: not user.run("qselect", "-u", user.account.pw_name).stdout, 300, pause=1)

    assert endings(user, id) == [FINISHED, *[("cancelled", "user")] * 2]


def test_a_worker_goes_by_the_default_wall_time_of_its_queue(user, manager):
    let_jobs_submit(manager, True)
    options = short_queue(user, manager, "resources_default.walltime=15")

    id = user.submit(study("sleep 6", 2), *options, "--workers", 1)

    found = statuses(user, "wait", id)
    assert [each["state"] for each in found] == ["finished"] * 2
    assert found[0]["native_id"] != found[1]["native_id"]


def test_a_member_with_no_time_limit_does_not_keep_its_worker_from_queueing_a_successor(user, manager):
    let_jobs_submit(manager, True)
    site = user.write("site.toml", 'backend = "pbs"\ngrace = 12\n')
    options = "--site", site, "--queue", manager.queue("resources_default.walltime=20")

    id = user.submit(study('[ "$0" != 1 ] || sleep 600', 3), *options, "--workers", 1)

    assert endings(user, id) == [FINISHED, ("failed", "time-limit"), FINISHED]


def test_where_jobs_may_not_submit_that_is_told_beforehand_and_afterwards(user, manager):
    let_jobs_submit(manager, False)
    options = *short_queue(user, manager), "--workers", 1
    assert "only if jobs may submit" in user.jsdl("explain", *options, user.save(slow(2))).stderr

    assert endings(user, user.submit(slow(2), *options)) == [FINISHED, ("failed", "time-limit")]
    assert numbers(user, "ran") == [0]


@pytest.mark.parametrize("resources", [None, Resources(wall_time=57)], ids=["at once", "with successors"])
def test_a_flow_whose_sweep_exceeds_the_limit_on_queued_jobs_runs_in_workers(user, manager, resources):
    let_jobs_submit(manager, True)
    options = short_queue(user, manager, 'max_queued="[u:PBS_GENERIC=5]"')
    solve = study('echo "$0" >>ran; sleep 1.1', 8, resources, "solve")
    flow = Flow(order="solve ; merge", jobs=[solve, shell_job("cp ran merged", name="merge")])

    done = user.jsdl("submit", *options, user.save(flow))

    assert "at most 5 jobs of yours" in done.stderr
    assert endings(user, done.stdout.strip()) == [FINISHED] * 9
    assert numbers(user, "merged") == list(range(8))


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_a_successor_with_nothing_to_do_does_not_hold_what_follows_for_ever(user, manager, is_cancelled):
    if is_cancelled and not keeps_history(user):
        pytest.skip("with no history, PBS cannot let go of a job that follows a deleted one")
    let_jobs_submit(manager, True)
    options = short_queue(user, manager, 'max_run="[u:PBS_GENERIC=1]"')
    second_waits = '[ "$(wc -l <ran)" = 1 ] || until [ -e go ]; do sleep 0.2; done'
    id = user.submit(slow(2, second_waits), *options, "--workers", 2)
    follower = user.submit(shell_job("true"), *ON_SITE, "--after-any", id)
    until(lambda: numbers(user, "ran") == [0, 1], 300)
    # The first worker's successor is behind the second worker.
    (successor,) = user.run("qselect", "-q", options[-1], "-s", "Q").stdout.split()
    user.run("qhold", successor)

    if is_cancelled:
        user.jsdl("cancel", id)
    else:
        user.write("go", "")
        assert endings(user, id) == [FINISHED] * 2
        user.run("qrls", successor)

    assert endings(user, follower) == [FINISHED]


def test_a_follower_that_pbs_starts_too_early_waits_for_the_successors(user, manager):
    let_jobs_submit(manager, True)
    options = short_queue(user, manager)
    code = 'until [ -e "go-$0" ]; do sleep 0.2; done'
    stages = [slow(2, code), shell_job("[ -e go-1 ]", name="merge")]
    id = user.submit(Flow(order="slow ;; merge", jobs=stages), *options, "--workers", 1)
    user.write("go-0", "")
    until(lambda: numbers(user, "ran") == [0, 1], 300)
    first, merge = (user.status(each)["native_id"] for each in (f"{id}.0.0", f"{id}.1"))
    until(lambda: first not in user.run("qselect").stdout, 300)

    # As if it had been queued just as the first worker ended.
    user.run("qalter", "-W", f"depend=afterany:{first}", merge)
    until(lambda: user.status(f"{id}.1")["native_state"] == "R", 300)
    until(lambda: list(user.home.glob("store/jobs/*/*/claim")))
    user.write("go-1", "")

    assert endings(user, id) == [FINISHED] * 3
