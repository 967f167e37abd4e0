"""Workers whose time runs out before the members do."""

from jsdl_lrms import Flow, Resources

from ...support import shell_job, until
from ..sweeps.support import states, statuses
from .support import FINISHED, endings, numbers, start_again, study


def short_queue(user, backend, queue):
    """A worker has 60 s, which is not enough for a second member of 57 s."""
    text = f'backend = "{backend}"\ngrace = 2\nfile_lag = 1\n[queues.{queue}]\nmax_wall_time = "1m"\n'
    return "--site", user.write("short.toml", text), "--queue", queue, "--workers", 1


SLOW = study('echo "$0" >>ran; sleep 1.1', 2, Resources(wall_time=57), "slow")
THEN_MERGE = Flow(order="slow ; merge", jobs=[SLOW, shell_job("cp ran merged", name="merge")])


def test_a_worker_that_runs_out_of_time_queues_itself_again(user):
    queue = user.run("sinfo", "--noheader", "--format=%R").stdout.split()[0]
    id = user.submit(THEN_MERGE, *short_queue(user, "slurm", queue))
    listing = "squeue", "--me", "-h", "-o", "%T"
    until(lambda: numbers(user, "ran") and user.run(*listing).stdout == "PENDING\n" * 2)
    assert states(user, id) == ["finished", "pending", "pending"]

    start_again(user, user.status(f"{id}.0.0")["native_id"])

    assert endings(user, id) == [FINISHED] * 3
    assert numbers(user, "merged") == [0, 1]


def test_a_worker_stops_a_first_member_that_has_had_all_of_its_time(local_user):
    site = "--site", local_user.write("site.toml", 'backend = "local"\ngrace = 2\nfile_lag = 1\n')
    gate = local_user.submit(shell_job("until [ -e go ]; do sleep 0.1; done"), *site)
    id = local_user.submit(study("sleep 600", 2), *site, "--workers", 1, "--after", gate)
    # No scheduler grants as little as this, nor surely stops a job late.
    (script,) = local_user.home.rglob(f"{id}e0/job.sh")
    script.write_text(script.read_text().replace('echo "$jsdl_asked_time"', "echo 3"))

    local_user.write("go", "")

    first, second = statuses(local_user, "wait", id)
    assert (first["reason"], second["reason"]) == ("time-limit", "time-limit")
    assert first["elapsed"] >= 2
    assert second["message"].startswith("the workers ran out of time before its turn")
