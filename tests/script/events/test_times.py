"""Times on real schedulers. A busy machine may make anything late, so only earliness fails a test."""

import re
import subprocess
import time
from datetime import UTC, datetime, timedelta

import pytest

from jsdl_lrms import Client, DataStaging, dumps, loads

from ...support import receipt, until
from .support import (
    FOR_EVER,
    ending,
    job,
    locally,
    on,
    on_schedulers,
    on_slurm,
    output,
    run,
    steps,
    times,
    told,
    verdict,
)

HOLD = {"slurm": "--hold", "pbs": "-h"}


def seconds_to(status, text):
    return (next(e.time for e in status.history if e.text == text) - status.history[0].time).total_seconds()


def pass_the_time(seconds):
    then = time.time() + seconds
    until(lambda: time.time() > then)


def test_marks_pass_in_order_and_the_worst_time_stops_the_job(client):
    status = run(client, job(FOR_EVER, execution_times=times(1, 2, 3)))
    assert verdict(status) == ("failed", "time-limit", None)
    assert told(status, "mark") == ["optimal time", "preferred time", "time limit"]
    assert all(seconds_to(status, text) >= at for at, text in enumerate(told(status, "mark"), 1))
    assert client.status(status.id) == [status] == Client().status(status.id)


def test_a_job_within_its_times_finishes_and_passes_no_mark(client):
    status = run(client, job(execution_times=times(200, 300, 400), waiting_time=600, deadline=900))
    assert (status.state, status.exit_code, status.attempt) == ("finished", 0, 1)
    assert (told(status, "mark"), told(status, "event")) == ([], ["finished"])


@locally
def test_each_step_raises_its_event(client):
    status = run(client, job(FOR_EVER, execution_increment_step=steps(1, 4, 1)))
    assert (status.reason, told(status, "mark")) == ("time-limit", ["increment step"] * 3 + ["time limit"])


@locally
def test_what_was_left_at_the_worst_time_is_staged_out(client, home):
    code = f"printf half >result; {FOR_EVER}"
    staging = [DataStaging(file_name="result", target=f"file://{home}/kept")]
    status = run(client, job(code, staging=staging, execution_times=times(1, 1, 1)))
    assert (status.reason, (home / "kept").read_text()) == ("time-limit", "half")


def test_the_deadline_is_raised_and_the_time_to_repair_ends_the_job(client):
    status = run(client, job(FOR_EVER, deadline=2, time_to_repair=3))
    assert verdict(status) == ("failed", "deadline", None)
    assert status.ended - status.submitted >= timedelta(seconds=5)
    assert told(status, "mark") == ["deadline"] or not status.started


@locally
def test_a_job_that_ends_within_its_time_to_repair_has_finished(client, home):
    soon = datetime.now(UTC) + timedelta(seconds=1)
    id = client.submit(job("until [ -e go ]; do sleep 0.1; done", deadline=soon, time_to_repair=600)).id
    until(lambda: told(client.status(id)[0], "mark"))
    (home / "go").touch()
    status = ending(client, id)
    assert (status.state, told(status, "mark")) == ("finished", ["deadline"])


@locally
def test_the_deadline_stops_a_stage_in(client, home):
    profile = 'backend = "local"\nschemes.slow.fetch = ["bash", "-c", "sleep 600", "{uri}", "{file}"]'
    (home / "slow.toml").write_text(profile)
    with Client(site=home / "slow.toml") as slow:
        status = run(
            slow, job("touch ran", staging=[DataStaging(file_name="a", source="slow://a/b")], deadline=2)
        )
    assert (status.reason, (home / "ran").exists()) == ("deadline", False)


@on_schedulers
@pytest.mark.parametrize(("limit", "reason"), [("waiting_time", "waiting-time"), ("deadline", "deadline")])
def test_a_job_that_starts_late_never_runs_with_no_client(client, backend, home, limit, reason):
    id = client.submit(job("touch ran", scheduler_options=[HOLD[backend]], **{limit: 1})).id
    native = receipt(home, id)
    pass_the_time(2)
    subprocess.run([*{"slurm": ["scontrol", "release"], "pbs": ["qrls"]}[backend], native], check=True)
    claim = home / f"store/jobs/{id}/claim"
    until(lambda: claim.exists() and "\nrecord\t" in claim.read_text(), 180)
    status = ending(client, id)
    assert (status.state, status.reason, status.started) == ("failed", reason, None)
    assert (told(status, "mark"), (home / "ran").exists()) == ([reason.replace("-", " ")], False)


@on_schedulers
def test_a_job_that_is_still_queued_is_failed_by_the_clock_and_taken_out(client, backend):
    status = run(client, job(waiting_time=1, scheduler_options=[HOLD[backend]]))
    assert verdict(status) == ("failed", "waiting-time", None)
    assert status.ended - status.submitted == timedelta(seconds=2)
    listing = {"slurm": ["squeue", "--noheader", "--format=%i"], "pbs": ["qselect"]}[backend]
    until(lambda: status.native_id not in subprocess.check_output(listing, text=True).split())


