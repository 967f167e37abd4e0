"""Flows on each back end. No client runs between the submission and the empty queue."""

from datetime import UTC, datetime, timedelta

import pytest

from ..support import PROJECT, shell_job
from .support import WAIT, endings, flow, has_started, on, ran, statuses, step


def unattended(runner, document, *argv):
    id = runner.submit(document, *argv)
    runner.drains()
    return id


def test_a_stand_in_takes_the_place_of_a_job_that_fails(runner):
    id = unattended(runner, runner.save((PROJECT / "tests/cases/flow.jsdl").read_text()), "--strict")

    assert endings(runner, id, 0) == {
        "read radar": "finished",
        "read gauges": "exit-code",
        "read archive": "finished",
        "draw map": "finished",
    }
    assert runner.jsdl("wait", f"{id}.1").returncode == 0
    rows = runner.jsdl("status", id).stdout.splitlines()
    assert rows[1].split()[:4] == [id, "rainfall", "-", "finished"]
    assert "|     `- or read archive" in rows[6]


def test_the_example_runs(runner):
    id = unattended(runner, runner.save((PROJECT / "examples/flow.jsdl").read_text()), "--strict")

    assert endings(runner, id, 0)["report"] == "finished"
    assert runner.jsdl("logs", f"{id}.3").stdout == "radar: 4 mm\narchive: 3 mm\n"


def test_the_weather_simulation_runs_in_order(runner):
    jobs = [
        step("analyse data", "echo 20 >data"),
        step("calculate", "echo $(($(<data) + 1)) >result"),
        step("draw graphic", 'echo "$(<result) degrees"'),
    ]
    id = unattended(runner, flow("Weather = (analyse data; calculate ; draw graphic)", *jobs))

    assert set(endings(runner, id, 0).values()) == {"finished"}
    assert runner.jsdl("logs", f"{id}.2").stdout == "21 degrees\n"


def test_a_network_runs_each_stage_side_by_side(runner):
    def meeting(name, other):
        return step(name, f"until grep -qx {other} ran; do sleep 0.1; done; echo done >>ran")

    jobs = [meeting(f"job{one}", f"job{other}") for one, other in ((1, 2), (2, 1), (3, 4), (4, 3))]
    id = unattended(runner, flow("Network Application = ((job1||job2) ; (job3||job4))", *jobs))

    assert set(endings(runner, id, 0).values()) == {"finished"}
    assert sorted(ran(runner)[:4]) == ["done", "done", "job1", "job2"]


@pytest.mark.parametrize(
    ("disks", "expected", "exit_status"),
    [
        ("DB", ["finished", "not-needed", "finished"], 0),
        ("B", ["exit-code", "finished", "finished"], 0),
        ("", ["exit-code", "exit-code", "dependency"], 1),
    ],
)
def test_if_disk_d_fails_it_reads_from_b(runner, disks, expected, exit_status):
    for disk in disks:
        runner.write(disk, disk)
    read_d = step("read D", "cp D data", on("software failure", "read B"))
    id = unattended(
        runner, flow("read D ; use", read_d, step("read B", "cp B data"), step("use", "cat data"))
    )

    assert list(endings(runner, id, exit_status).values()) == expected
    assert runner.jsdl("logs", f"{id}.2").stdout == disks[:1]


def test_a_failure_stops_all_that_follows_it_and_nothing_else(runner):
    guarded = step("c", "", on("process failure", "spare"))
    id = unattended(
        runner, flow("(a ; b ; c ; d) || e", step("a", "exit 3"), "b", guarded, "spare", "d", "e")
    )

    assert endings(runner, id, 1) == dict.fromkeys("bcd", "dependency") | {
        "a": "exit-code",
        "spare": "not-needed",
        "e": "finished",
    }
    assert sorted(ran(runner)) == ["a", "e"]
    assert statuses(runner, "status", id)["b"]["message"] == "a, which it follows, did not finish"


def test_a_wide_stage_is_joined_by_a_gate_that_no_status_shows(runner):
    first, second = [f"a{n}" for n in range(6)], [f"b{n}" for n in range(5)]
    document = flow(f"({' || '.join(first)}) ; ({' || '.join(second)})", *first, *second)
    assert "with 1 one-CPU gate job" in runner.jsdl("explain", *runner.site, runner.save(document)).stdout
    id = unattended(runner, document)

    assert endings(runner, id, 0) == dict.fromkeys(first + second, "finished")
    assert sorted(ran(runner)[:6]) == first


def test_a_job_that_is_started_runs_beside_its_caller(runner):
    caller = step("a", "until grep -qx helper ran; do sleep 0.1; done", on("new machine", "start helper"))
    id = runner.submit(flow("a ; b", caller, "helper", "b"))
    has_started(runner, "a")
    runner.jsdl("event", f"{id}.0", "new machine")
    runner.drains()

    assert set(endings(runner, id, 0).values()) == {"finished"}
    assert ran(runner) == ["a", "helper", "b"]


def test_a_stand_in_for_several_jobs_runs_once(runner):
    a, b, c = (
        step(name, code, on("process failure", "spare"))
        for name, code in zip("abc", ["", "false", "false"], strict=True)
    )
    id = unattended(runner, flow("a ; b ; c ; d", a, b, c, "d", "spare"))

    assert endings(runner, id, 0)["d"] == "finished"
    assert ran(runner) == ["a", "b", "spare", "c", "d"]


