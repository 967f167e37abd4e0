"""What runs when, and what never does."""

from .support import WAIT, endings, flow, on, ran, statuses, step


def test_a_failure_stops_all_that_follows_it_and_nothing_else(runner):
    guarded = step("c", "", on("process failure", "spare"))
    id = runner.unattended(flow("(a ; b ; c ; d) || e", step("a", "exit 3"), "b", guarded, "spare", "d", "e"))

    assert endings(runner, id, 1) == dict.fromkeys("bcd", "dependency") | {
        "a": "exit-code",
        "spare": "not-needed",
        "e": "finished",
    }
    assert sorted(ran(runner)) == ["a", "e"]
    assert statuses(runner, "status", id)["b"]["message"] == "a, which it follows, did not finish"


def test_a_wide_stage_is_joined_by_a_control_job_that_no_status_shows(runner):
    first, second = [f"a{n}" for n in range(6)], [f"b{n}" for n in range(5)]
    document = flow(f"({' || '.join(first)}) ; ({' || '.join(second)})", *first, *second)
    assert "with 1 one-CPU control job" in runner.jsdl("explain", *runner.site, runner.save(document)).stdout
    id = runner.unattended(document)

    assert endings(runner, id, 0) == dict.fromkeys(first + second, "finished")
    assert sorted(ran(runner)[:6]) == first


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
    (record,) = runner.home.glob("store/jobs/*/*e0/claim")
    record.write_text(record.read_text().replace("exit_code=0", "exit_code=1"))
    runner.jsdl("release", id)

    assert endings(runner, id, 1)["b"] == "dependency"
    assert ran(runner) == ["a"]


def test_check_asks_about_each_job_and_queues_nothing(runner):
    document = flow("a ; b", step("a", "", on("process failure", "c")), "b", "c")
    answer = runner.jsdl("explain", "--check", *runner.site, runner.save(document)).stdout.splitlines()[-1]

    assert all(f" {name}: " in answer for name in ("a", "b", "c", "control-start-c"))
    assert not runner.queued()
