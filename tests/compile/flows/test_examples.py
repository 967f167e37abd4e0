"""Known flows on each back end. No client runs between the submission and the empty queue."""

import pytest

from ...support import PROJECT
from .support import endings, flow, on, ran, step


def test_a_stand_in_takes_the_place_of_a_job_that_fails(runner):
    id = runner.unattended(runner.save((PROJECT / "tests/cases/flow.jsdl").read_text()), "--strict")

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
    id = runner.unattended(runner.save((PROJECT / "examples/flow.jsdl").read_text()), "--strict")

    assert endings(runner, id, 0)["report"] == "finished"
    assert runner.jsdl("logs", f"{id}.3").stdout == "radar: 4 mm\narchive: 3 mm\n"


def test_the_weather_simulation_runs_in_order(runner):
    jobs = [
        step("analyse data", "echo 20 >data"),
        step("calculate", "echo $(($(<data) + 1)) >result"),
        step("draw graphic", 'echo "$(<result) degrees"'),
    ]
    id = runner.unattended(flow("Weather = (analyse data; calculate ; draw graphic)", *jobs))

    assert set(endings(runner, id, 0).values()) == {"finished"}
    assert runner.jsdl("logs", f"{id}.2").stdout == "21 degrees\n"


def test_a_network_runs_each_stage_side_by_side(runner):
    def meeting(name, other):
        return step(name, f"until grep -qx {other} ran; do sleep 0.5; done; echo done >>ran")

    jobs = [meeting(f"job{one}", f"job{other}") for one, other in ((1, 2), (2, 1), (3, 4), (4, 3))]
    id = runner.unattended(flow("Network Application = ((job1||job2) ; (job3||job4))", *jobs))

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
    id = runner.unattended(flow("read D ; use", read_d, step("read B", "cp B data"), step("use", "cat data")))

    assert list(endings(runner, id, exit_status).values()) == expected
    assert runner.jsdl("logs", f"{id}.2").stdout == disks[:1]