def test_a_handler_completes_one_job_and_terminates_another(runner):
    boss = step(
        "boss",
        "until grep -qx x ran && grep -qx y ran; do sleep 0.1; done",
        on("finished", "complete x", "terminate y"),
    )
    id = unattended(
        runner, flow("boss || (x ; x2) || (y ; y2)", boss, step("x", WAIT), step("y", WAIT), "x2", "y2")
    )

    assert endings(runner, id, 1) == {
        "boss": "finished",
        "x": "event",
        "y": "event",
        "x2": "finished",
        "y2": "dependency",
    }


def test_cancelling_a_flow_empties_the_queue(runner):
    guarded = step("b", "", on("process failure", "spare"), on("node failure", "restart"))
    id = runner.submit(flow("a ; b ; c", step("a", WAIT), guarded, "spare", "c"))
    has_started(runner, "a")
    runner.jsdl("cancel", id)
    runner.drains()

    assert set(endings(runner, id, 1).values()) == {"user"}
    assert ran(runner) == ["a"]


def test_cancelling_a_waiting_job_leaves_nothing_waiting_for_ever(runner):
    guarded = step("b", "", on("process failure", "spare"), on("node failure", "restart"))
    id = runner.submit(flow("a ; b ; c ; d", step("a", WAIT), guarded, "spare", "c", "d"))
    follower = runner.submit(step("later"), "--after", id)
    runner.jsdl("cancel", f"{id}.1")
    runner.write("go", "")
    runner.drains()

    assert list(endings(runner, id, 1).values()) == [
        "finished",
        "user",
        "not-needed",
        "dependency",
        "dependency",
    ]
    assert endings(runner, follower, 1) == {"later": "dependency"}
    assert ran(runner) == ["a"]


def test_a_held_job_of_a_flow_waits_for_its_release(runner):
    id = runner.submit(flow("a ; (b || c)", step("a", WAIT), "b", "c"))
    runner.jsdl("hold", f"{id}.1")
    runner.write("go", "")
    runner.jsdl("wait", f"{id}.2")

    assert runner.status(f"{id}.1")["state"] == "held"
    runner.jsdl("release", id)
    assert endings(runner, id, 0)["b"] == "finished"
    assert ran(runner) == ["a", "c", "b"]


def test_a_job_does_not_run_if_the_record_before_it_is_bad_whatever_the_scheduler_says(runner):
    id = runner.submit(flow("a ; b", step("a", WAIT), "b"))
    runner.jsdl("hold", f"{id}.1")
    runner.write("go", "")
    runner.jsdl("wait", f"{id}.0")
    (record,) = runner.home.glob("store/jobs/*/*e0/record")
    record.write_text(record.read_text().replace("exit_code=0", "exit_code=1"))
    runner.jsdl("release", id)

    assert endings(runner, id, 1)["b"] == "dependency"
    assert ran(runner) == ["a"]


def test_after_waits_for_a_job_and_for_a_flow(runner):
    first = runner.submit(step("first", WAIT))
    middle = runner.submit(flow("a || b", "a", "b"), "--after", first)
    last = runner.submit(step("last"), "--after", middle, "--after", first)

    assert runner.status(last)["state"] == "pending"
    runner.write("go", "")
    runner.drains()
    assert endings(runner, last, 0) == {"last": "finished"}
    assert (ran(runner)[0], sorted(ran(runner)[1:3]), ran(runner)[3]) == ("first", ["a", "b"], "last")


@pytest.mark.parametrize(
    ("code", "ending", "exit_status"), [("true", "finished", 0), ("false", "dependency", 1)]
)
def test_after_what_has_ended_goes_by_its_ending(runner, code, ending, exit_status):
    first = runner.submit(shell_job(code), "--wait", expect=exit_status)
    second = runner.submit(step("second"), "--after", first)

    assert endings(runner, second, exit_status) == {"second": ending}
    assert len(ran(runner)) == 1 - exit_status


@pytest.mark.parametrize("runner", ["slurm", "pbs"], indirect=True)
def test_a_job_that_waits_too_long_is_replaced_while_it_is_still_in_the_queue(runner):
    later = {"slurm": "--begin=now+1day", "pbs": f"-a {datetime.now(UTC) + timedelta(days=2):%Y%m%d%H%M}"}
    rules = on("waiting time", "small"), on("node failure", "restart")
    large = step("large", "", *rules, waiting_time=1, scheduler_options=[later[runner.backend]])
    id = runner.submit(flow("large ; next", large, "small", "next"))
    has_started(runner, "next")

    assert endings(runner, id, 0) == {"large": "waiting-time", "small": "finished", "next": "finished"}
    assert ran(runner) == ["small", "next"]
    runner.drains()


def test_a_job_that_starts_in_time_is_not_replaced(runner):
    prompt = step("prompt", "", on("waiting time", "other"), waiting_time=3600)
    id = unattended(runner, flow("a ; prompt ; next", "a", prompt, "other", "next"))

    assert endings(runner, id, 0)["other"] == "not-needed"
    assert ran(runner) == ["a", "prompt", "next"]


def test_check_asks_about_each_job_and_queues_nothing(runner):
    document = flow("a ; b", step("a", "", on("process failure", "c")), "b", "c")
    answer = runner.jsdl("explain", "--check", *runner.site, runner.save(document)).stdout.splitlines()[-1]

    assert all(f" {name}: " in answer for name in ("a", "b", "c", "gate-choice-a"))
    assert not runner.queued()
