"""What is asked of each scheduler, what is refused, and what the report says."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from jsdl_lrms import Client, DataStaging, Fate, Level, Parallel, Range, Refused, Spmd

from .support import job, on, steps, times

NOW = datetime.now(UTC)
MARKS = {"execution_times": times(10, 30, 90)}
STAGED = [DataStaging(file_name="a", source="file:///a", target="file:///b")]
MPI = {"spmd": Spmd(variation="OpenMPI", processes=2)}


@pytest.fixture
def explain(tmp_path):
    def report(job, backend="slurm", site="", **options):
        (tmp_path / "site.toml").write_text(site)
        with Client(backend, site=tmp_path / "site.toml") as client:
            return client.explain(job, **options)

    return report


def time_options(report):
    assert report.faults == ()
    options = {option for entry in report.entries for option in entry.options}
    return sorted(each for each in options if "time" in each or "deadline" in each)


@pytest.mark.parametrize(
    ("timed", "site", "options", "slurm", "pbs"),
    [
        (job(**MARKS), "", {}, ["--time=0-00:02:00"], ["-l walltime=00:02:00"]),
        (job(**MARKS), "defaults.wall_time = 20", {}, ["--time=0-00:02:00"], ["-l walltime=00:02:00"]),
        (job(staging=STAGED, **MARKS), "", {}, ["--time=0-00:07:00"], ["-l walltime=00:07:00"]),
        (job(wall_time=95, **MARKS), "", {}, ["--time=0-00:01:35"], ["-l walltime=00:01:35"]),
        (job(waiting_time=600), "", {}, [], []),
        (
            job(waiting_time=600, deadline=900, **MARKS),
            'time_policy = "backfill"',
            {"time_policy": "worst"},
            ["--deadline=now+840", "--time=0-00:02:00"],
            ["-l walltime=00:02:00"],
        ),
        (
            job(execution_increment_step=steps(30, 90, 20)),
            'time_policy = "backfill"',
            {},
            ["--time-min=0-00:01:00", "--time=0-00:02:00"],
            ["-l max_walltime=00:02:00", "-l min_walltime=00:01:00"],
        ),
        (
            job(queue="short", **MARKS),
            "queues.short.max_wall_time = 70",
            {"time_policy": "backfill"},
            ["--time-min=0-00:01:00", "--time=0-00:01:10"],
            ["-l max_walltime=00:01:10", "-l min_walltime=00:01:00"],
        ),
    ],
)
def test_the_schedulers_limit(explain, timed, site, options, slurm, pbs):
    assert time_options(explain(timed, "slurm", site, **options)) == slurm
    assert time_options(explain(timed, "pbs", site, **options)) == pbs


@pytest.mark.parametrize(
    ("impossible", "element", "words"),
    [
        (job(execution_times=times(3, 2, 4)), "OptimalExecutionTime", "more than the preferred"),
        (job(execution_times=times(1, 5, 4)), "PreferredExecutionTime", "more than the worst"),
        (job(execution_times=times(0, 0, 0)), "WorstExecutionTime", "between a second"),
        (job(execution_increment_step=steps(5, 4, 1)), "LowerBoundExecutionTime", "more than the upper"),
        (job(execution_increment_step=steps(1, 4, 0)), "IncrementStep", "at least 1"),
        (job(execution_increment_step=steps(1, 10**8, 1)), "IncrementStep", "the limit is 10,000"),
        (job(execution_increment_step=steps(1, 4, 1), **MARKS), "UpperBoundExecutionTime", "differs"),
        (job(wall_time=89, **MARKS), "WorstExecutionTime", "more than the wall time"),
        (job(queue="short", **MARKS), "WorstExecutionTime", "the site allows 100"),
        (job(waiting_time=0), "WaitingTime", "between a second"),
        (job(deadline=0, time_to_repair=5), "Deadline", "between a second"),
        (job(deadline=NOW - timedelta(seconds=9)), "Deadline", "has passed"),
        (job(deadline=NOW + timedelta(days=4000)), "Deadline", "ten years away"),
        (job(deadline=5, time_to_repair=4, **MARKS), "Deadline", "takes 10 at best"),
        (job("true", on("a", "reduce time 5")), "EventHandler", "no limit of time"),
        (job("true", on("a", "extend time 5"), wall_time=60), "EventHandler", "cannot be extended"),
        (job("true", on("process failure", "signal USR1")), "EventHandler", "no application runs"),
        (job("true", on("a", "signal QUIT"), application=MPI), "EventHandler", "do not pass QUIT"),
        (job("true", on("finished", "restart")), "EventHandler", "cannot restart"),
        (job("true", on("a", "restart", when=["attempt < 101"])), "EventHandler", "the limit is 100"),
        (
            job(
                "true",
                on("stage-out failure", "restart"),
                staging=[replace(STAGED[0], creation_flag="append")],
            ),
            "EventHandler",
            "append to a Target twice",
        ),
    ],
)
def test_what_is_impossible_is_refused(explain, impossible, element, words):
    (fault,) = explain(impossible, site="queues.short.max_wall_time = 100").faults
    assert (fault.element, words in fault.cause) == (element, True), fault


@pytest.mark.parametrize(
    ("doubtful", "element", "words"),
    [
        (job(time_to_repair=5), "TimeToRepair", "without a Deadline"),
        (job(deadline=60, **MARKS), "Deadline", "may be stopped before"),
        (job(execution_increment_step=steps(10, 35, 10)), "IncrementStep", "the last step is of 5 s"),
        (job("true", on("proces failure", "restart")), "MessageEvent", "did you mean process failure?"),
        (job("true", on("hardware-faliure", "restart")), "MessageEvent", "did you mean hardware failure?"),
        (job("true", on("deadline", "terminate")), "MessageEvent", "has no Deadline"),
        (job("true", on("time limit", "extend time 9"), **MARKS), "EventHandler", "give a WallTime"),
        (
            job("true", on("time limit", "restart", when=["attempt < 20"]), wall_time=9),
            "Condition",
            "at most 9",
        ),
    ],
)
def test_what_is_doubtful_draws_a_warning(explain, doubtful, element, words):
    report = explain(doubtful)
    (warning,) = report.warnings
    assert (report.faults, warning.element, words in f"{warning.cause}; {warning.mend}") == (
        (),
        element,
        True,
    )


@pytest.mark.parametrize("backend", ["slurm", "pbs", "local"])
def test_the_script_enforces_every_element(explain, backend):
    events = on("network failure", "restart", when=["attempt < 2"]), on("Stage-In_Failure", "terminate")
    report = explain(
        job("true", *events, staging=STAGED, waiting_time=5, deadline=500, time_to_repair=5, **MARKS),
        backend,
        strict=True,
    )
    ours = [
        each
        for each in report.entries
        if each.element.endswith(("Time", "line", "Repair", "Event", "Condition", "Handler"))
    ]
    assert (report.faults, report.warnings, len(ours), {each.fate for each in ours}) == (
        (),
        (),
        11,
        {Fate.SCRIPT},
    )
    assert [each.detail for each in ours if each.element == "MessageEvent"] == [
        "raised only by `jsdl event`",
        "raised by the job",
    ]


def test_what_a_site_cannot_do_is_refused(explain):
    level = Level(parallelism=Range.between(1, 2), malleable=True)
    malleable = job(
        "true", on("a", "restart"), application={"parallel": Parallel(type="other", levels=[level])}
    )
    assert "malleable" in explain(malleable).faults[0].cause

    remote = job(
        "true",
        on("stage-in failure", "restart"),
        staging=[DataStaging(file_name="a", source="https://example.org/a")],
    )
    assert "transfer job" in explain(remote, site='network = false\ntransfer_queue = "x"').faults[0].cause


def test_an_unknown_time_policy_is_refused(explain):
    with pytest.raises(Refused, match="use worst or backfill"):
        explain(job(), time_policy="soon")


def test_slurm_keeps_a_late_job_whose_handlers_must_run(explain):
    def options(handler):
        return time_options(explain(job("true", on("deadline", handler), deadline=600, **MARKS)))

    assert options("signal USR1") == ["--deadline=now+840", "--time=0-00:02:00"]
    assert options("complete") == ["--time=0-00:02:00"]


def test_slurm_does_not_hold_a_job_that_it_runs_again_to_its_waiting_time(explain):
    def options(**resources):
        return time_options(explain(job(waiting_time=60, rerunnable=True, **resources, **MARKS)))

    assert options() == ["--time=0-00:02:00"]
    assert options(deadline=600) == ["--deadline=now+840", "--time=0-00:02:00"]