@on_slurm
def test_a_late_job_stays_queued_for_its_handlers(client):
    id = client.submit(
        job("false", on("waiting time", "complete"), waiting_time=1, scheduler_options=["--hold"])
    ).id
    until(lambda: "only to run its handlers" in client.status(id)[0].message)
    client.release(id)
    assert verdict(ending(client, id)) == ("cancelled", "event", "completed")


@on_slurm
def test_slurm_gets_the_limit_the_least_time_and_a_backstop(client):
    waits = job(execution_times=times(60, 118, 598), waiting_time=3600, scheduler_options=["--hold"])
    native = client.submit(waits, time_policy="backfill").status()[0].native_id
    shown = dict(
        re.findall(r"(\S+?)=(\S*)", subprocess.check_output(["scontrol", "show", "job", native], text=True))
    )
    assert (shown["TimeLimit"], shown["TimeMin"]) == ("00:10:00", "00:02:00")
    assert datetime.fromisoformat(shown["Deadline"]) > datetime.fromisoformat(
        shown["SubmitTime"]
    ) + timedelta(seconds=3600 + 600)


@on_schedulers
def test_backfill_takes_the_whole_time_where_it_is_free(client):
    status = run(client, job(FOR_EVER, execution_times=times(1, 1, 4)), time_policy="backfill")
    assert (status.reason, seconds_to(status, "time limit") >= 4) == ("time-limit", True)


@on_schedulers
def test_backfill_stops_within_what_was_granted(client, backend, home):
    """A limit of one minute, of which the grace period leaves two seconds."""
    profile = re.sub(r"(?m)^grace.*", "", (home / "site.toml").read_text())
    (home / "long.toml").write_text(f'grace = 58\ntime_policy = "backfill"\n{profile}')
    with Client(site=home / "long.toml") as long:
        submission = long.submit(
            job(FOR_EVER, execution_times=times(1, 1, 3000), scheduler_options=[HOLD[backend]])
        )
        native = submission.status()[0].native_id
        shorten = {
            "slurm": ["scontrol", "update", f"JobId={native}", "TimeLimit=1"],
            "pbs": ["qalter", "-l", "max_walltime=60", native],
        }
        subprocess.run(shorten[backend], check=True)
        long.release(submission.id)
        status = ending(long, submission.id)
    assert (status.reason, told(status, "mark")[-1]) == ("time-limit", "time limit")
    assert seconds_to(status, "time limit") >= 2
    assert "time limit, after" in status.message


@on_schedulers
def test_a_dry_run_script_keeps_its_times_and_rules(client, backend, home):
    def by_hand(name, *options):
        (home / "job.sh").write_text(client.script(timed[name]))
        command = {"slurm": ["sbatch", "--parsable"], "pbs": ["qsub"]}[backend]
        return subprocess.check_output([*command, *options, "-o", home / name, "job.sh"], text=True).strip()

    def log(name, last):
        return until(
            lambda: (home / name).exists() and last in (text := (home / name).read_text()) and text, 180
        )

    timed = {
        "prompt": job("echo tried; exit 1", on("process failure", "restart"), waiting_time=600),
        "late": job("echo tried", waiting_time=1),
    }
    by_hand("prompt")
    native = by_hand("late", HOLD[backend])
    pass_the_time(2)
    subprocess.run([*{"slurm": ["scontrol", "release"], "pbs": ["qrls"]}[backend], native], check=True)
    assert log("prompt", "exit code 1").count("tried") == 3
    assert "tried" not in log("late", "did not start within its waiting time")


def test_each_member_of_a_sweep_has_its_own_times_and_events(client):
    member = job(
        'echo "$0"; [ "$0" = 0 ]', on("process failure", "restart"), execution_times=times(100, 200, 300)
    )
    xml = dumps(member).replace(
        "</posix:POSIXApplication>", "<posix:Argument>0</posix:Argument></posix:POSIXApplication>"
    )
    sweep = """<s:Sweep xmlns:s="http://schemas.ogf.org/jsdl/2009/03/sweep"
        xmlns:f="http://schemas.ogf.org/jsdl/2009/03/sweep/functions"><s:Assignment><s:DocumentNode>
        <s:NamespaceBinding ns="http://schemas.ggf.org/jsdl/2005/11/jsdl-posix" prefix="p"/>
        <s:Match>//p:Argument[3]</s:Match></s:DocumentNode><f:LoopInteger start="0" end="1"/>
        </s:Assignment></s:Sweep>"""
    xml = re.sub(r"(?=</(\w+:)?JobDefinition>)", sweep, xml)
    statuses = client.submit(loads(xml), time_policy="backfill").wait(timeout=240)
    assert [(each.state, each.attempt, output(client, each.id)) for each in statuses] == [
        ("finished", 1, "0\n"),
        ("failed", 3, "1\n" * 3),
    ]
